"""Configs as YAML, which PyYAML reads and writes.

Its plainest loader leaves every value as text, for the key's own type to read. So YAML's guesses
(`3e-4` as a string, `010` as eight) never apply, and no tag can build an object.
"""

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from scorpion_env._core import InputError

from .._support.text_files import decode_text

MAX_BYTES = 64 * 1024
MAX_DEPTH = 8
MAX_VALUES = 2000  # counted with every alias expanded

Keys = tuple[str, ...]
_NULLS = {"", "~", "null", "none"}
_WORDS = {".inf": math.inf, "-.inf": -math.inf}
_WORDS |= dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


def read_yaml(path: Path) -> tuple[dict[str, Any], dict[Keys, int]]:
    """Return a config file's values, and the line on which each key stands."""
    try:
        with path.open("rb") as file:
            data, lines = parse_yaml(file.read(MAX_BYTES + 1))
        if not isinstance(data, dict):
            raise InputError("a config is lines of 'key: value', such as 'algorithm: ppo'")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return data, lines


def parse_yaml(raw: bytes, under: Keys = ()) -> tuple[Any, dict[Keys, int]]:
    """Do as `read_yaml` does, for the whole config or for the value of the key `under`."""
    lines: dict[Keys, int] = {}
    count = itertools.count()

    def value_of(node: yaml.Node, keys: Keys) -> Any:
        if node.tag.removeprefix("tag:yaml.org,2002:") not in ("str", "seq", "map"):
            raise _fault(node, f"YAML tags are not allowed, found {node.tag}")
        if len(keys) > MAX_DEPTH:
            raise _fault(node, f"nested more than {MAX_DEPTH} deep")
        if next(count) > MAX_VALUES:
            raise _fault(node, f"more than {MAX_VALUES:,} values, counting those of aliases")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _unquoted(node.value, keys)
        if isinstance(node, yaml.SequenceNode):
            return [value_of(item, (*keys, str(n))) for n, item in enumerate(node.value)]
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault(key, "a key must be a plain name")
            if first := lines.get(inner := (*keys, key.value)):
                raise _fault(key, f"{'.'.join(inner)!r} is given twice, first on line {first}")
            lines[inner] = key.start_mark.line + 1
        return {key.value: value_of(item, (*keys, key.value)) for key, item in node.value}

    node = _document(raw)
    return None if node is None else value_of(node, under), lines


def as_yaml(data: dict[str, Any]) -> str:
    """Return the text that reads back as `data`."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=MAX_BYTES)


def _document(raw: bytes) -> yaml.Node | None:
    if len(raw) > MAX_BYTES:
        raise InputError(f"a config may be at most {MAX_BYTES // 1024} KiB")
    # Text from a web page has no-break spaces, and YAML allows no tab at the end of a line.
    lines = [line.rstrip() for line in decode_text(raw).replace("\xa0", " ").splitlines()]
    try:
        nodes = [n for n in yaml.compose_all("\n".join(lines), yaml.BaseLoader) if n.value != ""]
    except yaml.MarkedYAMLError as error:
        begun = error.context_mark and f" ({error.context} on line {error.context_mark.line + 1})"
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        tab = "\t" in "".join(lines[line - 1 : line])
        cause = "use spaces, and not a tab" if tab else f"{error.problem}{begun or ''}"
        raise InputError(f"line {line}: not valid YAML: {cause}") from None
    except yaml.YAMLError:
        raise InputError("this is not a text file: it holds control characters") from None
    except RecursionError:
        raise InputError(f"nested more than {MAX_DEPTH} deep") from None
    if len(nodes) > 1:
        raise _fault(nodes[1], "this is a second YAML document; a config is one")
    return nodes[0] if nodes else None


def _unquoted(text: str, keys: Keys) -> Any:
    """Read a value without quotes. Those of `settings` have no type, and read as in Python."""
    if text.lower() in _NULLS:
        return None
    if keys[:1] != ("settings",):
        return text
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)


def _fault(node: yaml.Node, message: str) -> InputError:
    return InputError(f"line {node.start_mark.line + 1}: {message}")


class _Dumper(yaml.SafeDumper):
    """Writes a list on one line, and quotes text that would read back as something else."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> Any:
        if tag.endswith(":str"):
            is_safe = value.isprintable() and _unquoted(value, ("settings",)) == value
            style = style if is_safe else '"'
        return super().represent_scalar(tag, value, style)

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> Any:
        return super().represent_sequence(tag, sequence, flow_style=True)


def flatten(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value with its dotted key. A dictionary within `settings` is one value."""
    for key, value in data.items():
        if isinstance(value, Mapping) and not prefix.startswith("settings."):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
