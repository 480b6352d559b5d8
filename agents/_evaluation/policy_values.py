"""`policy_values`: the true V, Q and advantages of an agent, by playing on in many layouts."""

import dataclasses
import functools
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
from .._agents.agent import TEXT, Actions, Agent, StatelessAgent
from .._agents.move_values import DRAWS
from .._jobs import Job, Result
from .games import WIDE, Match, Rows, takes_any_batch

Floats = NDArray[np.float64]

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
            cards or fewer all are used, and repeated to make at least so many games.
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

    work = functools.partial(_value_shard, agent, name, draws, seed, batch)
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


def _value_shard(
    agent: Agent, name: str, draws: int, seed: int, batch: int, roots: _Roots
) -> Result:
    positions = roots.positions
    if agent.reveal_hidden:  # It has seen the one layout that there is.
        layouts, counts, complete = positions, np.ones(len(roots), int), np.ones(len(roots), bool)
    else:
        layouts, counts, complete = layouts_of(positions, roots.openings, draws, seed, threads=1)
    # Where all layouts are used, only the agent's luck varies, and repeats of each measure it.
    repeats = np.where(complete, np.maximum(-(-draws // np.maximum(counts, 1)), 2), 1)
    samples, sizes = layouts.repeat(repeats.repeat(counts)), counts * repeats
    chosen, won = _play_every_action(agent, name, seed, batch, roots, samples, sizes)

    values, masks = _unknown(positions), positions.masks()
    ends = (sizes * masks.sum(axis=1)).cumsum()
    for row, (first, wins) in enumerate(zip(*(np.split(a, ends[:-1]) for a in (chosen, won)))):
        legal, strata = np.flatnonzero(masks[row]), counts[row] if complete[row] else 1
        if len(wins):
            choices = np.searchsorted(legal, first[: sizes[row]])
            _estimate(values, row, legal, choices, wins.reshape(len(legal), -1), strata)
        elif counts[row]:  # The game is over.
            values["states"][row], values["state_errors"][row] = positions.won[row], 0
    return values


def _play_every_action(
    agent: Agent,
    name: str,
    seed: int,
    batch: int,
    roots: _Roots,
    samples: Positions,
    sizes: NDArray[np.int64],
) -> tuple[Actions, NDArray[np.bool_]]:
    """Play a game for each root, each of its legal actions and each of its samples, in that order.

    Return the action that the agent would have begun each with, and whether it was won. All actions
    meet the same random numbers in a sample.
    """
    parents, actions = roots.positions.masks().nonzero()
    pairs = np.arange(len(actions)).repeat(sizes[parents])
    owners, places = parents[pairs], np.arange(len(pairs)) - np.searchsorted(pairs, pairs)
    in_samples = (sizes.cumsum() - sizes)[owners] + places
    keys = roots.positions.keys(visible=not agent.reveal_hidden).tolist()
    streams = [np.random.PCG64([seed, key]) for key in keys]
    stateless = isinstance(agent, StatelessAgent)
    bits = np.concatenate(
        [
            each.random_raw((n, STEP_LIMIT * stateless))
            for each, n in zip(streams, sizes, strict=True)
        ]
    )
    # Other agents than ours are reseeded for each root, and if they draw numbers for each action.
    groups = owners if stateless else pairs
    edges, width = [0, *np.flatnonzero(np.diff(groups)) + 1, len(pairs)], batch
    if takes_any_batch(agent):
        edges, width = [0, len(pairs)], 2 * WIDE
    chosen, won = np.empty(len(pairs), np.int64), np.empty(len(pairs), np.bool_)
    for start, stop in itertools.pairwise(edges):
        for first in range(start, stop, width):
            some = slice(first, min(first + width, stop))
            owner, picked, everyone = owners[first], in_samples[some], np.arange(some.stop - first)
            entropy = np.random.SeedSequence([seed, keys[owner], first - start])
            agent.reseed(int(entropy.generate_state(1)[0]))
            match = (_SteadyMatch if _draws_its_own(agent) else Match)(
                agent,
                len(picked),
                lambda rows, step, picked=picked: bits[picked[rows], step],
                lambda row, of=owners[some]: f"a game from position {roots.numbers[of[row]]}",
                name=name,
            )
            for earlier in roots.history(owner) if has_memory(agent) else ():
                match.ask(earlier.repeat(len(picked)), everyone)
            games = samples[picked]
            chosen[some] = match.ask(games, everyone)
            games.play(actions[pairs[some]])
            won[some] = match.play(games, STEP_LIMIT - 1).won
    return chosen, won


def _draws_its_own(agent: Agent) -> bool:
    """Return whether it has a `reseed`, and may be asked about a position twice at little cost."""
    reseeds = getattr(agent.reseed, "__func__", None) is not Agent.reseed
    return reseeds and not (
        isinstance(agent, StatelessAgent) or has_memory(agent) or agent.observation == TEXT
    )


class _SteadyMatch(Match):
    """Goes on asking about games that have ended, so that no row gets another's random numbers."""

    def ask(self, positions: Positions, rows: Rows) -> Actions:
        if len(rows) == len(self._illegal):
            self._asked = positions.copy()
        self._asked[rows] = positions
        return super().ask(self._asked, np.arange(len(self._asked)))[rows]


def _estimate(
    values: Result, row: int, legal: Actions, choices: Actions, won: NDArray[np.bool_], strata: int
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
        return np.sqrt(runs.var(axis=-1, ddof=1).mean(axis=-1) / len(choices))

    values["states"][row], values["state_errors"][row] = v, error(v_samples)
    values["actions"][row, legal], values["action_errors"][row, legal] = q, error(won)
    values["advantages"][row, legal] = q - v
    values["advantage_errors"][row, legal] = error(won - v_samples)
