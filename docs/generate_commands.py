"""Write the tables of commands and options in command-line.md from the code.

python docs/generate_commands.py
"""

import re
from collections import defaultdict
from pathlib import Path

import click

from scorpion_agents._cli import main

PAGE = Path(__file__).with_name("command-line.md")


def tables() -> dict[str, str]:
    """Return the table of commands, that of the options that they share, and each one's own."""
    group, users = click.Context(main), defaultdict(list)
    rows = defaultdict(lambda: [["Option", "Does"]])
    rows["commands"] = [["Command", "Does"]]
    rows["shared"] = [["Option", "Does", "Commands"]]
    for name in main.list_commands(group):
        command = main.get_command(group, name)
        context = click.Context(command)
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        rows["commands"].append([f"[`{usage}`](#{name})", command.get_short_help_str(200)])
        for option in command.params:
            if isinstance(option, click.Option):
                users[option.get_help_record(context)].append(name)
    for (option, words), names in users.items():
        row = [f"`{option}`".replace("|", r"\|"), re.sub(r"--[a-z-]+", r"`\g<0>`", words)]
        row[1] = re.sub(r" *\[(.*)\]$", lambda note: f" ({re.sub('[()]', '', note[1])})", row[1])
        if len(names) > 1:
            rows["shared"].append([*row, ", ".join(names)])
        else:
            rows[names[0]].append(row)
    for table in rows.values():
        table.insert(1, ["---"] * len(table[0]))
    return {name: "".join(f"| {' | '.join(row)} |\n" for row in rows[name]) for name in rows}


def renewed(page: str) -> str:
    """Return `page` with each table after its line `<!-- table: NAME -->`."""
    for name, table in tables().items():
        mark = f"<!-- table: {name} -->\n"
        before, found, after = page.partition(mark)
        if not found:
            raise SystemExit(f"{PAGE.name} needs a line {mark}")
        page = before + mark + table + re.sub(r"\A(\|.*\n)*", "", after)
    return page


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
