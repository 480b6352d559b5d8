"""The splits of the deal numbers, and the solver's verdicts on deals, shipped or counted anew.

A table file is the line `scorpion-verdicts VERSION RULES DEALS`, then a zlib stream of two bit
planes, each padded to whole bytes: which deals are won, and which are undecided, from deal 1 on.
"""

import functools
import os
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._game.deals import Flags, Halves, check_deal, deal_each, deal_halves, face_down_places
from .._game.moves import States
from .._game.rules import STANDARD_FACE_DOWN, FaceDown, Rules, check_game, new_states
from .._support.checks import InputError, SetupError, one_of, whole_number
from .._support.files import shipped, write_atomically
from .._support.threads import StopFlag, run_in_chunks
from .batch import Verdicts, blocks, verdicts_of_states
from .verdicts import WON

SPLITS = {
    "train": range(120_001, 2**53),
    "validation": range(100_001, 120_001),
    "test": range(1, 100_001),
}
"""The deals of each split."""

_FORMAT_VERSION = 1

_BLOCK = 1 << 17
_CHUNK = 1 << 11


def table_size(rules: Rules) -> int:
    """Return the number of deals in the shipped table."""
    return 2_000_000 if rules == Rules() else 300_000


def _name(rules: Rules) -> str:
    game = "wasp" if rules.any_card_fills_gap else "scorpion"
    return f"{game}-when-stuck" if rules.deal_only_when_stuck else game


def _header(rules: Rules) -> bytes:
    return f"scorpion-verdicts {_FORMAT_VERSION} {_name(rules)} {table_size(rules)}\n".encode()


def table_path(rules: Rules) -> Path:
    return Path(__file__).parent / "data" / f"{_name(rules)}.verdicts"


def write_table(path: str | os.PathLike[str], verdicts: NDArray[np.int8], rules: Rules) -> None:
    """Write the verdicts of deals 1 to `table_size(rules)`."""
    if len(verdicts) != table_size(rules):
        raise InputError(f"this table has {table_size(rules):,} deals, not {len(verdicts):,}")
    planes = np.packbits([verdicts > 0, verdicts < 0], axis=1)
    write_atomically(path, _header(rules) + zlib.compress(planes.tobytes(), 9))


@functools.cache
def read_table(rules: Rules) -> NDArray[np.int8]:
    """Return the shipped verdicts, read-only, at `deal - 1`: 1 won, 0 lost, -1 undecided."""
    path = shipped(table_path(rules))
    try:
        planes = zlib.decompress(path.read_bytes().removeprefix(_header(rules)))
        bits = np.unpackbits(np.frombuffer(planes, np.uint8))
        won, undecided = bits.reshape(2, table_size(rules))
    except (OSError, ValueError, zlib.error) as error:
        raise SetupError(f"{path} is missing or damaged: reinstall scorpion-env") from error
    verdicts = won.view(np.int8) - undecided.view(np.int8)
    verdicts.flags.writeable = False
    return verdicts


def winnable_deals(
    split: str, rules: Rules | None = None, *, env: str | None = None
) -> NDArray[np.int64]:
    """Return the deals of a split that are proved winnable, ascending.

    Of the train split these are only the deals up to the end of the shipped table.

    Args:
        split: `"train"`, `"validation"` or `"test"`.
        rules: The standard ones by default.
        env: An ID such as `"Wasp-v0"`, in place of `rules`. Where its face-down pattern is not
            the standard one, the deals are solved first, which for the train split takes seconds.
    """
    return proved_deals(one_of("split", split, tuple(SPLITS)), *check_game(env, rules)).copy()


def are_winnable(deals: Halves, rules: Rules, face_down: FaceDown) -> Flags:
    """Return whether each deal is proved winnable: by the table, or else by the solver."""
    (lows, highs), size = deals.T, table_size(rules)
    if face_down == STANDARD_FACE_DOWN and not highs.any() and lows.max(initial=0) <= size:
        return read_table(rules)[lows - 1] == WON
    if rules.any_card_fills_gap:
        raise InputError(
            f"under any_card_fills_gap only deals up to {size:,} with face_down="
            f"{STANDARD_FACE_DOWN} are known to be winnable or not: leave winnable_only out"
        )
    return _solve_deals(deals, rules, face_down, None, None) == WON


def check_decidable(rules: Rules, face_down: FaceDown) -> None:
    """Refuse a game whose winnable deals cannot be told exactly, and so not for good."""
    if rules.any_card_fills_gap and face_down != STANDARD_FACE_DOWN:
        raise InputError(
            f"under any_card_fills_gap the winnable deals are known only for face_down="
            f"{STANDARD_FACE_DOWN}, not {face_down}, as the solver cannot decide every deal: "
            "list the deals, or in an environment set winnable_only=False"
        )


@functools.cache
def proved_deals(split: str, rules: Rules, face_down: FaceDown) -> NDArray[np.int64]:
    """Return `winnable_deals` as a shared, read-only array."""
    first, last = SPLITS[split][0], min(SPLITS[split][-1], table_size(rules))
    if face_down == STANDARD_FACE_DOWN:
        verdicts = read_table(rules)[first - 1 : last]
    else:
        verdicts = census_verdicts(first, last, rules, face_down=face_down)
    deals = first + np.flatnonzero(verdicts == WON).astype(np.int64)
    deals.flags.writeable = False
    return deals


def census_verdicts(
    first: int,
    last: int,
    rules: Rules,
    max_nodes: int | None = None,
    threads: int | None = None,
    face_down: FaceDown = STANDARD_FACE_DOWN,
) -> Verdicts:
    """Return `WON`, `LOST` or `UNDECIDED` for each deal from `first` to `last`, both included."""
    first = check_deal(first)
    last = whole_number("the last deal", check_deal(last), first, last)
    deals = deal_halves("deals", range(first, last + 1))
    return _solve_deals(deals, rules, face_down, max_nodes, threads)


def _solve_deals(
    deals: Halves, rules: Rules, face_down: FaceDown, max_nodes: int | None, threads: int | None
) -> Verdicts:
    verdicts = np.empty(len(deals), np.int8)
    for block in blocks(len(deals), _BLOCK):
        states = _dealt(deals[block], rules, face_down, threads)
        verdicts[block] = verdicts_of_states(states, max_nodes, threads)
    return verdicts


def _dealt(deals: Halves, rules: Rules, face_down: FaceDown, threads: int | None) -> States:
    states, places = new_states(len(deals), rules), face_down_places(face_down)
    (lows, highs), every = deals.T.copy(), np.ones(len(deals), np.bool_)

    def deal_rows(rows: slice, _: StopFlag) -> None:
        deal_each(states[rows], lows[rows], highs[rows], every[rows], places)

    run_in_chunks(deal_rows, len(deals), _CHUNK, threads)
    return states
