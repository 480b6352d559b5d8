"""Compute a random number whose mean no player's win rate exceeds without seeing hidden cards.

The seed fixes a tree of choices, whose value is that number. The search starts every part of the
tree at 1 and only ever lowers it to what is proved, best first, so whatever is left undone or
undecided leaves the result higher. A *scenario* is a winnable determinization that decides which
cards are turned, and a line's *survival rate* is the share of samples that it keeps winnable.
"""

import functools
import itertools
import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..._game.cards import CARDS, DEAL
from ..._game.determinization import swap_hidden
from ..._game.moves import States, copy_states
from ..._positions.positions import Positions
from ..._solver.batch import QUICK_NODES, search
from ..._solver.verdicts import LOST, WON
from .. import sampling
from ..lines import Line, Lines, after, list_lines
from ..race import Entry, Race, outcomes
from ..sampling import NEVER_STOP, Generator
from .peeks import peek

_PEEKS, _PILOT, _RATES, _SCENARIOS, _PAIRS = range(5)  # Each has random numbers of its own.
_FEW_LINES = 12
_LONG_POSITIONS = 500  # that lines may pass through if they are to go on past known cards
_STRIDE = 0.02  # A race pauses when its rate has fallen so far, as another may then matter more.
_PILOT_SAMPLES, _PILOT_PATIENCE, _PILOT_BUDGET = 24, 50_000, 500
_FAR_BEHIND = 6  # more of the pilot's samples lost than by the best line that deals the stock
_FEWER_SAMPLES = 10  # times, for a line that is far behind
_QUICKER = 16  # times less budget for a sample than for a scenario, which matters more


class Stage(NamedTuple):
    """The settings for choices on one side of the stock's deal."""

    samples: int  # for a line's survival rate
    positions: int  # a limit: that lines to the next turned card may pass through
    cost: int  # of a choice, out of `BoundSettings.work`


@dataclass(frozen=True)
class BoundSettings:
    """Any settings give a bound. Lowering a limit can only raise the result."""

    early: Stage  # while the stock is left
    late: Stage
    paired_cards: int  # a scenario has an antithetic one until so many cards have been seen
    stock_scenarios: int  # after a line that deals the stock; any other has one
    peek_samples: int  # that a late line must keep to seem safe; with 0 there are no peeks
    most_enumerated: int  # where there are no more determinizations than this, all are used
    work: int  # a limit, for all the choices of a deal
    budget: int = QUICK_NODES  # a limit: solver positions for one determinization
    patience: int = 2_000  # a limit: solver positions for each sample that is wanted

    @classmethod
    def of(cls, effort: float) -> Self:
        """Return settings whose time grows with `effort`, roughly in proportion."""

        def scaled(usual: int) -> int:
            return math.ceil(usual * effort**0.4)

        return cls(
            early=Stage(scaled(400), 20_000, cost=10),
            late=Stage(scaled(40), 1_000, cost=1),
            paired_cards=max(round(4 + math.log(effort)), 0),
            stock_scenarios=scaled(24),
            peek_samples=scaled(32),
            most_enumerated=6,
            work=scaled(4_000),
        )


class _Option(NamedTuple):
    """A line: its survival rate, and the choices that may come next, each with its weight."""

    rate: float
    outcomes: list[tuple[int, "_Choice"]]
    weight: int  # in all; what `outcomes` lack is of scenarios not found, which count as won

    def bound(self) -> float:
        lost = sum([weight * (1 - choice.bound) for weight, choice in self.outcomes])
        return self.rate * (1 - lost / self.weight)


class _Group:
    """Some of a choice's lines, raced on `size` samples. Samples that are missing count as kept."""

    def __init__(self, samples: States, size: int, lines: Lines, budget: int) -> None:
        self.race, self._size = Race(samples, lines, budget, optimistic=True), size

    def rate(self) -> float:
        """Return the survival rate of the line that came out last. No later one has a higher."""
        return 1 - self.race.losses / self._size

    def next(self, above: float) -> Entry | None:
        """Return the next best line, if its survival rate is `above` so much."""
        most_losses = max(math.ceil((1 - above) * self._size) - 1, self.race.losses)
        return self.race.next(at_least=len(self.race.samples) - most_losses)


