"""A random number whose mean no honest player's win rate exceeds.

The seed fixes a tree of choices, whose value is that number. The search starts every part of the
tree at 1 and only ever lowers it to what is proved, best first, so whatever is left undone or
undecided leaves the result higher.
"""

import functools
import hashlib
import itertools
import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import CARDS, DEAL, LOST, WON, States, copy_states, search, swap_hidden

from ..._agents.search.draws import (
    NEVER_STOP,
    all_draws,
    draw_count,
    sample_draws,
    sight,
    unknown_cards,
    workspace,
)
from ..._agents.search.lines import Line, Lines, after, list_lines
from ..._agents.search.race import Entry, Race
from .peeks import peek
from .plan import Plan

_PEEKS, _PILOT, _KEEPS, _FUTURES, _PAIRS = range(5)  # Each has random numbers of its own.
_FEW_LINES = 12
_LONG_POSITIONS = 500  # that lines may pass through if they are to go on past known cards
_STRIDE = 0.02  # A race stops when its keep has fallen so far, as another may then matter more.
_PILOT_DRAWS, _PILOT_PATIENCE, _PILOT_BUDGET = 24, 50_000, 500
_FAR_BEHIND = 6  # more of the pilot's draws lost than by the best line that deals the stock
_FEWER_DRAWS = 10  # times, for a line that is far behind
_QUICKER = 16  # times less budget for a keep's draw than for a future, which matters more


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

    def __init__(self, plan: Plan, seed: int, hidden: int) -> None:
        self.plan, self.seed, self.hidden, self.work = plan, seed, hidden, 0
        self._choices: dict[Hashable, _Choice] = {}
        cards = [card for card in range(CARDS) if hidden >> card & 1]
        cards.sort(key=lambda card: _stream(seed, _PAIRS, card))
        pairs = list(zip(cards[::2], cards[1::2], strict=False))
        self.partners = dict(pairs) | {second: first for first, second in pairs}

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
            if entry := heat.next(above=max(value, heat.keep() - _STRIDE)):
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
        if plan.peek_draws and stage is plan.late and not (self._exact or self._repeat):
            seed = _stream(self._tree.seed, _PEEKS)
            self._known = peek(future, self._known, seed, plan.peek_draws)
        ways, complete = draw_count(future, self._known), False
        if ways == 1:
            return []
        if self._known:
            lines, complete = list_lines(future, _LONG_POSITIONS, self._known)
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
        line = entry.line
        wanted = self._tree.plan.stock_futures if DEAL in line else 1
        futures = list(itertools.islice(self._futures(line), wanted))
        if futures and len(twin := self._twin(futures[0], line)):
            verdict = self._tree.verdict(after(twin, line))
            wanted += verdict != LOST
            futures += [twin] if verdict == WON else []
        outcomes = [(1, self._next(after(future, line))) for future in futures]
        return _Option(keep, outcomes, wanted - len(futures))

    def _futures(self, line: Line) -> Iterator[States]:
        """The futures that `line` keeps: the choice's own, then spares.

        All lines meet the same ones in the same order. Nothing but a proved loss skips one.
        """
        for future in self._candidates():
            verdict = self._tree.verdict(after(future, line))
            if verdict == WON:
                yield future
            elif verdict != LOST:
                return

    def _twin(self, future: States, line: Line) -> States:
        """`future` with the card that `line` shows swapped for its partner; empty if it has none.

        A future is its twin's twin, so their mean is as fair as either.
        """
        tree, unknown = self._tree, unknown_cards(future, self._known)
        if DEAL not in line and (tree.hidden & ~unknown).bit_count() < tree.plan.twins:
            shown = unknown & ~unknown_cards(after(future, line))
            card = shown.bit_length() - 1
            if shown.bit_count() == 1 and unknown >> tree.partners.get(card, CARDS) & 1:
                twin = copy_states(future)
                swap_hidden(twin[0], card, tree.partners[card])
                return twin
        return future[:0]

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
    tree = _Tree(plan, _stream(seed, sight(states[0])), unknown_cards(states))
    verdict = tree.verdict(states)
    if verdict != WON:
        return float(verdict != LOST)
    root = tree.choice(states[:1].copy(), known=0, repeat=0, exact=False)
    while not root.settled and tree.work < plan.work:
        root.tighten()
    return root.bound
