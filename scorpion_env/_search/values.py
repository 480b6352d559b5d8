"""Value and compare the moves of a position, for a player who cannot see the hidden cards.

A move is judged by its best line to the next turned card, on samples of the hidden cards.
Judging a move alone would favour any move that merely puts off a guess. The highest of several
estimates is too high, so what is best is chosen on one set of samples and measured on another.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.cards import DEAL, gap_move
from .._game.moves import MOST_MOVES, States, distinct_gaps, list_actions
from .._positions.positions import Positions
from .._solver.batch import NO_LIMIT, verdicts_of_states
from .._solver.verdicts import WON
from .lines import Line, Lines, actions_of, after, list_lines, solver_lines, starting_with
from .race import Expectimax, Race, TooMuchWork, outcomes
from .sampling import (
    all_winnable,
    determinization_count,
    forget_hidden,
    patience_for,
    sample_winnable,
    unknown_cards,
)

_POSITIONS = 20_000  # that the lines after a move may pass through
_WASP_POSITIONS = 30  # When any card fills a gap, a line costs far more to solve.
_SOLVER_LINES = 2  # that are added to a list of lines which is cut short

Kept = NDArray[np.bool_]
"""Whether each sample stays winnable."""

_EXACT_CARDS = 5
_EXACT_POSITIONS = 1_500_000
_LISTED_CARDS = 8  # Where sampling finds nothing, all layouts of so many cards are solved.
_STUCK_POSITIONS = 20_000


class Samples(NamedTuple):
    """Two independent sets of winnable samples; or if `enumerated`, all that there are, twice."""

    choosing: States
    measuring: States
    enumerated: bool
    budget: int  # solver positions for each


class BestLine(NamedTuple):
    """The best line that starts with one of some moves. The two differ if lines are left out."""

    found: Line | None  # the best of those that were listed
    bound: Line  # the start of a line, which no whole line does better than

    @property
    def line(self) -> Line:
        return self.bound if self.found is None else self.found


def _two_samples(states: States, size: int, seed: int, patience: int, budget: int) -> Samples:
    """Return two sets of up to `size` samples of `states[0]`, whose hidden cards are ignored."""
    states, generator = forget_hidden(states, seed)
    if determinization_count(states) <= 2 * size:
        samples, _ = all_winnable(states, budget)
        return Samples(samples, samples, True, budget)
    samples, _ = sample_winnable(states, generator, 2 * size, patience, budget)
    choosing, measuring = np.array_split(samples, 2)
    return Samples(choosing, measuring if len(measuring) else choosing, False, budget)


def _distinct_moves(states: States) -> list[int]:
    """Return the legal moves of `states[0]`, with one gap standing for those that are alike."""
    actions = np.empty(MOST_MOVES, np.int16)
    return actions[: list_actions(states[0], distinct_gaps(states[0]), actions)].tolist()


def best_lines(samples: Samples, groups: Sequence[Sequence[int]]) -> dict[int, BestLine]:
    """Return the best line that starts with a move of each group, by its index, the best first.

    A move whose lines cannot all be listed bounds them, as none keeps a sample that it loses.
    """
    whole, cut = [], []
    for group, moves in enumerate(groups):
        for move in moves:
            lines, complete = _lines_after(samples, move)
            whole += [(group, lines)]
            cut += [] if complete else [(group, starting_with(move))]
    owners = np.concatenate([np.full(len(lines), group) for group, lines in whole + cut])
    listed = sum(len(lines) for _, lines in whole)
    every = np.concatenate([lines for _, lines in whole + cut])
    race = Race(samples.choosing, every, samples.budget, optimistic=True)
    best: dict[int, BestLine] = {}
    while entry := race.next(at_least=0):
        group, is_whole = int(owners[entry.row]), entry.row < listed
        bound = best.pop(group).bound if group in best else entry.line
        best[group] = BestLine(entry.line if is_whole else None, bound)
        race.withdraw((owners == group) & is_whole)
    return best


def _lines_after(samples: Samples, move: int) -> tuple[Lines, bool]:
    """Return the lines that start with `move`, and whether that is all."""
    alone, few = starting_with(move), samples.choosing[:_SOLVER_LINES]
    following = after(few, alone[0])
    if unknown_cards(following) != unknown_cards(few) or determinization_count(few) == 1:
        return alone, True
    wasp = few["any_card_fills_gap"][0]
    lines, complete = list_lines(following, _WASP_POSITIONS if wasp else _POSITIONS)
    if not complete:
        lines = np.concatenate([lines, solver_lines(following, samples.budget)])
    return starting_with(move, lines) if len(lines) or not complete else alone, complete


def measure(samples: Samples, lines: Sequence[Line], optimistic: bool) -> Kept:
    """Return which of the measuring samples each line keeps, of shape `(lines, samples)`."""
    kept = np.empty((len(lines), len(samples.measuring)), np.bool_)
    race = Race(samples.measuring, np.array(lines), samples.budget, optimistic)
    while entry := race.next(at_least=0):
        kept[entry.row] = entry.kept
    return kept


class Comparison(NamedTuple):
    """A move beside the best of the others, its rival, on the same samples.

    Each has two rows: the samples that it surely keeps winnable, and those that it may keep. They
    differ where the solver or the list of lines was cut short.
    """

    own: Kept
    rival: Kept
    rival_moves: tuple[int, int]  # the move that each of the rival's rows is about
    enumerated: bool


def compare_move(
    position: Positions, action: int, size: int, seed: int, patience: int, budget: int
) -> Comparison | None:
    """Compare the best line after `action` with the best after any other move, under any rules.

    Returns None if no winnable sample is found.
    """
    states = position._states
    samples = _two_samples(states, size, seed, patience, budget)
    if not len(samples.measuring):
        return None
    others = [move for move in _distinct_moves(states) if move != action]
    best = best_lines(samples, [[action], others])

    def kept(line: BestLine) -> Kept:
        possible = measure(samples, [line.bound], optimistic=True)
        if line.found is None:
            return np.concatenate([np.zeros_like(possible), possible])
        return np.concatenate([measure(samples, [line.found], optimistic=False), possible])

    moves = int(best[1].line[0]), int(best[1].bound[0])
    return Comparison(kept(best[0]), kept(best[1]), moves, samples.enumerated)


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
    states, mask = position._states, position.masks()[0]
    values, few = (
        np.full(len(mask), np.nan),
        unknown_cards(states).bit_count() <= _EXACT_CARDS,
    )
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
    for move in _distinct_moves(states):
        (alone,) = starting_with(move)
        kept = winnable.compress(verdicts_of_states(after(winnable, alone), threads=1) == WON)
        shares[move] = sum(map(expectimax.wins, outcomes(kept, alone))) / len(winnable)
    line = expectimax.best_line(winnable)[0] if unknown_cards(states) else None
    return shares, line, len(winnable)


def _estimated(
    states: States, size: int, seed: int, budget: int
) -> tuple[dict[int, float], Line | None, int]:
    samples = _two_samples(states, size, seed, patience_for(2 * size), budget)
    if not len(samples.measuring):
        samples = _all_samples(states, budget)
    if not len(samples.measuring):
        return {}, None, 0
    groups = [[move] for move in _distinct_moves(states)]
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