class _Tree:
    """What the choices of one deal share."""

    def __init__(self, settings: BoundSettings, seed: int, root: States) -> None:
        self.settings, self.hidden, self.work = settings, sampling.unknown_cards(root), 0
        self._seeds = *sampling.visible_keys(root[:1]), seed
        self._choices: dict[Hashable, _Choice] = {}
        cards = [card for card in range(CARDS) if self.hidden >> card & 1]
        np.random.default_rng(self.generator(_PAIRS)).shuffle(cards)
        pairs = list(zip(cards[::2], cards[1::2], strict=False))
        self.partners = dict(pairs) | {second: first for first, second in pairs}

    def generator(self, *numbers: int) -> Generator:
        return sampling.seeded_generator(*self._seeds, *numbers)

    def choice(self, scenario: States, known: int, repeat: int, exact: bool) -> "_Choice":
        """Return the choice in this position. Paths that reach the same one share it."""
        cards = (
            scenario["below"].tobytes(),
            scenario["stock"].tobytes(),
            sampling.unknown_cards(scenario),
        )
        key = cards, known, repeat, exact
        if key not in self._choices:
            self._choices[key] = _Choice(self, scenario, known, repeat, exact)
        return self._choices[key]

    def verdict(self, states: States) -> int:
        budget = self.settings.budget
        return int(search(states[0], sampling.workspace(states, budget), budget, NEVER_STOP)[0])


