"""The winnable deals of a split: from the shipped tables, or solved for another `face_down`."""

import functools

import numpy as np
from numpy.typing import NDArray

from .._game.deals import STANDARD_FACE_DOWN, FaceDown
from .._game.rules import Rules, check_rules
from .._support.checks import InputError, one_of
from . import tables
from .census import census_verdicts
from .verdicts import WON

_BLOCK = 5_000
_SHARE_DEALS = 20_000


def winnable_deals(split: str, rules: Rules | None = None) -> NDArray[np.int64]:
    """The deals of a split that the shipped table proves winnable, ascending.

    The table is of the standard `face_down`, and holds only the start of the train split.

    Args:
        split: `"train"`, `"validation"` or `"test"`.
        rules: The standard ones by default.
    """
    return tables.winnable_deals(split, check_rules(rules)).copy()


def check_decidable(rules: Rules, face_down: FaceDown) -> None:
    """Refuse a game whose winnable deals cannot be told exactly, and so not for good."""
    if rules.any_card_fills_gap and face_down != STANDARD_FACE_DOWN:
        raise InputError(
            f"under any_card_fills_gap the winnable deals are known only for face_down="
            f"{STANDARD_FACE_DOWN}, not {face_down}, as the solver cannot decide every deal: "
            "list the deals, or in an environment set winnable_only=False"
        )


def first_winnable(split: str, count: int, rules: Rules, face_down: FaceDown) -> NDArray[np.int64]:
    """The first `count` winnable deals of `split`, or all that the shipped table's range has."""
    check_decidable(rules, face_down)
    if face_down == STANDARD_FACE_DOWN:
        return tables.winnable_deals(split, rules)[:count]
    deals, blocks = _in_table(split, rules), []
    for first in deals[::_BLOCK]:
        blocks.append(_winnable_in_block(first, rules, face_down))
        if sum(map(len, blocks)) >= count:
            break
    return np.concatenate(blocks)[:count]


def winnable_share(split: str, rules: Rules, face_down: FaceDown) -> float:
    """The share of `split` that is winnable: in the table, or else of its first 20,000 deals."""
    check_decidable(rules, face_down)
    deals = _in_table(split, rules)
    if face_down == STANDARD_FACE_DOWN:
        return len(tables.winnable_deals(split, rules)) / len(deals)
    firsts = deals[:_SHARE_DEALS:_BLOCK]
    return sum(len(_winnable_in_block(first, rules, face_down)) for first in firsts) / _SHARE_DEALS


def _in_table(split: str, rules: Rules) -> range:
    deals = tables.SPLITS[one_of("split", split, tuple(tables.SPLITS))]
    return range(deals.start, min(deals.stop, tables.table_size(rules) + 1))


@functools.lru_cache(maxsize=256)
def _winnable_in_block(first: int, rules: Rules, face_down: FaceDown) -> NDArray[np.int64]:
    verdicts = census_verdicts(first, first + _BLOCK - 1, rules, face_down=face_down)
    return first + np.flatnonzero(verdicts == WON).astype(np.int64)
