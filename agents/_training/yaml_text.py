"""Read a YAML mapping as plain data, strictly and within fixed limits.

Every value stays text: the setting that it is for decides what it means. So YAML's own guesses
(`3e-4` as a string, `010` as eight) never apply, and no tag can build an object.
"""

from dataclasses import dataclass, field
from typing import Any

import yaml

from scorpion_env._core import InputError

from .._support.text_files import decode_text

MAX_BYTES = 64 * 1024
MAX_DEPTH = 8
MAX_VALUES = 2000  # counted with every alias expanded

KeyPath = tuple[str, ...]
NULLS = {"", "~", "null", "none"}


class ConfigError(InputError):
    """A config that cannot be used. The message names the cause."""


class Unquoted(str):
    """A value that was written without quotes, and so may stand for a number or a flag."""


@dataclass
class Document:
    """Nested dicts, lists, strings and None, and the line on which each key stands."""

    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)


def decode(raw: bytes) -> str:
    """Return the text of a file, whichever editor saved it."""
    if len(raw) > MAX_BYTES:
        raise ConfigError(f"a config may be at most {MAX_BYTES // 1024} KiB")
    return decode_text(raw).removeprefix("\N{BYTE ORDER MARK}")


def parse(text: str) -> Document:
    """Parse one YAML document, or raise `ConfigError` with the line at fault."""
    lines = [line.rstrip() for line in text.replace("\N{NO-BREAK SPACE}", " ").splitlines()]
    try:
        return _only_document(_Loader("\n".join(lines)))
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_explain(error, lines)) from None
    except yaml.YAMLError:
        raise ConfigError("this is not a text file: it holds control characters") from None


def _only_document(loader: "_Loader") -> Document:
    document = Document()
    while loader.check_data():
        start, loader.lines = loader.peek_event(), {}
        if (data := loader.get_data()) is None:
            continue
        if document.data is not None:
            raise _fault(start, "a second YAML document begins; a config is one")
        document = Document(data, loader.lines)
    return document


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> str:
    mark = error.problem_mark or error.context_mark
    if mark is None:
        return f"not valid YAML: {error.problem}"
    if "\t" in "".join(lines[mark.line : mark.line + 1]):
        return f"line {mark.line + 1}: YAML does not allow a tab here; use spaces"
    if error.context_mark and error.context == "while scanning a simple key":
        return f"line {error.context_mark.line + 1}: expected 'key: value'"
    return f"line {mark.line + 1}: not valid YAML: {error.problem}"


class _Loader(yaml.BaseLoader):
    """PyYAML's loader of plain text, which a limit stops before it has read the rest."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.lines: dict[KeyPath, int] = {}
        self._path: list[str] = []
        self._sizes: dict[str, int] = {}  # the values under each finished anchor
        self._values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Check a node's limits. `index` is its key or place; None for a key or a document."""
        event, before = self.peek_event(), self._values
        is_alias = isinstance(event, yaml.AliasEvent)
        if parent and index is None:
            if not isinstance(event, yaml.ScalarEvent):
                raise _fault(event, "a key must be a plain name")
            event.tag, event.style = None, "'"  # A key is text, even one that reads as null.
        if is_alias and event.anchor not in self._sizes:
            raise _fault(event, f"the alias *{event.anchor} has no finished anchor before it")
        if not is_alias and event.tag is not None:
            raise _fault(event, f"YAML tags are not allowed, found {event.tag}")
        if index is not None:
            self._enter(index, event, self._sizes[event.anchor] if is_alias else 1)
        if not is_alias and event.anchor in self.anchors:  # YAML lets a name be used again.
            del self.anchors[event.anchor]
            self._sizes.pop(event.anchor, None)
        node = super().compose_node(parent, index)
        if event.anchor and not is_alias:
            self._sizes[event.anchor] = self._values - before
        if index is not None:
            self._path.pop()
        return node

    def construct_scalar(self, node: Any) -> Any:
        if node.style:
            return node.value
        return None if node.value.lower() in NULLS else Unquoted(node.value)

    def _enter(self, index: yaml.Node | int, event: yaml.Event, values: int) -> None:
        self._path.append(str(getattr(index, "value", index)))
        self._values += values
        if len(self._path) > MAX_DEPTH:
            raise _fault(event, f"nested more than {MAX_DEPTH} deep")
        if self._values > MAX_VALUES:
            raise _fault(event, f"more than {MAX_VALUES:,} values, counting those of aliases")
        if isinstance(index, yaml.Node):
            if first := self.lines.get(key := tuple(self._path)):
                raise _fault(index, f"{'.'.join(key)!r} is given twice, first on line {first}")
            self.lines[key] = index.start_mark.line + 1


def _fault(place: Any, message: str) -> ConfigError:
    return ConfigError(f"line {place.start_mark.line + 1}: {message}")
