"""Read a YAML mapping as plain data, strictly and within fixed limits.

Every value stays text: the setting that it is for decides what it means. So YAML's own guesses
(`3e-4` as a string, `010` as eight) never apply, and no tag can build an object.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from scorpion_env._game.text import decode_text
from scorpion_env._support.checks import InputError

MAX_BYTES = 64 * 1024
MAX_DEPTH = 8
MAX_VALUES = 2000  # counted with every alias expanded

KeyPath = tuple[str, ...]
_NULLS = {"", "~", "null", "none"}


class ConfigError(InputError):
    """A config that cannot be used. The message names the cause."""


@dataclass
class Document:
    """Nested dicts, lists, strings and None, and the line on which each key stands."""

    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)


def decode(raw: bytes) -> str:
    """The text of a file, whichever editor saved it."""
    if len(raw) > MAX_BYTES:
        raise ConfigError(f"a config may be at most {MAX_BYTES // 1024} KiB")
    return decode_text(raw).removeprefix("\N{BYTE ORDER MARK}")


def parse(text: str) -> Document:
    """Parse one YAML document, or raise `ConfigError` with the line at fault."""
    lines = [line.rstrip() for line in text.replace("\N{NO-BREAK SPACE}", " ").splitlines()]
    try:
        return _Builder(yaml.parse("\n".join(lines), Loader=yaml.SafeLoader)).build()
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_explain(error, lines)) from None
    except yaml.YAMLError:
        raise ConfigError("this is not a text file: it holds control characters") from None


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> str:
    mark = error.problem_mark or error.context_mark
    if mark is None:
        return f"not valid YAML: {error.problem}"
    if "\t" in "".join(lines[mark.line : mark.line + 1]):
        return f"line {mark.line + 1}: YAML does not allow a tab here; use spaces"
    if error.context_mark and error.context == "while scanning a simple key":
        return f"line {error.context_mark.line + 1}: expected 'key: value'"
    return f"line {mark.line + 1}: not valid YAML: {error.problem}"


class _Builder:
    """Builds data from the parser's events, so that a limit stops it before the rest is read."""

    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        self._document = Document()
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def build(self) -> Document:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                data = self._value(next(self._events), ())
                if data is None:
                    continue
                if self._document.data is not None:
                    raise _fault(event, "a second YAML document begins; a config is one")
                self._document.data = data
        return self._document

    def _value(self, event: Any, path: KeyPath) -> Any:
        if len(path) > MAX_DEPTH:
            raise _fault(event, f"nested more than {MAX_DEPTH} deep")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag is not None:
            raise _fault(event, f"YAML tags are not allowed, found {event.tag}")
        before = self._values
        self._count(event, 1)
        value: Any
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(path)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*path, "")) for item in self._items()]
        else:
            value = None if not event.style and event.value.lower() in _NULLS else event.value
        if event.anchor is not None:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        lines = self._document.lines
        for event in self._items():
            if not isinstance(event, yaml.ScalarEvent):
                raise _fault(event, "a key must be a plain name")
            key = (*path, event.value)
            if event.value in mapping:
                raise _fault(event, f"{'.'.join(key)!r} is given twice, first on line {lines[key]}")
            lines[key] = _line(event)
            mapping[event.value] = self._value(next(self._events), key)
        return mapping

    def _items(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _fault(event, f"the alias *{event.anchor} has no finished anchor before it")
        value, size = self._anchors[event.anchor]
        self._count(event, size)
        return value

    def _count(self, event: yaml.Event, values: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise _fault(event, f"more than {MAX_VALUES:,} values, counting those of aliases")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _fault(event: yaml.Event, message: str) -> ConfigError:
    return ConfigError(f"line {_line(event)}: {message}")
