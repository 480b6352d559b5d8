"""From a file or a shipped name, and overrides, to a checked `Config`."""

import difflib
import os
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .._storage.run_folder import CONFIG_FILE
from .config import Config, Section
from .yaml_text import MAX_BYTES, ConfigError, Document, KeyPath, decode, parse


def shipped_configs() -> dict[str, Path]:
    """The configs that come with the package, by name."""
    files = resources.files("scorpion_agents.configs").iterdir()
    paths = sorted(Path(str(file)) for file in files)
    return {path.stem: path for path in paths if path.suffix == ".yaml"}


def find_config(source: str | os.PathLike[str]) -> Path:
    """The file meant by a path, a shipped config's name or a run folder."""
    path, shipped = Path(source), shipped_configs()
    if path.exists() and not path.is_dir():
        return path
    if os.fspath(source) in shipped:
        return shipped[os.fspath(source)]
    if (path / CONFIG_FILE).is_file():
        return path / CONFIG_FILE
    raise ConfigError(
        f"{os.fspath(source)!r} is neither a config file nor a shipped config "
        f"({', '.join(shipped)}){_suggestion(path.stem, list(shipped))}"
    )


def load_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read and check a config. `overrides` maps dotted keys to values that replace the file's."""
    try:
        with path.open("rb") as file:
            document = parse(decode(file.read(MAX_BYTES + 1)))
        if not isinstance(document.data, dict):
            raise ConfigError("a config is lines of 'key: value', such as 'algorithm: ppo'")
        for key, value in (overrides or {}).items():
            _override(document, key, value)
        return _validate(document)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def parse_override(text: str) -> tuple[str, Any]:
    """The key and the value of `KEY=VALUE`, where the value is written as in a file."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise ConfigError(f"--set takes KEY=VALUE, such as steps=1e5, not {text!r}")
    try:
        return key.strip(), parse(value).data
    except ConfigError as error:
        raise ConfigError(f"--set {key}: {str(error).removeprefix('line 1: ')}") from None


def flatten(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The settings of nested data under their dotted keys."""
    for key, value in data.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _override(document: Document, key: str, value: Any) -> None:
    if isinstance(value, Mapping):
        for inner, item in value.items():
            _override(document, f"{key}.{inner}", item)
        return
    path = tuple(str(key).split("."))
    data = document.data
    for name in path[:-1]:
        inner = data.get(name)
        data[name] = dict(inner) if isinstance(inner, dict) else {}  # a copy: it may be an alias
        data = data[name]
    data[path[-1]] = os.fspath(value) if isinstance(value, os.PathLike) else value
    document.lines.pop(path, None)


def _validate(document: Document) -> Config:
    data: dict[str, Any] = {
        key: {} if value is None and _section(key) else value  # a heading with nothing under it
        for key, value in document.data.items()
    }
    try:
        return Config.model_validate(data)
    except ValidationError as errors:
        # A misspelt key also leaves one missing, and is the better thing to report.
        error = min(errors.errors(), key=lambda error: error["type"] == "missing")
        path = tuple(part for part in error["loc"] if isinstance(part, str))
        line = f"line {document.lines[path]}: " if path in document.lines else ""
        raise ConfigError(line + _describe(error, path)) from None


def _describe(error: Mapping[str, Any], path: KeyPath) -> str:
    key = ".".join(path)
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] == "extra_forbidden":
        return f"unknown key {key!r}{_nearest_key(path)}"
    if error["type"] == "missing":
        return f"the key {key!r} is missing"
    if error["type"] == "model_type":
        return f"{key} is a section: its keys go on the lines below it, indented"
    if error["type"] == "list_type":
        message = "should be a list such as [0, 1, 2]"
    if not path:
        return str(message)
    found = "nothing" if error["input"] is None else repr(error["input"])[:60]
    return f"{key} {message}; found {found}"


def _section(name: str) -> type[Section] | None:
    kind = Config.model_fields[name].annotation if name in Config.model_fields else None
    return kind if isinstance(kind, type) and issubclass(kind, Section) else None


def _nearest_key(path: KeyPath) -> str:
    """A hint at the key that was meant: of the same name elsewhere, or spelt alike."""
    keys = list(Config.model_fields)
    for name in Config.model_fields:
        if section := _section(name):
            keys += [f"{name}.{inner}" for inner in section.model_fields]
    written = ".".join(path)
    if written in keys:
        return f"; in a file, write {written.split('.')[1]!r} indented under its section"
    if elsewhere := [key for key in keys if key.split(".")[-1] == path[-1]]:
        return f"; did you mean {' or '.join(map(repr, elsewhere))}?"
    prefix = "".join(f"{name}." for name in path[:-1])
    siblings = [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]
    siblings = [key for key in siblings if "." not in key]
    return _suggestion(path[-1], siblings) or f"; the keys here are {', '.join(siblings)}"


def _suggestion(word: str, choices: list[str]) -> str:
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"; did you mean {close[0]!r}?" if close else ""
