"""`policy_values`: the true V, Q and advantages of an agent, by playing on in many layouts."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game, Positions
from scorpion_env._core import (
    STEP_LIMIT,
    InputError,
    check_openings,
    flag,
    game_of,
    layouts_of,
    openings_of,
    whole_number,
)

from .._agents.adapters import AgentLike, as_agent, has_memory, name_of
from .._agents.agent import TEXT, Actions, Agent, Bits, StatelessAgent
from .._agents.move_values import DRAWS
from .._jobs import Job, Result
from .games import WIDE, Match, Rows, takes_any_batch

Floats = NDArray[np.float64]
Wins = NDArray[np.bool_]

_MOST_DRAWS = 100_000
_SHARD_LAYOUTS = 4_000
_FEW_LAYOUTS = 20_000  # One of our agents plays these sooner than worker processes would help.


@dataclasses.dataclass(frozen=True, eq=False)
class PolicyValues:
    """An agent's probabilities of a win from `n` positions. They are NaN where no layout was found.

    Attributes:
        states: V, of shape `(n,)`.
        actions: Q, of shape `(n, actions)`, with NaN for illegal actions.
        advantages: Q - V, likewise.
        state_errors: The standard errors of `states`.
        action_errors: Those of `actions`.
        advantage_errors: Those of `advantages`.
    """

    states: Floats
    actions: Floats
    advantages: Floats
    state_errors: Floats
    action_errors: Floats
    advantage_errors: Floats


def policy_values(
    agent: AgentLike,
    positions: Game | Iterable[Game] | Positions,
    draws: int = DRAWS,
    seed: int = 0,
    *,
    openings: Positions | None = None,
    winnable_only: bool = True,
    env: str | None = None,
    batch: int = 1_000,
    network: Callable[..., Any] | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> PolicyValues:
    """Return the probability that `agent` wins from each position, and after each action there.

    It is conditioned on all that was seen, and on the opening being winnable. A row's values depend
    only on that and on the seed: not on its hidden cards, on other rows, or on `workers`.

    Args:
        agent: Any one agent that `evaluate` takes. One with memory needs `Game`s.
        positions: `Game`s, each of which knows its opening, or `Positions`.
        draws: The layouts of the hidden cards in which every action is played. With five hidden
            cards or fewer all are used, and a random agent plays them at least so often in all.
        seed: Fixes the layouts and the agent's random numbers.
        openings: For `Positions`, the start of each row's game.
        winnable_only: Whether only winnable games are dealt, as in the environments by default.
        env: The ID of the game, which chooses the weights of a shipped baseline.
        batch: The most games in one call of your agent's `act`.
        network: As for `evaluate`.
        workers: How many processes play; by default one for each core. With 1, this one does.
        progress: Show a progress bar on standard error if the work is long.

    Raises:
        ValueError: An argument is bad, the openings do not lead to the positions, the agent plays
            by other rules, or it chose an illegal action.
    """
    draws, seed = whole_number("draws", draws, 2, _MOST_DRAWS), whole_number("seed", seed, 0)
    batch = whole_number("batch", batch, 1)
    roots = _Roots.read(positions, openings, flag("winnable_only", winnable_only))
    rules, face_down = game_of(env)
    if rules not in (None, roots.positions.rules):
        raise InputError(f"{env} is played under {rules}, but these have {roots.positions.rules}")
    name = name_of(agent)
    agent = as_agent(agent, roots.positions.rules, seed, face_down=face_down, network=network)
    if has_memory(agent) and roots.games is None:
        raise InputError(
            f"{name} has memory, as its act takes `games`, so each game's moves must be replayed "
            "to it; pass Games that hold all their moves"
        )

    values, size = _unknown(roots.positions), max(_SHARD_LAYOUTS // max(draws, DRAWS), 1)

    def collect(index: int, shard: Result) -> None:
        for key, array in shard.items():
            values[key][index * size : (index + 1) * size] = array

    work = _Rollouts(agent, name, draws, seed, batch)
    here = takes_any_batch(agent) and len(roots) * draws <= _FEW_LAYOUTS
    with Job(workers, progress=progress) as job:
        job.each(work, roots, size, collect, label=name, unit="positions", here=here)
    return PolicyValues(**values)


@dataclasses.dataclass(frozen=True)
class _Roots:
    """The positions to value, with their openings if those must be winnable, and their numbers.

    `games` are the same, if they came as games that hold all their moves.
    """

    positions: Positions
    openings: Positions | None
    games: list[Game] | None
    numbers: range

    @classmethod
    def read(cls, given: Any, openings: Positions | None, winnable_only: bool) -> Self:
        if isinstance(given, Positions):
            positions, games = given.copy(), None
            if winnable_only and openings is None:
                raise InputError(
                    "a value depends on the opening, since only winnable games are dealt: pass "
                    "openings, or Games, which know theirs, or else winnable_only=False"
                )
        else:
            if not isinstance(given, Game | Iterable):
                raise InputError(f"positions must be Games or Positions, not {given!r:.40}")
            if openings is not None:
                raise InputError("openings is for Positions; Games know their own")
            listed = [given] if isinstance(given, Game) else list(given)
            positions, openings = Positions.from_games(listed), openings_of(listed)
            games = listed if all(game.moves == len(game.actions) for game in listed) else None
        if openings is not None:
            check_openings(positions, openings)
        return cls(positions, openings if winnable_only else None, games, range(len(positions)))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(*(part and part[rows] for part in vars(self).values()))

    def history(self, row: int) -> Iterator[Positions]:
        """Yield the position before each move that led to this row."""
        assert self.games is not None
        position = openings_of([self.games[row]])
        for action in self.games[row].actions:
            yield position
            position.play([action])


def _unknown(positions: Positions) -> dict[str, Floats]:
    """Return the fields of `PolicyValues` for these positions, all NaN."""
    shape = len(positions), positions[:0].masks().shape[1]
    names = (field.name for field in dataclasses.fields(PolicyValues))
    return {name: np.full(shape[0] if "state" in name else shape, np.nan) for name in names}


@dataclasses.dataclass(frozen=True)
class _Rollouts:
    """Values a shard of roots. A *sample* is a layout of a root with a stream of random numbers."""

    agent: Agent
    name: str
    draws: int
    seed: int
    batch: int

    def __call__(self, roots: _Roots) -> Result:
        positions, ones = roots.positions, np.ones(len(roots), np.int64)
        if self.agent.reveal_hidden:  # It has seen the one layout that there is.
            layouts, counts, complete = positions, ones, ones > 0
        else:
            layouts, counts, complete = layouts_of(
                positions, roots.openings, self.draws, self.seed, threads=1
            )
        # Where all layouts are used, only the agent's luck varies, and repeats of each measure it.
        wanted = np.maximum(-(-self.draws // np.maximum(counts, 1)), 2)
        repeats = ones if _has_no_luck(self.agent) else np.where(complete, wanted, 1)
        samples, sizes = layouts.repeat(repeats.repeat(counts)), counts * repeats
        chosen, won = self._play_every_action(roots, samples, sizes)

        values, first = _unknown(positions), 0
        for row, legal in enumerate(map(np.flatnonzero, positions.masks())):
            if games := len(legal) * sizes[row]:
                choices = np.searchsorted(legal, chosen[first : first + sizes[row]])
                wins = won[first : first + games].reshape(len(legal), -1)
                _estimate(values, row, legal, choices, wins, counts[row] if complete[row] else 1)
                first += games
            elif counts[row]:  # The game is over.
                values["states"][row], values["state_errors"][row] = positions.won[row], 0
        return values

    def _play_every_action(
        self, roots: _Roots, samples: Positions, sizes: Rows
    ) -> tuple[Actions, Wins]:
        """Play a game for each root, each of its legal actions and each of its `sizes` samples.

        Return, in that order, what the agent would have begun each game with, and whether it won.
        """
        parents, actions = roots.positions.masks().nonzero()
        # For each game: its pair of a root and an action, its root, and its row of `samples`.
        pairs = np.arange(len(actions)).repeat(sizes[parents])
        owners = parents[pairs]
        picks = (sizes.cumsum() - sizes)[owners] + np.arange(len(pairs)) - pairs.searchsorted(pairs)

        keys = roots.positions.keys(visible=not self.agent.reveal_hidden).tolist()
        streams = zip((np.random.PCG64([self.seed, key]) for key in keys), sizes, strict=True)
        bits = np.concatenate([stream.random_raw((size, STEP_LIMIT)) for stream, size in streams])

        chosen, won = np.empty(len(pairs), np.int64), np.empty(len(pairs), np.bool_)
        for offset, some in self._batches(owners, pairs):
            entropy = np.random.SeedSequence([self.seed, keys[owners[some.start]], offset])
            self.agent.reseed(int(entropy.generate_state(1)[0]))
            match = self._start(roots, owners[some], bits, picks[some])
            games = samples[picks[some]]
            chosen[some] = match.ask(games, np.arange(len(games)))
            games.play(actions[pairs[some]])
            won[some] = match.play(games, STEP_LIMIT - 1).won
        return chosen, won

    def _batches(self, owners: Rows, pairs: Rows) -> Iterator[tuple[int, slice]]:
        """Cut the games into groups and those into batches. Yield each with its place in its group.

        An agent that may be swayed by its batch plays each root apart. One that draws its own
        random numbers plays each action apart, so that a new start gives all the same numbers.
        """
        if takes_any_batch(self.agent):
            edges, width = [0, len(pairs)], 2 * WIDE
        else:
            groups = owners if isinstance(self.agent, StatelessAgent) else pairs
            edges, width = [0, *np.flatnonzero(np.diff(groups)) + 1, len(pairs)], self.batch
        for start, stop in itertools.pairwise(edges):
            for first in range(start, stop, width):
                yield first - start, slice(first, min(first + width, stop))

    def _start(self, roots: _Roots, owners: Rows, bits: Bits, picks: Rows) -> Match:
        """Start a batch of games, and show an agent with memory how they came about."""
        match = _match_for(self.agent)(
            self.agent,
            len(picks),
            lambda rows, step: bits[picks[rows], step],
            lambda row: f"a game from position {roots.numbers[owners[row]]}",
            name=self.name,
        )
        for earlier in roots.history(owners[0]) if has_memory(self.agent) else ():
            match.ask(earlier.repeat(len(picks)), np.arange(len(picks)))
        return match


def _has_no_luck(agent: Agent) -> bool:
    return isinstance(agent, StatelessAgent) and agent.any_batch and not agent.samples


def _match_for(agent: Agent) -> type[Match]:
    if isinstance(agent, StatelessAgent):
        return _SharingMatch if _has_no_luck(agent) else Match
    reseeds = getattr(agent.reseed, "__func__", None) is not Agent.reseed
    may_be_asked_again = not has_memory(agent) and agent.observation != TEXT
    return _SteadyMatch if reseeds and may_be_asked_again else Match


class _SharingMatch(Match):
    """Asks once for all the games that look the same, as many do until some cards have turned."""

    def ask(self, positions: Positions, rows: Rows) -> Actions:
        keys = positions.keys(visible=not self._agent.reveal_hidden)
        _, first, alike = np.unique(keys, return_index=True, return_inverse=True)
        return super().ask(positions[first], rows[first])[alike]


class _SteadyMatch(Match):
    """Goes on asking about games that have ended, so that no row gets another's random numbers."""

    def ask(self, positions: Positions, rows: Rows) -> Actions:
        if len(rows) == len(self._illegal):
            self._asked = positions.copy()
        self._asked[rows] = positions
        return super().ask(self._asked, np.arange(len(self._asked)))[rows]


def _estimate(
    values: Result, row: int, legal: Actions, choices: Actions, won: Wins, strata: int
) -> None:
    """Write one row's values, from the wins `(legal actions, samples)` and the agent's `choices`.

    V weighs each Q by how often the agent chose that action, which no hidden card can affect. The
    samples are `strata` equal runs, and only the spread within a run is an error.
    """
    policy, q = np.bincount(choices, minlength=len(legal)) / len(choices), won.mean(axis=1)
    v = policy @ q
    v_samples = policy @ won + (q[choices] - v)  # The second term carries the error of `policy`.

    def error(samples: NDArray[Any]) -> Floats:
        runs = samples.reshape(*samples.shape[:-1], strata, -1)
        spread = runs.var(axis=-1, ddof=min(runs.shape[-1] - 1, 1))  # A run of one has no luck.
        return np.sqrt(spread.mean(axis=-1) / len(choices))

    values["states"][row], values["state_errors"][row] = v, error(v_samples)
    values["actions"][row, legal], values["action_errors"][row, legal] = q, error(won)
    values["advantages"][row, legal] = q - v
    values["advantage_errors"][row, legal] = error(won - v_samples)
