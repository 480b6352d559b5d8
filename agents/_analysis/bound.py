"""One deal's share of the ceiling: a random number whose mean no honest player's win rate exceeds.

`docs/ceiling.md` has the argument. The seed fixes a tree of choices, whose value is that number. The
search starts every part of the tree at 1 and only ever lowers it to what is proved, best first, so
whatever is left undone or undecided leaves the result higher.
"""

import functools
import hashlib
import itertools
import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scorpion_env._game.cards import DEAL
from scorpion_env._game.moves import States
from scorpion_env._solver import LOST, WON
from scorpion_env._solver.workspace import QUICK_NODES, search

from .._players.search.draws import (
    NEVER_STOP,
    all_draws,
    draw_count,
    sample_draws,
    sight,
    unknown_cards,
    workspace,
)
from .._players.search.lines import Line, Lines, after, list_lines
from .._players.search.race import Entry, Race
from .peeks import peek

_PEEKS, _PILOT, _KEEPS, _FUTURES = range(4)  # Each has streams of random numbers of its own.
_FEW_LINES = 12
_PILOT_DRAWS, _PILOT_PATIENCE, _PILOT_BUDGET = 24, 50_000, 500
_FAR_BEHIND = 6  # more of the pilot's draws lost than by the best line that deals the stock
_FEWER_DRAWS = 10  # times, for a line that is far behind
_QUICKER = 16  # times less budget for a keep's draw than for a future, which matters more


class Stage(NamedTuple):
    """The settings for choices on one side of the stock's deal."""

    draws: int  # for a keep
    peek_draws: int  # that a line must keep to seem safe; with 0 there are no peeks
    long_positions: int  # that lines may pass through if they are to go on past known cards
    positions: int  # a limit: that lines to the next turned card may pass through
    cost: int  # of a choice, out of `Plan.work`


@dataclass(frozen=True)
class Plan:
    """What the tree is made of, and the limits to its search. A limit can only raise the result."""

    early: Stage  # while the stock is left
    late: Stage
    stock_futures: int  # after a line that deals the stock; any other has one
    exact_draws: int  # where the unknown cards can lie in no more ways, all are used
    work: int  # a limit, for all the choices of a deal
    budget: int = QUICK_NODES  # a limit: solver positions for one draw
    patience: int = 2_000  # a limit: solver positions for each draw that is wanted

    @classmethod
    def of(cls, effort: float) -> Self:
        """A plan that takes about `effort` times as long as the usual one."""

        def scaled(usual: int) -> int:
            return math.ceil(usual * math.sqrt(effort))

        return cls(
            early=Stage(scaled(800), scaled(400), 3_000, 20_000, cost=10),
            late=Stage(scaled(40), scaled(32), 500, 1_000, cost=1),
            stock_futures=scaled(16),
            exact_draws=6,
            work=scaled(1_000),
        )


class _Option(NamedTuple):
    """A line: the share of draws that it keeps, and what may come next, each with its weight."""

    keep: float
    outcomes: list[tuple[int, "_Choice"]]
    unknown: int = 0  # the weight of futures that were not found, and so count as won

    def bound(self) -> float:
        total = self.unknown + sum(weight * choice.bound for weight, choice in self.outcomes)
        return self.keep * total / (self.unknown + sum(weight for weight, _ in self.outcomes))


class _Heat:
    """Some of a choice's lines, raced on `size` draws. Those of them that are missing are kept."""

    def __init__(self, draws: States, size: int, lines: Lines, budget: int) -> None:
        self._race = Race(draws, lines, budget, hopeful=True)
        self._size, self._found = size, len(draws)

    def keep(self) -> float:
        """The keep of the line that came out last. No later one has a higher."""
        return 1 - self._race.losses / self._size

    def next(self, above: float) -> Entry | None:
        """The next best line, if its keep is `above` so much."""
        most_losses = max(math.ceil((1 - above) * self._size) - 1, self._race.losses)
        return self._race.next(at_least=self._found - most_losses)


class _Tree:
    """What the choices of one deal share."""

    def __init__(self, plan: Plan, seed: int) -> None:
        self.plan, self.seed, self.work = plan, seed, 0
        self._choices: dict[Hashable, _Choice] = {}

    def choice(self, future: States, known: int, repeat: int, exact: bool) -> "_Choice":
        """Paths that reach the same choice share it."""
        cards = future["below"].tobytes(), future["stock"].tobytes(), unknown_cards(future)
        key = cards, known, repeat, exact
        if key not in self._choices:
            self._choices[key] = _Choice(self, future, known, repeat, exact)
        return self._choices[key]

    def verdict(self, states: States) -> int:
        budget = self.plan.budget
        return int(search(states[0], workspace(states, budget), budget, NEVER_STOP)[0])