class _Choice:
    """A position in which a line is chosen.

    Attributes:
        bound: At least its value in the tree.
        settled: Whether more work could not lower the bound.
    """

    def __init__(self, tree: _Tree, scenario: States, known: int, repeat: int, exact: bool) -> None:
        self.bound, self.settled = 1.0, False
        self._tree = tree
        self._scenario = scenario  # the position, with its hidden cards as they will turn out
        self._known = known  # the face-down cards that the player has peeked at
        self._repeat = repeat  # the choices before it that had the same cards unknown
        self._exact = exact  # whether it stands for all its determinizations, and not for one
        self._stage = tree.settings.early if scenario["stock_left"][0] else tree.settings.late
        self._groups: list[_Group] = []
        self._options: list[_Option] = []

    def tighten(self) -> None:
        """Do the next piece of work on whatever holds the bound up."""
        if not self._groups:
            self._groups = self._start()
            self.settled = not self._groups
            return
        bounds, group = [option.bound() for option in self._options], self._best_group()
        value = max(bounds, default=0.0)
        if group.rate() > value:
            if entry := group.next(above=max(value, group.rate() - _STRIDE)):
                self._options.append(self._option(group, entry))
                bounds.append(self._options[-1].bound())
        elif value >= self.bound:  # Otherwise another path has done some of this work.
            best = bounds.index(value) if bounds else None
            following = [] if best is None else self._options[best].outcomes
            waiting = [choice for _, choice in following if not choice.settled]
            if best is not None and waiting:
                max(waiting, key=lambda choice: choice.bound).tighten()
                bounds[best] = self._options[best].bound()
            self.settled = not waiting
        self.bound = max([self._best_group().rate(), *bounds])

    def _best_group(self) -> _Group:
        return max(self._groups, key=_Group.rate)

    def _start(self) -> list[_Group]:
        """Peek, list the lines and sample. Where that cannot be done, the bound stays 1."""
        settings, stage, scenario = self._tree.settings, self._stage, self._scenario
        self._tree.work += stage.cost
        if settings.peek_samples and stage is settings.late and not (self._exact or self._repeat):
            (seed,) = self._tree.generator(_PEEKS)
            self._known = peek(scenario, self._known, seed, settings.peek_samples)
        ways, complete = sampling.determinization_count(scenario, self._known), False
        if ways == 1:
            return []
        if self._known:
            lines, complete = list_lines(scenario, _LONG_POSITIONS, self._known)
        if not complete:
            lines, complete = list_lines(scenario, stage.positions)
        if not complete:
            return []
        self._exact = ways <= settings.most_enumerated  # As it is after one that was.
        if self._exact:
            samples, undecided = sampling.all_winnable(scenario, settings.budget, self._known)
            usable = len(samples) and not undecided
            return [_Group(samples, len(samples), lines, settings.budget)] if usable else []
        budget = math.ceil(settings.budget / _QUICKER)
        samples, undecided = self._sample(_RATES, stage.samples, budget)
        close = self._are_close(lines)
        sizes = (stage.samples, close), (math.ceil(stage.samples / _FEWER_SAMPLES), ~close)
        # Each undecided sample may have been among the first that can be won, in place of another.
        return [
            _Group(samples[: max(size - undecided, 0)], size, lines[rows], budget)
            for size, rows in sizes
            if rows.any()
        ]

    def _are_close(self, lines: Lines) -> NDArray[np.bool_]:
        """Return which lines seem good enough to need all the samples, by a pilot on other ones."""
        deals = (lines == DEAL).any(axis=1)
        if deals.sum() <= _FEW_LINES:
            return np.ones(len(lines), np.bool_)
        generator = self._generator(_PILOT)
        samples, _ = sampling.sample_winnable(
            self._scenario, generator, _PILOT_SAMPLES, _PILOT_PATIENCE, _PILOT_BUDGET, self._known
        )
        race, close, at_least = Race(samples, lines[deals], _PILOT_BUDGET), ~deals, 0
        rows = np.flatnonzero(deals)
        while entry := race.next(at_least):
            at_least = max(at_least, int(entry.kept.sum()) - _FAR_BEHIND + 1)
            close[rows[entry.row]] = True
        return close

    def _option(self, group: _Group, entry: Entry) -> _Option:
        line = entry.line
        if self._exact:
            kept = group.race.samples.compress(entry.kept)
            following = [(len(alike), self._next(alike[:1])) for alike in outcomes(kept, line)]
            return _Option(group.rate(), following, len(kept))
        return _Option(group.rate(), *self._sampled_outcomes(line))

    def _sampled_outcomes(self, line: Line) -> tuple[list[tuple[int, "_Choice"]], int]:
        """Return the choices after `line` in its scenarios, and how many scenarios were wanted."""
        wanted = self._tree.settings.stock_scenarios if DEAL in line else 1
        scenarios = list(itertools.islice(self._scenarios(line), wanted))
        if scenarios and len(opposite := self._antithetic(scenarios[0], line)):
            verdict = self._tree.verdict(after(opposite, line))
            wanted += verdict != LOST
            scenarios += [opposite] if verdict == WON else []
        return [(1, self._next(after(scenario, line))) for scenario in scenarios], wanted

    def _scenarios(self, line: Line) -> Iterator[States]:
        """Yield the scenarios that `line` keeps: the choice's own, then spares.

        All lines meet the same ones in the same order. Nothing but a proved loss skips one.
        """
        for scenario in self._candidates():
            verdict = self._tree.verdict(after(scenario, line))
            if verdict == WON:
                yield scenario
            elif verdict != LOST:
                return

    def _antithetic(self, scenario: States, line: Line) -> States:
        """Return `scenario` with the card that `line` shows swapped for its partner, or no state.

        Swapping again gives the scenario back, so the mean of the two is as fair as either.
        """
        tree, unknown = self._tree, sampling.unknown_cards(scenario, self._known)
        if DEAL not in line and (tree.hidden & ~unknown).bit_count() < tree.settings.paired_cards:
            shown = unknown & ~sampling.unknown_cards(after(scenario, line))
            card = shown.bit_length() - 1
            if shown.bit_count() == 1 and unknown >> tree.partners.get(card, CARDS) & 1:
                opposite = copy_states(scenario)
                swap_hidden(opposite[0], card, tree.partners[card])
                return opposite
        return scenario[:0]

    def _candidates(self) -> Iterator[States]:
        yield self._scenario
        yield from self._spares[:, None]

    @functools.cached_property
    def _spares(self) -> States:
        settings = self._tree.settings
        most = settings.stock_scenarios if self._stage is settings.early else 1
        spares, undecided = self._sample(_SCENARIOS, 3 * most + 8, settings.budget)
        return spares[:0] if undecided else spares

    def _next(self, scenario: States) -> "_Choice":
        known = self._known & sampling.unknown_cards(scenario)
        same = sampling.unknown_cards(scenario, known) == sampling.unknown_cards(
            self._scenario, self._known
        )
        return self._tree.choice(scenario, known, self._repeat + 1 if same else 0, self._exact)

    def _sample(self, purpose: int, wanted: int, budget: int) -> tuple[States, int]:
        generator, patience = self._generator(purpose), wanted * self._tree.settings.patience
        return sampling.sample_winnable(
            self._scenario, generator, wanted, patience, budget, self._known
        )

    def _generator(self, purpose: int) -> Generator:
        """Choices with the same cards unknown share their samples, but no two on one path do."""
        unknown = sampling.unknown_cards(self._scenario, self._known)
        return self._tree.generator(purpose, self._repeat, unknown)


def deal_bound(position: Positions, settings: BoundSettings, seed: int) -> float:
    """Return the bound from its first row, where only Kings fill gaps; 0 if it cannot be won.

    Its mean over seeds and over the winnable determinizations is at least the best share of them
    that a player can win without seeing the hidden cards.
    """
    states = position._states
    tree = _Tree(settings, seed, states)
    verdict = tree.verdict(states)
    if verdict != WON:
        return float(verdict != LOST)
    root = tree.choice(states[:1].copy(), known=0, repeat=0, exact=False)
    while not root.settled and tree.work < settings.work:
        root.tighten()
    return root.bound


def deal_bounds(positions: Positions, effort: float, seed: int) -> list[float]:
    """Return `deal_bound` for each row."""
    settings = BoundSettings.of(effort)
    return [deal_bound(positions[[row]], settings, seed) for row in range(len(positions))]
