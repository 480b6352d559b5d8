"""Choose the moves up to the next card that is turned."""

import contextlib
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from scorpion_env import Rules
from scorpion_env._random import mix
from scorpion_env._rules import States
from scorpion_env._solver.batch import solve_states

from .._network import NetworkAgent
from .draws import all_draws, hidden_count, sample_draws, sight
from .expectimax import Expectimax, TooMuchWork
from .judge import judge
from .lines import END, Line, list_lines, winning_starts
from .race import Entry, Race

_WITNESSES = 8


@dataclass(frozen=True)
class Work:
    """How much one choice may cost, counted in things searched and never in seconds."""

    draws: int  # winnable draws to sample
    patience: int  # solver positions to spend on finding them
    budget: int  # solver positions for one draw; a draw that needs more counts as lost
    positions: int  # visible positions that lines may pass through
    finalists: int  # lines for the network to judge,
    margin: float  # if they keep all but this share of the draws that the best one keeps
    outcomes: int  # turned cards to judge a line by
    exact_draws: int  # expectimax starts when the hidden cards can lie in this many ways
    exact_work: int

    @classmethod
    def of(cls, effort: float, rules: Rules) -> Self:
        draws = math.ceil((48 if rules.any_card_fills_gap else 300) * effort)
        return cls(
            draws=draws,
            patience=20_000 + draws * (1_000 if rules.any_card_fills_gap else 400),
            budget=1_000 if rules.any_card_fills_gap else 2_000,
            positions=1_500,
            finalists=math.ceil(6 * math.sqrt(effort)),
            margin=0.1,
            outcomes=math.ceil(15 * math.sqrt(effort)),
            exact_draws=0 if rules.any_card_fills_gap else math.ceil(720 * effort),
            exact_work=math.ceil(500_000 * effort),
        )


class Planner:
    """Its choices depend on the seed and on what can be seen, and on nothing else."""

    def __init__(self, rules: Rules, seed: int, work: Work) -> None:
        self._seed, self._work, self._network = seed, work, NetworkAgent(rules)

    def draws(self, states: States) -> States:
        """Winnable draws for `states[0]`: all of them if they are few, else a sample."""
        work = self._work
        if self._is_small(states):
            return all_draws(states, work.budget)
        generator = np.array([mix(self._seed ^ sight(states[0]))], np.uint64)
        return sample_draws(states, generator, work.draws, work.patience, work.budget)

    def plan(self, states: States) -> list[int]:
        """The next moves from `states[0]`, whose hidden cards are ignored; none if it is lost."""
        if not hidden_count(states):
            results = solve_states(states, self._work.patience, 1, lines=True)
            return results.lines[0, : results.lengths[0]].tolist()
        line = self._best_line(states)
        return [] if line is None else line[line != END].tolist()

    def _is_small(self, states: States) -> bool:
        return math.factorial(hidden_count(states)) <= self._work.exact_draws

    def _best_line(self, states: States) -> Line | None:
        work = self._work
        lines, complete = list_lines(states, work.positions)
        if complete and len(lines) <= 1:
            return lines[0] if len(lines) else None
        draws = self.draws(states)
        if len(draws) and self._is_small(states):
            with contextlib.suppress(TooMuchWork):
                return Expectimax(work.exact_work, work.positions, work.budget).best_line(draws)[0]
        if not complete:
            lines = np.concatenate([lines, winning_starts(draws[:_WITNESSES], work.budget)])
        finalists = self._finalists(Race(draws, lines, work.budget))
        if len(finalists) > 1:
            return max(finalists, key=lambda entry: judge(self._network, entry, work.outcomes)).line
        # With no winnable draw in sight, turning a card up is still the only hope.
        return finalists[0].line if finalists else lines[0] if len(lines) else None

    def _finalists(self, race: Race) -> list[Entry]:
        finalists: list[Entry] = []
        at_least = 1
        while len(finalists) < self._work.finalists and (entry := race.next(at_least)):
            finalists.append(entry)
            at_least = math.ceil(len(finalists[0].kept) * (1 - self._work.margin))
        return finalists
