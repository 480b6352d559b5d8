"""The tables of keys in docs/configs.md. Run this file to write them anew from the fields."""

import re
from pathlib import Path

from scorpion_agents._training import config

PAGE = Path(__file__).parents[1] / "docs" / "configs.md"
SECTIONS = {"ppo": config.Ppo, "dqn": config.Dqn, "coach": config.Labelled}
SECTIONS |= {"settings": config.WaspValueSettings}


def default(field):
    if field.is_required():
        return "required"
    match field.default:
        case bool(flag):
            return str(flag).lower()
        case int(number) | float(number):
            return f"{number:,}".removesuffix(".0")
        case str(word):
            return f"`{word}`"
        case tuple(counts):
            return f"`{list(counts)}`"
    return "none"


def rows(name):
    """Yield the keys and the field of each row in a section's table, or in the one of `general`."""
    for keys, field in config.fields_of(SECTIONS.get(name, config.Config)):
        if name == "general":
            if not isinstance(field.default, config.Section) and keys[0] not in (
                "ppo",
                "dqn",
                "coach",
            ):
                yield [".".join(keys)], field
        elif keys[0] not in config.PolicyGradient.model_fields or name == "dqn":
            yield [f"{name}.{keys[0]}"], field
        elif name == "ppo":
            yield [f"ppo.{keys[0]}", f"coach.{keys[0]}"], field


def table(name):
    lines = [f"<!-- keys: {name} -->", "| Key | Default | Meaning |", "| --- | --- | --- |"]
    for keys, field in rows(name):
        cells = ", ".join(f"`{key}`" for key in keys), default(field), field.description
        lines.append(f"| {' | '.join(cells)} |".replace("\n", " "))
    return "\n".join(lines) + "\n"


def current_page():
    text = PAGE.read_text("utf-8")
    return re.sub(r"<!-- keys: (\w+) -->\n(\|.*\n)*", lambda found: table(found[1]), text)


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
