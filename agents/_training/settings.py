"""The config's section `settings`: plain values, under whatever names an algorithm reads."""

import contextlib
import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from scorpion_env._core import InputError

from .yaml_text import NULLS, Unquoted

_WORDS = {".inf": math.inf, "-.inf": -math.inf}
_WORDS |= dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


def plain_settings(section: Any) -> dict[str, Any]:
    """Return the section as it will read back from the run's `config.yaml`."""
    if not isinstance(section, Mapping | None):
        raise InputError("is a section: its keys go on the lines below it, indented")
    return _plain(section or {})


def reads_as_text(text: str) -> bool:
    """Say whether `text` needs no quotes to be read back as itself."""
    return text.isprintable() and text.lower() not in NULLS and isinstance(_read(text), str)


def _plain(value: Any) -> Any:
    if isinstance(value, Unquoted):
        value = _read(value)
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise InputError("should have text for every key")
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if not isinstance(value, bool | int | float | None) or value != value:
        raise InputError(f"should hold only numbers, text, flags and lists, not {value!r:.40}")
    return value


def _read(text: str) -> bool | int | float | str:
    """Read a number or a flag as Python would have it: `10` is an int, and `3e-4` a float."""
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), str(text))
