"""Reading a `Config` from a file, a shipped name or a dictionary, and writing it to a file."""

import difflib
import os
import reprlib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from scorpion_env._core import IDS, InputError, write_atomically

from .._networks.architecture import CUSTOM
from .._storage.run_folder import CONFIG_FILE, DEALS_FILE
from .._storage.yaml_files import Keys, as_yaml, flatten, parse_yaml, read_yaml
from .config import GAME_KEYS, Config, fields_of

_MOST_INLINE_DEALS = 100


def shipped_configs() -> dict[str, Path]:
    """Return the configs that come with the package, by name."""
    files = resources.files("scorpion_agents.configs").iterdir()
    paths = sorted(Path(str(file)) for file in files)
    return {path.stem: path for path in paths if path.suffix == ".yaml"}


def find_config(source: str | os.PathLike[str], env: object = None) -> Path:
    """Return the file meant by a path, a shipped config's name or a run folder.

    For an ID `env` under which any card fills a gap, NAME means NAME-wasp, if that is shipped.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a config is a name, a path or a dictionary, not {reprlib.repr(source)}")
    path, shipped = Path(source), shipped_configs()
    if path.exists() and not path.is_dir():
        return path
    if (name := os.fspath(source)) in shipped:
        is_wasp = IDS.get(str(env), {}).get("any_card_fills_gap", False)
        return shipped.get(name + "-wasp" * is_wasp, shipped[name])
    if (path / CONFIG_FILE).is_file():
        return path / CONFIG_FILE
    raise InputError(
        f"{name!r} is not a config file, a folder with a {CONFIG_FILE} or a shipped "
        f"config ({', '.join(shipped)}){_suggestion(path.stem, list(shipped))}"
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
    changed = {"env.id" if key == "env" else key: value for key, value in flatten(overrides or {})}
    if isinstance(source, Path):
        name, folder, (data, lines) = str(source), source.parent, read_yaml(source)
    else:
        name, folder, lines, rest = "config", Path(), {}, dict(source)
        data = {"settings": rest.pop("settings")} if "settings" in rest else {}
        _update(data, dict(flatten(rest)))
    if isinstance(env := data.get("env"), str):
        data["env"] = {"id": env}
    elif isinstance(env, dict) and changed.get("env.id"):
        data["env"] = {key: env[key] for key in env if key not in GAME_KEYS}
    _update(data, changed)
    if own_algorithm:
        if str(changed.get("algorithm", CUSTOM)).lower() != CUSTOM:
            raise InputError("overrides: algorithm does not apply when you pass your own")
        data["algorithm"] = CUSTOM
    if own_network:
        for key in (key for key in changed if key.startswith("network.")):
            raise InputError(f"overrides: {key} does not apply to a network of your own")
        data["network"] = {"kind": CUSTOM}
    try:
        config = Config.model_validate(data, context=Path() if "env.deals" in changed else folder)
    except ValidationError as errors:
        # A misspelt key also leaves one missing, and is the better thing to report.
        error = min(errors.errors(), key=lambda error: error["type"] == "missing")
        keys = tuple(part for part in error["loc"] if isinstance(part, str))
        if not keys:  # The fault lies between several keys.
            name += " with its overrides" * bool(changed)
        elif any(tuple(key.split("."))[: len(keys)] == keys for key in changed):
            name = "overrides"
        elif keys in lines:
            name += f": line {lines[keys]}"
        raise InputError(f"{name}: {_describe(error, keys)}") from None
    if config.settings:
        try:
            parse_yaml(as_yaml(_stored(config)).encode())
        except InputError as error:
            raise InputError(f"{name}: settings is too large to store: {error}") from None
    return config


def parse_override(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`, and read the value as in a file."""
    key, equals, value = map(str.strip, text.partition("="))
    if not equals or not key:
        raise InputError(f"--set takes KEY=VALUE, such as steps=1e5, not {text!r}")
    try:
        return key, parse_yaml(os.fsencode(value), tuple(key.split(".")))[0]
    except InputError as error:
        raise InputError(f"--set {key}: {str(error).removeprefix('line 1: ')}") from None


def write_config(folder: Path, config: Config) -> None:
    """Write every setting. A long list of deals gets a file of its own, to keep within limits."""
    data = _stored(config)
    if data["env"]["deals"] == DEALS_FILE:
        write_atomically(
            folder / DEALS_FILE, "".join(f"{n}\n" for n in config.env.keywords["deals"])
        )
    write_atomically(folder / CONFIG_FILE, as_yaml(data))


def _stored(config: Config) -> dict[str, Any]:
    data = config.resolved()
    if config.env.lists_deals and len(data["env"]["deals"]) > _MOST_INLINE_DEALS:
        data["env"]["deals"] = DEALS_FILE
    return data


def _update(data: dict[str, Any], values: Mapping[str, Any]) -> None:
    """Set each value at its dotted key, and change no dictionary within `data`."""
    for key, value in values.items():
        inner, (*sections, last) = data, key.split(".")
        for name in sections:
            inner[name] = dict(inner[name]) if isinstance(inner.get(name), Mapping) else {}
            inner = inner[name]
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        inner[last] = os.fspath(value) if isinstance(value, os.PathLike) else value


def _describe(error: Mapping[str, Any], keys: Keys) -> str:
    key, message = ".".join(keys), error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {key!r}{_nearest_key(keys)}"
        case "missing":
            return f"the key {key!r} is missing"
        case "model_type" | "dict_type":
            return f"{key} is a section: its keys go on the lines below it, indented"
        case "list_type":
            message = "should be a list such as [0, 1, 2]"
    if not keys:
        return str(message)
    found = "nothing" if error["input"] is None else repr(error["input"])[:60]
    return f"{key} {message}; found {found}"


def _nearest_key(written: Keys) -> str:
    """Suggest the key that was meant: one of the same name elsewhere, or one spelt alike."""
    known = [keys for keys, _ in fields_of(Config)]
    if tuple(written[-1].split(".")) in known and "." in written[-1]:
        return f"; in a file, write {written[-1].split('.')[1]!r} indented under its section"
    if elsewhere := [repr(".".join(keys)) for keys in known if keys[-1] == written[-1]]:
        return f"; did you mean {' or '.join(elsewhere)}?"
    siblings = [keys[-1] for keys in known if keys[:-1] == written[:-1]]
    return _suggestion(written[-1], siblings) or f"; the keys here are {', '.join(siblings)}"


def _suggestion(word: str, choices: list[str]) -> str:
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"; did you mean {close[0]!r}?" if close else ""
