"""Checks on users' arguments, with messages that name the argument."""

import reprlib
from collections.abc import Sequence

import numpy as np


class InputError(ValueError):
    """The fault lies in what the user gave. Any other `ValueError` is a bug, ours or theirs."""


class SetupError(RuntimeError):
    """The package cannot work as it is installed or run."""


def whole_number(name: str, value: object, least: int, most: int = 2**63 - 1) -> int:
    """Return `value` as an `int`, if it is an integer from `least` to `most`."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise InputError(f"{name} must be a whole number, not {reprlib.repr(value)}")
    number = int(value)
    if not least <= number <= most:
        shown = f"{number:,}" if number.bit_length() < 200 else "a number that long"
        unbounded = most == 2**63 - 1 and number < least
        limits = f"at least {least:,}" if unbounded else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be {limits}, not {shown}")
    return number


def flag(name: str, value: object) -> bool:
    """Return `value` as a `bool`, if it is one. The text "false" would otherwise count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def one_of(name: str, value: object, choices: Sequence[str]) -> str:
    """Return `value`, if it is among `choices`."""
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{name} must be one of {listed}, not {reprlib.repr(value)}")
    return value
