"""Choose the moves up to the next card that is turned, when only Kings fill gaps."""

import contextlib
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import WON, States, solve_states, verdicts_after_actions

from .draws import all_draws, draw_count, sample_draws, sight, unknown_cards
from .expectimax import Expectimax, TooMuchWork
from .lines import END, Line, list_lines, winning_starts
from .race import Race

_WITNESSES = 8
_DRAWS_RATED = 100


@dataclass(frozen=True)
class _Work:
    """How much one choice may cost, counted in things searched and never in seconds."""

    draws: int  # winnable draws to sample
    patience: int  # solver positions to spend on finding them
    budget: int  # solver positions for one draw; a draw that needs more counts as lost
    positions: int  # visible positions that lines may pass through
    exact_draws: int  # expectimax starts when the hidden cards can lie in this many ways
    exact_work: int

    @classmethod
    def of(cls, effort: float) -> Self:
        draws = math.ceil(1_000 * effort)
        return cls(
            draws=draws,
            patience=20_000 + draws * 400,
            budget=2_000,
            positions=1_500,
            exact_draws=math.ceil(720 * effort),
            exact_work=math.ceil(500_000 * effort),
        )


class Planner:
    """Its choices depend on the seed and on what can be seen, and on nothing else."""

    def __init__(self, seed: int, effort: float) -> None:
        self._seed, self._work = seed, _Work.of(effort)

    def plan(self, states: States) -> list[int]:
        """The next moves from `states[0]`, whose hidden cards are ignored; none if it is lost."""
        if not unknown_cards(states):
            results = solve_states(states, self._work.patience, 1, lines=True)
            return results.lines[0, : results.lengths[0]].tolist()
        line = self._best_line(states)
        return [] if line is None else line[line != END].tolist()

    def rate(self, states: States, mask: NDArray[np.bool_]) -> NDArray[np.float64]:
        """The share of winnable draws that stay winnable after each action in `mask`."""
        draws = self._draws(states)
        draws = draws[:: len(draws) // _DRAWS_RATED or 1]
        wanted = np.broadcast_to(mask, (len(draws), len(mask)))
        kept = verdicts_after_actions(draws, wanted, self._work.budget) == WON
        return kept.sum(axis=0) / max(len(draws), 1)

    def _draws(self, states: States) -> States:
        """Winnable draws for `states[0]`: all of them if they are few, else a sample."""
        work = self._work
        if self._is_small(states):
            return all_draws(states, work.budget)[0]
        seed = self._seed ^ sight(states[0])
        return sample_draws(states, seed, work.draws, work.patience, work.budget)[0]

    def _is_small(self, states: States) -> bool:
        return draw_count(states) <= self._work.exact_draws

    def _best_line(self, states: States) -> Line | None:
        work = self._work
        lines, complete = list_lines(states, work.positions)
        if complete and len(lines) <= 1:
            return lines[0] if len(lines) else None
        draws = self._draws(states)
        if len(draws) and self._is_small(states):
            with contextlib.suppress(TooMuchWork):
                return Expectimax(work.exact_work, work.positions, work.budget).best_line(draws)[0]
        if not complete:
            lines = np.concatenate([lines, winning_starts(draws[:_WITNESSES], work.budget)])
        best = Race(draws, lines, work.budget).next()
        # With no winnable draw in sight, turning a card up is still the only hope.
        return best.line if best else lines[0] if len(lines) else None
