"""The deals that a run trains on: a config's `env.deals`."""

import functools
import re
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationInfo

from scorpion_env import Rules
from scorpion_env._core import SPLITS, InputError, check_deal

from .._evaluation.winnable import first_winnable
from .._support.numbers import check_not_rounded, read_deal, read_whole
from .._support.text_files import decode_text

MAX_DEALS = 1_000_000
_MAX_BYTES = 32 * MAX_DEALS
_FORMS = "should be a count, a list of deal numbers, or the name of a .txt file with one on a line"


def read_deals(value: Any, info: ValidationInfo) -> int | tuple[int, ...] | None:
    """Read a count or listed numbers. The context is the folder in which to look for a file."""
    if value is None:
        return None
    if isinstance(value, str) and value.lower().endswith(".txt"):
        return _listed(_numbers_in(Path(info.context or "", Path(value).expanduser())))
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return _listed(sorted(map(_deal, value)) if isinstance(value, Set) else map(_deal, value))
    if isinstance(value, str) and not re.fullmatch(r"[-+\d_.eE]+", value):
        raise InputError(_FORMS)
    if not 1 <= (count := read_whole(value)) <= MAX_DEALS:
        raise InputError(f"should be a count from 1 to {MAX_DEALS:,}, or a list")
    return count


@functools.lru_cache(maxsize=1)
def first_train_deals(
    count: int, winnable_only: bool, rules: Rules, face_down: tuple[int, ...]
) -> tuple[int, ...]:
    if not winnable_only:
        return tuple(SPLITS["train"][:count])
    deals = first_winnable("train", count, rules, face_down)
    if len(deals) < count:
        raise InputError(
            f"env.deals is too large: {len(deals):,} train deals are known to be winnable under "
            f"these rules, not {count:,}"
        )
    return tuple(deals.tolist())


def _listed(numbers: Iterable[int]) -> tuple[int, ...]:
    deals = tuple(islice(numbers, MAX_DEALS + 1))
    if not 1 <= len(deals) <= MAX_DEALS:
        raise InputError(f"should list from 1 to {MAX_DEALS:,} deals")
    for deal in deals:
        if deal in SPLITS["test"]:
            raise InputError(
                f"holds deal {deal}, which is a test deal and must never be trained on: "
                f"the train split begins at {SPLITS['train'].start}"
            )
    return deals


def _deal(value: Any, place: str = "") -> int:
    try:
        return check_deal(read_deal(value) if isinstance(value, str) else value)
    except InputError as error:
        raise InputError(f"is not a list of deals{place}: {error}") from None


def _numbers_in(path: Path) -> Iterable[int]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"should list from 1 to {MAX_DEALS:,} deals")
        lines = decode_text(path.read_bytes()).removeprefix("\N{BYTE ORDER MARK}").splitlines()
    except OSError as error:
        raise InputError(f"names {path}, which cannot be read: {error.strerror}") from None
    try:
        check_not_rounded(lines)
    except InputError as error:
        raise InputError(f"is not a list of deals: {error}") from None
    for number, line in enumerate(lines, start=1):
        if line.strip():
            yield _deal(line, f" at line {number}")
