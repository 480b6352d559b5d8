"""Reading a `Config` from a file, a shipped name or a dictionary, and writing it to a file."""

import difflib
import os
import reprlib
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pydantic import ValidationError

from scorpion_env._core import write_atomically

from .._storage.run_folder import CONFIG_FILE, DEALS_FILE, RUN_FILE
from .._storage.weights import CUSTOM
from .config import GAME_KEYS, Config, Network, Section
from .settings import reads_as_text
from .yaml_text import MAX_BYTES, ConfigError, Document, KeyPath, decode, parse

_MOST_INLINE_DEALS = 100


def shipped_configs() -> dict[str, Path]:
    """Return the configs that come with the package, by name."""
    files = resources.files("scorpion_agents.configs").iterdir()
    paths = sorted(Path(str(file)) for file in files)
    return {path.stem: path for path in paths if path.suffix == ".yaml"}


def find_config(source: str | os.PathLike[str]) -> Path:
    """Return the file meant by a path, a shipped config's name or a run folder."""
    if not isinstance(source, str | os.PathLike):
        raise ConfigError(f"a config is a name, a path or a dictionary, not {reprlib.repr(source)}")
    path, shipped = Path(source), shipped_configs()
    if path.exists() and not path.is_dir():
        return path
    if os.fspath(source) in shipped:
        return shipped[os.fspath(source)]
    if (path / CONFIG_FILE).is_file():
        return path / CONFIG_FILE
    if (path / RUN_FILE).exists() or any(path.glob(".*.partial.*")):
        raise ConfigError(f"{path} has no {CONFIG_FILE}; give the command that began it again")
    raise ConfigError(
        f"{os.fspath(source)!r} is neither a config file nor a shipped config "
        f"({', '.join(shipped)}){_suggestion(path.stem, list(shipped))}"
    )


def load_config(
    source: Path | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    own_network: bool = False,
    own_algorithm: bool = False,
) -> Config:
    """Read and check a config.

    Args:
        source: A file, or the settings themselves.
        overrides: Values that replace those of `source`, by their dotted keys.
        own_network: The user brings the network, so the section `network` does not apply.
        own_algorithm: The user brings the algorithm, which may read any section.
    """
    if not isinstance(overrides, Mapping | None):
        raise ConfigError(f"overrides must be a dictionary, not {reprlib.repr(overrides)}")
    changed = {"env.id" if key == "env" else key: value for key, value in flatten(overrides or {})}
    if isinstance(source, Path):
        name, folder, document = str(source), source.parent, _read(source)
    else:
        name, folder, rest = "config", Path(), dict(source)
        document = Document({"settings": rest.pop("settings")} if "settings" in rest else {})
        for key, value in flatten(rest):
            _set(document, key, value)
    if isinstance(env := document.data.get("env"), str):
        document.data["env"] = {"id": env}
    if isinstance(env, dict) and "env.id" in changed:
        document.data["env"] = {key: env[key] for key in env if key not in GAME_KEYS}
    if own_algorithm:
        document.data["algorithm"] = CUSTOM
        if str(changed.get("algorithm", CUSTOM)).lower() != CUSTOM:
            raise ConfigError("overrides: algorithm does not apply when you pass your own")
    for key, value in changed.items():
        _set(document, key, value)
    if own_network:
        for key in changed.keys() & {f"network.{inner}" for inner in Network.model_fields}:
            raise ConfigError(f"overrides: {key} does not apply to a network of your own")
        document.data["network"] = {"kind": CUSTOM}
    try:
        config = _validate(document.data, Path() if "env.deals" in changed else folder)
    except ValidationError as errors:
        # A misspelt key also leaves one missing, and is the better thing to report.
        error = min(errors.errors(), key=lambda error: error["type"] == "missing")
        path = tuple(part for part in error["loc"] if isinstance(part, str))
        origin = _origin(path, name, document, changed)
        raise ConfigError(f"{origin}: {_describe(error, path)}") from None
    if config.settings:
        try:
            parse(decode(_yaml(config).encode()))
        except ConfigError as error:
            raise ConfigError(f"{name}: settings is too large to store: {error}") from None
    return config


def write_config(folder: Path, config: Config) -> None:
    """Write every setting. A long list of deals gets a file of its own, to keep within limits."""
    if _has_file_of_deals(config):
        deals = config.env.keywords["deals"]
        write_atomically(folder / DEALS_FILE, "".join(f"{deal}\n" for deal in deals))
    write_atomically(folder / CONFIG_FILE, _yaml(config))


def _has_file_of_deals(config: Config) -> bool:
    return isinstance(config.env.deals, tuple) and len(config.env.deals) > _MOST_INLINE_DEALS


def _yaml(config: Config) -> str:
    data = config.resolved()
    if _has_file_of_deals(config):
        data["env"]["deals"] = DEALS_FILE
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=MAX_BYTES)


class _Dumper(yaml.SafeDumper):
    """Writes a list on one line, and quotes text that would read back as something else."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> Any:
        if tag.endswith(":str") and not reads_as_text(value):
            style = '"'
        return super().represent_scalar(tag, value, style)

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> Any:
        return super().represent_sequence(tag, sequence, flow_style=True)


def parse_override(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`, and read the value as in a file."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise ConfigError(f"--set takes KEY=VALUE, such as steps=1e5, not {text!r}")
    try:
        return key.strip(), parse(value).data
    except ConfigError as error:
        raise ConfigError(f"--set {key}: {str(error).removeprefix('line 1: ')}") from None


def flatten(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value with its dotted key. A dictionary within `settings` is one value."""
    for key, value in data.items():
        if isinstance(value, Mapping) and not prefix.startswith("settings."):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _read(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            document = parse(decode(file.read(MAX_BYTES + 1)))
        if not isinstance(document.data, dict):
            raise ConfigError("a config is lines of 'key: value', such as 'algorithm: ppo'")
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    return document


def _set(document: Document, key: str, value: Any) -> None:
    *sections, last = key.split(".")
    data = document.data
    for name in sections:
        inner = data.get(name)
        data[name] = dict(inner) if isinstance(inner, dict) else {}  # a copy: it may be an alias
        data = data[name]
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    data[last] = os.fspath(value) if isinstance(value, os.PathLike) else value


def _validate(data: dict[str, Any], folder: Path) -> Config:
    """Check `data`, in which a file of deals is named relative to `folder`."""
    headings = [key for key, value in data.items() if value is None and _section(key)]
    return Config.model_validate(data | {key: {} for key in headings}, context=folder)


def _origin(path: KeyPath, name: str, document: Document, changed: Mapping[str, Any]) -> str:
    """Return where the setting at `path` was given. A fault between settings has no path."""
    if not path:
        return f"{name} with its overrides" if changed else name
    if any(f"{key}.".startswith(".".join((*path, ""))) for key in changed):
        return "overrides"
    return f"{name}: line {document.lines[path]}" if path in document.lines else name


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
    """Suggest the key that was meant: one of the same name elsewhere, or one spelt alike."""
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
