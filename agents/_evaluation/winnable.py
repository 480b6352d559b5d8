"""Finding winnable deals: in the shipped tables, or by solving them."""

import functools

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions, Rules, winnable_deals
from scorpion_env._core import SPLITS, STANDARD_FACE_DOWN, InputError, check_decidable, table_size

_FRESH_NUMBERS = range(SPLITS["train"].stop, 2**63)
_FRESH_STREAM = 1  # Keeps the draws apart from those of an agent with the same seed.
_MOST_LOST_IN_A_ROW = 2**20  # as in the environments
_BLOCK = 5_000
_SHARE_DEALS = 20_000

FaceDown = tuple[int, ...]


def table_nodes(rules: Rules) -> int | None:
    """Return the solver's budget for each deal of the shipped table; `None` is no limit."""
    return 300_000 if rules.any_card_fills_gap else None


def first_winnable(split: str, count: int, rules: Rules, face_down: FaceDown) -> NDArray[np.int64]:
    """Return the first `count` winnable deals of `split`, or all that the table's range has."""
    check_decidable(rules, face_down)
    if face_down == STANDARD_FACE_DOWN:
        return winnable_deals(split, rules)[:count]
    blocks = []
    for first in _in_table(split, rules)[::_BLOCK]:
        blocks.append(_winnable_in_block(first, rules, face_down))
        if sum(map(len, blocks)) >= count:
            break
    return np.concatenate(blocks)[:count]


def winnable_share(split: str, rules: Rules, face_down: FaceDown) -> float:
    """Return the winnable share of `split`: in the table, or else of its first 20,000 deals."""
    deals = _in_table(split, rules)
    if face_down == STANDARD_FACE_DOWN:
        return len(winnable_deals(split, rules)) / len(deals)
    firsts = deals[:_SHARE_DEALS:_BLOCK]
    return sum(len(_winnable_in_block(first, rules, face_down)) for first in firsts) / _SHARE_DEALS


def fresh_winnable(count: int, rules: Rules, face_down: FaceDown, seed: int) -> tuple[int, ...]:
    """Return the first `count` deals that the solver wins, of those that `seed` draws."""
    check_decidable(rules, face_down)
    bits = np.random.PCG64([seed, _FRESH_STREAM])  # NumPy keeps raw streams fixed.
    found: list[int] = []
    lost = 0
    while (missing := count - len(found)) > 0:
        if lost >= _MOST_LOST_IN_A_ROW:
            raise InputError(
                f"none of {lost:,} deals drawn from the fresh split can be won with "
                f"face_down={face_down}: hide fewer cards, or list the deals"
            )
        drawn = bits.random_raw(min(max(missing, lost), 2**16)) >> 1
        won = _won(drawn[drawn >= _FRESH_NUMBERS.start].astype(np.int64), rules, face_down)
        found += won.tolist()
        lost = 0 if len(won) else lost + len(drawn)
    return tuple(found[:count])


def _in_table(split: str, rules: Rules) -> range:
    return range(SPLITS[split].start, min(SPLITS[split].stop, table_size(rules) + 1))


@functools.lru_cache(maxsize=256)
def _winnable_in_block(first: int, rules: Rules, face_down: FaceDown) -> NDArray[np.int64]:
    return _won(np.arange(first, first + _BLOCK, dtype=np.int64), rules, face_down)


def _won(deals: NDArray[np.int64], rules: Rules, face_down: FaceDown) -> NDArray[np.int64]:
    """Return those of `deals` that the solver wins on the budget of the shipped tables."""
    return deals[Positions.from_deals(deals, rules, face_down).solve(table_nodes(rules)) == 1]
