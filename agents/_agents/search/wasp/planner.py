"""Choose the moves up to the next card that is turned, when any card fills a gap."""

import math

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import WON, States, mix, solve_states, verdicts_after_actions

from ..draws import sample_draws, sight, unknown_cards
from ..lines import END, LONGEST, Lines, winning_starts
from .luck import Generator, look_beyond, play_with_luck, rotations
from .shortlist import shortlist
from .value import chance, shipped_weights

_OUT_OF_REACH = 0.06  # A line whose chance is so far behind the best is dropped at once.
_CLOSE = 0.004  # Lines whose chances are all so near to 0 or to 1 are not worth telling apart.
_SOLVER_POSITIONS = 100_000
_WITNESSES = 4


class WaspPlanner:
    """Its choices depend on the seed and on what can be seen, and on nothing else."""

    def __init__(self, seed: int, effort: float) -> None:
        self._seed = seed
        self._positions = math.ceil(200 + 4_000 * effort**0.75)  # to find lines in
        self._lines = math.ceil(20 * effort**0.75)  # to choose among
        self._searches = 400 * effort  # quick ones, in each round of the choice

    def plan(self, states: States) -> list[int]:
        """The next moves from `states[0]`, whose hidden cards are ignored; none if it is lost."""
        if unknown_cards(states).bit_count() <= 1:
            results = solve_states(states, _SOLVER_POSITIONS, 1, lines=True)
            if results.verdicts[0] == WON:
                return results.lines[0, : results.lengths[0]].tolist()
            return []
        lines, logs = shortlist(shipped_weights(), states, self._positions, self._lines)
        if not len(lines):  # It is lost, unless only a long way round shows a card.
            lines = winning_starts(self._winnable_draws(states), _SOLVER_POSITIONS)
            logs = np.zeros(len(lines), np.float32)
        if not len(lines):
            return []
        line = self._best(states, lines, chance(logs))
        return line[line != END].tolist()

    def rate(self, states: States, mask: NDArray[np.bool_]) -> NDArray[np.float64]:
        """The chance of a win after each action in `mask`."""
        if not states["hidden"][0]:
            verdicts = verdicts_after_actions(states, mask[None], _SOLVER_POSITIONS // 10, 1)
            return (verdicts[0] == WON).astype(np.float64)
        chances, lines = np.zeros(len(mask)), np.full((mask.sum(), LONGEST + 1), END, np.int16)
        lines[:, 0] = mask.nonzero()[0]
        copies, generator = states.repeat(len(lines)), self._generator(states)
        chances[mask] = play_with_luck(shipped_weights(), copies, lines, generator)[0]
        return chances

    def _generator(self, states: States) -> Generator:
        return np.array([mix(self._seed ^ sight(states[0]))], np.uint64)

    def _winnable_draws(self, states: States) -> States:
        return sample_draws(states, self._seed ^ sight(states[0]), _WITNESSES, 5_000, 1_000)[0]

    def _best(
        self, states: States, lines: Lines, chances: NDArray[np.float64]
    ) -> NDArray[np.int16]:
        """Successive halving: each round drops half of the lines, and looks one line further.

        A line's chance is the sum of what each step of looking ahead adds to it on average, so the
        shallow rounds still count in the deep ones.
        """
        generator, hidden = self._generator(states), unknown_cards(states).bit_count()
        gains, tries = np.zeros((len(lines), 0)), np.zeros(0)
        while len(lines) > 1 and _CLOSE < chances[0] < 1 - _CLOSE:
            depth = len(tries) + 1
            rounds = max(round(self._searches / (len(lines) * hidden * depth)), 1)
            draws = rotations(states, rounds, generator)
            values = look_beyond(shipped_weights(), draws, lines, depth, generator).sum(axis=1)
            gains = np.pad(gains, ((0, 0), (0, 1))) + np.diff(values, prepend=0)
            tries = np.append(tries, 0) + len(draws)
            chances = (gains / tries).sum(axis=1)
            kept = np.argsort(-chances, kind="stable")[: math.ceil(len(lines) / 2)]
            kept = kept[chances[kept] > chances[kept[0]] - _OUT_OF_REACH]
            lines, gains, chances = lines[kept], gains[kept], chances[kept]
        return lines[0]
