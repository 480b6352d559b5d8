"""The value of every move of a position, for a player who cannot see the hidden cards."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.cards import DEAL, gap_move
from .._game.moves import States
from .._positions import Positions, states_of
from .._solver import WON, verdicts_of_states
from .comparison import Samples, best_lines, distinct_moves, measure, two_samples
from .expectimax import NO_LIMIT, Expectimax, TooMuchWork
from .lines import Line, actions_of, after, list_lines, starting_with
from .race import outcomes
from .sampling import all_winnable, forget_hidden, patience_for, unknown_cards

_EXACT_CARDS = 5
_EXACT_POSITIONS = 1_500_000
_LISTED_CARDS = 8  # Where sampling finds nothing, all layouts of so many cards are solved.
_STUCK_POSITIONS = 20_000


class Valuation(NamedTuple):
    """What the moves of one position are worth, as shares of its winnable determinizations."""

    values: NDArray[np.float64]  # for each action; NaN where it is illegal, or all if it gave up
    line: list[int]  # the best moves up to the next turned card; empty if nothing was found
    samples: int  # the winnable determinizations that the values are shares of
    exact: bool  # with no `samples`: the position is proved lost


def value_moves(position: Positions, size: int, seed: int, budget: int = 10_000) -> Valuation:
    """Value the moves of the first row of `position`, in which only Kings may fill gaps.

    With up to five hidden cards, a value is the share that the best play wins. With more, it is the
    share of `size` samples that the move's best line keeps winnable, by solves of `budget` nodes.
    Where that cannot be worked out and the position is not proved lost either, all are NaN.
    """
    states, mask = states_of(position), position.masks()[0]
    values, few = np.full(len(mask), np.nan), unknown_cards(states).bit_count() <= _EXACT_CARDS
    try:
        shares, line, samples = _exact(states) if few else _estimated(states, size, seed, budget)
    except TooMuchWork:
        return Valuation(values, [], 0, exact=False)
    for action in np.flatnonzero(mask).tolist():
        values[action] = samples and shares[action if action in shares else _alike(action, shares)]
    return Valuation(values, [] if line is None else actions_of(line), samples, few or not samples)


def _alike(action: int, shares: dict[int, float]) -> int:
    """Return the move that stands for `action`: the same King to the last gap that was valued."""
    king, _ = gap_move(action)
    return max(move for move in shares if move > DEAL and gap_move(move)[0] == king)


def _exact(states: States) -> tuple[dict[int, float], Line | None, int]:
    winnable, _ = all_winnable(forget_hidden(states, 0)[0], NO_LIMIT)
    if not len(winnable):
        return {}, None, 0
    expectimax, shares = Expectimax(_EXACT_POSITIONS), {}
    for move in distinct_moves(states):
        (alone,) = starting_with(move)
        kept = winnable.compress(verdicts_of_states(after(winnable, alone), threads=1) == WON)
        shares[move] = sum(map(expectimax.wins, outcomes(kept, alone))) / len(winnable)
    line = expectimax.best_line(winnable)[0] if unknown_cards(states) else None
    return shares, line, len(winnable)


def _estimated(
    states: States, size: int, seed: int, budget: int
) -> tuple[dict[int, float], Line | None, int]:
    samples = two_samples(states, size, seed, patience_for(2 * size), budget)
    if not len(samples.measuring):
        samples = _all_samples(states, budget)
    if not len(samples.measuring):
        return {}, None, 0
    groups = [[move] for move in distinct_moves(states)]
    lines = [best.line for best in best_lines(samples, groups).values()]
    kept = measure(samples, lines, optimistic=True).mean(axis=1)
    # No move is valued above the one that was chosen as best, or luck would pick the highest value.
    shares = {int(line[0]): min(share, kept[0]) for line, share in zip(lines, kept, strict=True)}
    return shares, lines[0], len(samples.measuring)


def _all_samples(states: States, budget: int) -> Samples:
    """Return every winnable determinization of a position in which sampling has found none."""
    lines, complete = list_lines(states, _STUCK_POSITIONS)
    if complete and not len(lines):  # No card can ever be turned.
        winnable = states[:0]
    elif unknown_cards(states).bit_count() <= _LISTED_CARDS:
        winnable, _ = all_winnable(forget_hidden(states, 0)[0], NO_LIMIT)
    else:
        raise TooMuchWork
    return Samples(winnable, winnable, True, budget)