class _Choice:
    """A position in which a line is chosen.

    Attributes:
        bound: At least its value in the tree.
        settled: Whether more work could not lower the bound.
    """

    def __init__(self, tree: _Tree, future: States, known: int, repeat: int, exact: bool) -> None:
        self.bound, self.settled = 1.0, False
        self._tree = tree
        self._future = future  # the position, with its hidden cards as they will turn out
        self._known = known  # the face-down cards that the player has peeked at
        self._repeat = repeat  # the choices before it that had the same cards unknown
        self._exact = exact  # whether it stands for all its draws, and `future` is just one of them
        self._stage = tree.plan.early if future["stock_left"][0] else tree.plan.late
        self._heats: list[_Heat] = []
        self._options: list[_Option] = []

    def tighten(self) -> None:
        """Do the next piece of work on whatever holds the bound up."""
        if not self._heats:
            self._heats = self._start()
            self.settled = not self._heats
            return
        best, heat = max(self._options, key=_Option.bound, default=None), self._best_heat()
        value = best.bound() if best else 0.0
        if heat.keep() > value:
            if entry := heat.next(above=value):
                self._options.append(self._option(entry, heat.keep()))
        elif value >= self.bound:  # Otherwise another path has done some of this work.
            waiting = [choice for _, choice in best.outcomes if not choice.settled] if best else []
            if waiting:
                max(waiting, key=lambda choice: choice.bound).tighten()
            self.settled = not waiting
        self.bound = max([self._best_heat().keep(), *map(_Option.bound, self._options)])

    def _best_heat(self) -> _Heat:
        return max(self._heats, key=_Heat.keep)

    def _start(self) -> list[_Heat]:
        """Peek, list the lines and make the draws. Where that cannot be done, the bound stays 1."""
        plan, stage, future = self._tree.plan, self._stage, self._future
        self._tree.work += stage.cost
        if stage.peek_draws and not (self._exact or self._repeat):
            draws = plan.early.peek_draws, plan.late.peek_draws
            self._known = peek(future, self._known, _stream(self._tree.seed, _PEEKS), *draws)
        ways, complete = draw_count(future, self._known), False
        if ways == 1:
            return []
        if self._known:
            lines, complete = list_lines(future, stage.long_positions, self._known)
        if not complete:
            lines, complete = list_lines(future, stage.positions)
        if not complete:
            return []
        self._exact = ways <= plan.exact_draws  # As it is after one that was.
        if self._exact:
            draws, undecided = all_draws(future, plan.budget, self._known)
            usable = len(draws) and not undecided
            return [_Heat(draws, len(draws), lines, plan.budget)] if usable else []
        budget = math.ceil(plan.budget / _QUICKER)
        draws, undecided = self._sample(_KEEPS, stage.draws, budget)
        close = self._are_close(lines)
        sizes = (stage.draws, close), (math.ceil(stage.draws / _FEWER_DRAWS), ~close)
        # Each undecided draw may have been among the first that can be won, in place of another.
        return [
            _Heat(draws[: max(size - undecided, 0)], size, lines[rows], budget)
            for size, rows in sizes
            if rows.any()
        ]

    def _are_close(self, lines: Lines) -> NDArray[np.bool_]:
        """Which lines seem good enough to need all the draws, by a pilot sample of other ones."""
        deals = (lines == DEAL).any(axis=1)
        if deals.sum() <= _FEW_LINES:
            return np.ones(len(lines), np.bool_)
        seed = self._seed(_PILOT)
        draws, _ = sample_draws(
            self._future, seed, _PILOT_DRAWS, _PILOT_PATIENCE, _PILOT_BUDGET, self._known
        )
        race, close, at_least = Race(draws, lines[deals], _PILOT_BUDGET), ~deals, 0
        rows = np.flatnonzero(deals)
        while entry := race.next(at_least):
            at_least = max(at_least, len(entry.kept) - _FAR_BEHIND + 1)
            close[rows[entry.row]] = True
        return close

    def _option(self, entry: Entry, keep: float) -> _Option:
        if self._exact:
            groups = [(len(draws), self._next(draws[:1])) for draws in entry.outcomes()]
            return _Option(keep, groups)
        shows_stock = DEAL in entry.line and not self._known >> int(self._future["stock"][0, 0]) & 1
        wanted = self._tree.plan.stock_futures if shows_stock else 1
        futures = list(itertools.islice(self._futures(entry.line), wanted))
        return _Option(keep, [(1, self._next(future)) for future in futures], wanted - len(futures))

    def _futures(self, line: Line) -> Iterator[States]:
        """The positions after `line` in those futures that it keeps: the choice's own, then spares.

        All lines meet the same ones in the same order. Nothing but a proved loss skips one.
        """
        for future in self._candidates():
            following = after(future, line)
            verdict = self._tree.verdict(following)
            if verdict == WON:
                yield following
            elif verdict != LOST:
                return

    def _candidates(self) -> Iterator[States]:
        yield self._future
        yield from self._spares[:, None]

    @functools.cached_property
    def _spares(self) -> States:
        plan = self._tree.plan
        most = plan.stock_futures if self._stage is plan.early else 1
        spares, undecided = self._sample(_FUTURES, 3 * most + 8, plan.budget)
        return spares[:0] if undecided else spares

    def _next(self, future: States) -> "_Choice":
        known = self._known & unknown_cards(future)
        same = unknown_cards(future, known) == unknown_cards(self._future, self._known)
        return self._tree.choice(future, known, self._repeat + 1 if same else 0, self._exact)

    def _sample(self, purpose: int, wanted: int, budget: int) -> tuple[States, int]:
        seed, patience = self._seed(purpose), wanted * self._tree.plan.patience
        return sample_draws(self._future, seed, wanted, patience, budget, self._known)

    def _seed(self, purpose: int) -> int:
        """Choices with the same cards unknown share their draws, but no two on one path do."""
        unknown = unknown_cards(self._future, self._known)
        return _stream(self._tree.seed, purpose, unknown, self._repeat)


def _stream(*numbers: int) -> int:
    return int.from_bytes(hashlib.blake2b(repr(numbers).encode(), digest_size=7).digest())


def deal_bound(states: States, plan: Plan, seed: int) -> float:
    """The bound from `states[0]`, under the standard gap rule; 0 if it cannot be won.

    Its mean over seeds and over the winnable layouts of the hidden cards is at least the best share
    of them that a player can win without seeing those cards.
    """
    tree = _Tree(plan, _stream(seed, sight(states[0])))
    verdict = tree.verdict(states)
    if verdict != WON:
        return float(verdict != LOST)
    root = tree.choice(states[:1].copy(), known=0, repeat=0, exact=False)
    while not root.settled and tree.work < plan.work:
        root.tighten()
    return root.bound
