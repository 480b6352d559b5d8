"""The deals that a run trains on, which are a config's `env.deals`, and those that validate it."""

import functools
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationInfo

from scorpion_env import Positions, Rules
from scorpion_env._core import SPLITS, STANDARD_FACE_DOWN, InputError, check_deal

from .._evaluation.deals import Deals, choose_deals
from .._evaluation.winnable import first_winnable
from .._support.numbers import check_not_rounded, read_deal, read_whole
from .._support.text_files import decode_text

MAX_DEALS = 1_000_000
WASP_NODES = 20_000  # the solver's budget for a deal under Wasp
_FORMS = "should be a count, a list of deal numbers, or the name of a .txt file with one on a line"


def read_deals(value: Any, info: ValidationInfo) -> int | tuple[int, ...] | None:
    """Read a count or listed numbers. The context is the folder in which to look for a file."""
    if value is None:
        return None
    if isinstance(value, str) and value.lower().endswith(".txt"):
        numbers = _numbers_in(Path(info.context or "", Path(value).expanduser()))
    elif isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        numbers = sorted(map(_deal, value)) if isinstance(value, Set) else map(_deal, value)
    else:
        try:
            count = read_whole(value)
        except InputError as error:
            raise InputError(f"{_FORMS} (as a count, it {error})") from None
        if not 1 <= count <= MAX_DEALS:
            raise InputError(f"should be a count from 1 to {MAX_DEALS:,}, or a list")
        return count
    deals = tuple(islice(numbers, MAX_DEALS + 1))
    if not 1 <= len(deals) <= MAX_DEALS:
        raise InputError(f"should list from 1 to {MAX_DEALS:,} deals")
    for deal in filter(SPLITS["test"].__contains__, deals):
        raise InputError(
            f"holds deal {deal}, which is a test deal and must never be trained on: "
            f"the train split begins at {SPLITS['train'].start}"
        )
    return deals


@functools.lru_cache(maxsize=1)
def first_train_deals(
    count: int, winnable_only: bool, rules: Rules, face_down: tuple[int, ...]
) -> tuple[int, ...]:
    """Return the deals that a count stands for."""
    if not winnable_only:
        return tuple(SPLITS["train"][:count])
    deals = first_winnable("train", count, rules, face_down)
    if len(deals) < count:
        raise InputError(
            f"env.deals is too large: {len(deals):,} train deals are known to be winnable under "
            f"these rules, not {count:,}"
        )
    return tuple(deals.tolist())


@functools.lru_cache(maxsize=1)
def validation_deals(count: int, rules: Rules, face_down: tuple[int, ...]) -> Deals:
    """Return the first `count` winnable validation deals."""
    if rules.any_card_fills_gap and face_down != STANDARD_FACE_DOWN:
        numbers = _quickly_won(count, rules, face_down)
    else:
        numbers = first_winnable("validation", count, rules, face_down).tolist()
    pattern = "" if face_down == STANDARD_FACE_DOWN else f" with env.face_down {list(face_down)}"
    if not numbers:
        raise InputError(
            f"no validation deal can be won{pattern}, and validation plays only winnable deals, "
            "whatever env.winnable_only says; hide fewer cards"
        )
    if len(numbers) < count:
        raise InputError(
            f"validation.deals is too large: the validation split has {len(numbers):,} winnable "
            f"deals under these rules{pattern}, not {count:,}"
        )
    return choose_deals(numbers, None, rules, face_down)


def _quickly_won(count: int, rules: Rules, face_down: tuple[int, ...]) -> list[int]:
    """Return validation deals that the solver wins quickly: under Wasp some take it hours."""
    numbers: list[int] = []
    left = SPLITS["validation"]
    while left and (missing := count - len(numbers)):
        tried, left = left[:missing], left[missing:]
        verdicts = Positions.from_deals(tried, rules, face_down).solve(WASP_NODES)
        numbers += [deal for deal, verdict in zip(tried, verdicts, strict=True) if verdict == 1]
    return numbers


def _deal(value: Any, place: str = "") -> int:
    try:
        return check_deal(read_deal(value) if isinstance(value, str) else value)
    except InputError as error:
        raise InputError(f"is not a list of deals{place}: {error}") from None


def _numbers_in(path: Path) -> Iterable[int]:
    try:
        if path.stat().st_size > 32 * MAX_DEALS:
            raise InputError(f"it is too large for {MAX_DEALS:,} of them")
        check_not_rounded(lines := decode_text(path.read_bytes()).splitlines())
    except OSError as error:
        raise InputError(f"names {path}, which cannot be read: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"is not a list of deals: {error}") from None
    return (_deal(line, f" at line {n}") for n, line in enumerate(lines, 1) if line.strip())
