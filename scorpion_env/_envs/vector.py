"""The Gymnasium vector environment: a batch of games that one compiled call steps."""

import copy
import functools
import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .._game.deals import HALF_BITS, Flags, Integers, dealt_states
from .._game.game import Game
from .._game.moves import STATE, States, copy_states
from .._game.observation import Observation
from .._game.rules import STEP_LIMIT
from .._positions.checks import check_actions
from .._positions.positions import Positions
from .._render import render_game
from .._support.checks import InputError, whole_number
from .._support.recycler import Recycler
from .._support.threads import run_in_chunks, thread_count
from . import resets
from .batch import Views, deal_rows, draw_rows, new_batch, show_rows, start_rows, step_rows
from .episode import action_masks, refuse, restored_episodes
from .settings import Settings, start_generator
from .single import METADATA
from .spec import HasSpec

_LEAST_ROWS_A_THREAD = 2048  # Fewer are done before a sleeping thread has paid for its waking.
_MOST_ROWS = 2**24
_NO_LIMIT = 2**63 - 1
_INFO_KEYS = Views._fields[1:]
_PRESENCE_KEYS = [f"_{key}" for key in _INFO_KEYS]


def make_vector_env(
    num_envs: int = 1, *, disable_env_checker: bool | None = None, **keywords: Any
) -> VectorEnv:
    """Make a batch for `gym.make_vec`, which passes on keywords that `gym.make` handles itself.

    A batch has no checker to disable, and `"human"` needs a wrapper.
    """
    if keywords.get("render_mode") != "human":
        return ScorpionVectorEnv(num_envs, **keywords)
    keywords["render_mode"] = "rgb_array"
    return _InWindow(ScorpionVectorEnv(num_envs, **keywords))


class _InWindow(gym.wrappers.vector.HumanRendering):
    """`HumanRendering` that forwards the batch's methods, as the user asked for no wrapper."""

    def __getattr__(self, name: str) -> Any:
        if name not in ("action_masks", "autoreset_mode", "game", "openings", "positions", "rules"):
            raise AttributeError(name)
        return getattr(self.env, name)


class ScorpionVectorEnv(HasSpec, VectorEnv):
    """A batch of games. Make it with `gym.make_vec("Scorpion-v0", num_envs)`.

    From the same seed it returns what a `SyncVectorEnv` of single environments does.

    Args:
        num_envs: The number of games, or *rows*.
        autoreset_mode: One of Gymnasium's `AutoresetMode`, or its value, such as `"SameStep"`.
        max_episode_steps: The steps after which an episode is truncated; `None` or -1 for never.
        threads: The most threads that a large batch uses; `None` is one for each core.
        **keywords: Those of the single environment.

    Example:
        >>> envs = gym.make_vec("Scorpion-v0", 1024)
        >>> observations, infos = envs.reset(seed=0)
        >>> actions = infos["action_mask"].argmax(axis=1)
        >>> observations, rewards, terminations, truncations, infos = envs.step(actions)
        >>> observations.shape
        (1024, 832)
    """

    _final_states: States  # of the rows that `"SameStep"` last restarted, for the solver's labels

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = STEP_LIMIT,
        threads: int | None = None,
        **keywords: Any,
    ) -> None:
        self._settings = settings = Settings.from_keywords(keywords)
        self.num_envs = rows = whole_number("num_envs", num_envs, 1, _MOST_ROWS)
        self.autoreset_mode = resets.check_autoreset_mode(autoreset_mode)
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        self.render_mode = settings.render_mode
        self.rules = settings.rules
        self.single_observation_space = settings.observation_space()
        self.single_action_space = settings.action_space()
        self.action_space = batch_space(self.single_action_space, rows)
        limit = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._step_limit = whole_number("max_episode_steps", limit, 1)
        self._threads = min(thread_count(threads), rows // _LEAST_ROWS_A_THREAD)
        self._recycler = Recycler(rows * settings.high.size)
        self._batch = new_batch(rows, settings)
        self._given: States | None = None  # the openings of rows that began with a position
        self._seeded_from: np.random.Generator | None = None
        self._started = False
        self._lock = threading.RLock()  # Kernels run without the GIL, and can hang on a race.

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            stored = vars(self) | copy.deepcopy({"_batch": self._batch, "_given": self._given})
        return {name: value for name, value in stored.items() if name != "_lock"}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self._started = stored["_seeded_from"] is not None  # for pickles that do not say
        for name, value in stored.items():
            setattr(self, name, value)
        self._lock = threading.RLock()
        episodes = restored_episodes(self._batch.episodes, self._settings)
        self._batch = self._batch._replace(states=self._batch.states.view(STATE), episodes=episodes)
        if "_given" not in stored:  # It is from a release that kept no openings.
            self._given = None
            deals = episodes["deal"].clip(0)
            self._batch.highs[:], self._batch.lows[:] = divmod(deals, 2**HALF_BITS)

    @functools.cached_property
    def observation_space(self) -> gym.Space:  # type: ignore[override]
        """The batch's space, made when asked for: its bounds take more memory than the games."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Start each row's next deal, or the games that `options` chooses.

        Args:
            seed: One a row; or the first row's, from which the others count up.
            options: `"deal"`, one number or one a row, `"positions"`, likewise, or `"layout"`, a
                position text; and `"reset_mask"`, an array of bool, to start only some rows.
        """
        seeds = resets.check_seeds(seed, self.num_envs)
        given = resets.check_options(options, (*resets.GAME_OPTIONS, "reset_mask"))
        chosen = resets.check_reset_mask(given.get("reset_mask", self._all_rows()), self.num_envs)
        with self._lock:
            if not chosen.all():
                self._check_started()
            drawn = given.keys().isdisjoint(resets.GAME_OPTIONS)
            if not drawn:
                self._start_given(given, chosen)
            self._seed(seeds, chosen)
            if drawn:
                self._run(draw_rows, chosen)
            self._batch.restarts[chosen] = False
            self._started = True
            views = self._new_views()
            self._run(show_rows, self._all_rows(), views)
        return self._observations(views), _infos(views, None if chosen.all() else chosen)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Take an action a row. Bad actions raise `ValueError` before any game is changed."""
        self._check_started()
        rows = self.num_envs
        checked = check_actions(actions, rows, self._settings.actions)
        terminated, truncated = np.empty(rows, np.bool_), np.empty(rows, np.bool_)
        outcomes = np.empty(rows), terminated, truncated
        with self._lock:
            if self._settings.on_illegal == "raise":
                self._refuse_illegal(checked)
            views = self._new_views()
            self._run(step_rows, self._step_limit, checked, outcomes, views)
            infos, ended = _infos(views), terminated | truncated
            if self.autoreset_mode is AutoresetMode.NEXT_STEP:
                self._batch.restarts[:] = ended
            elif self.autoreset_mode is AutoresetMode.SAME_STEP and np.count_nonzero(ended):
                infos |= self._final_infos(views, ended)
                self._run(draw_rows, ended)
                self._run(show_rows, ended, views)
        return self._observations(views), *outcomes, infos

    def action_masks(self) -> Flags:
        """Return each row's mask, as bool."""
        self._check_started()
        with self._lock:
            return action_masks(self._batch.states, self._batch.episodes, self._settings)

    def positions(self) -> Positions:
        """Return a copy of every row's position, hidden cards included."""
        self._check_started()
        with self._lock:
            return Positions._from_states(copy_states(self._batch.states), self.rules)

    def openings(self) -> Positions:
        """Return the position that each row's episode began with, hidden cards included."""
        self._check_started()
        with self._lock:
            return Positions._from_states(_known(self._openings(slice(None))), self.rules)

    def game(self, row: int) -> Game:
        """Return a copy of one row's game, hidden cards included.

        Its `moves` counts the earlier moves, which are not in its `actions` and cannot be undone.
        """
        self._check_started()
        row = whole_number("row", row, 0, self.num_envs - 1)
        with self._lock:
            game = _RowGame._from_states(copy_states(self._batch.states[row, None]), self.rules)
            game._earlier_moves = int(self._batch.episodes["moves"][row])
            game._opening = self._openings(slice(row, row + 1))
        return game

    def render(self) -> tuple[Any, ...]:
        """Return each row's table as a player sees it."""
        mode, rows = self.render_mode, range(self.num_envs)
        return tuple(mode and render_game(self.game(row), mode) for row in rows)

    def _check_started(self) -> None:
        if not self._started:
            raise ResetNeeded("there are no games yet: call reset() first, for all rows")

    def _all_rows(self) -> Flags:
        return np.ones(self.num_envs, np.bool_)

    def _run(self, work: Callable[..., None], *arguments: object) -> None:
        """Run a function of `batch` on all rows. They share nothing, so threads change nothing."""
        rows, batch, settings = self.num_envs, self._batch, self._settings
        if self._threads <= 1:
            work(0, rows, batch, settings, *arguments)
        else:
            run_in_chunks(
                lambda part, _: work(part.start, part.stop, batch, settings, *arguments),
                rows,
                math.ceil(rows / self._threads),
                self._threads,
            )

    def _openings(self, rows: slice) -> States:
        deals = np.stack([self._batch.lows[rows], self._batch.highs[rows]], axis=1)
        openings = dealt_states(deals, self.rules, self._settings.face_down)
        if self._given is not None:
            given = ~deals.any(axis=1)
            openings[given] = self._given[rows][given]
        return openings

    def _start_given(self, options: Mapping[str, Any], chosen: Flags) -> None:
        batch = self._batch
        if "deal" in options:
            deals = resets.check_deals(options["deal"], self.num_envs)
            batch.lows[chosen], batch.highs[chosen] = deals[chosen].T
            self._run(deal_rows, chosen)
        else:
            batch.states[chosen] = states = resets.given_states(options, self.rules, chosen)
            if self._given is None:
                self._given = np.zeros(self.num_envs, STATE)
            self._given[chosen], batch.lows[chosen], batch.highs[chosen] = states, 0, 0
        start_rows(batch.episodes, chosen, batch.lows, batch.highs)

    def _seed(self, seeds: list[int | None], chosen: Flags) -> None:
        """Start each row's generator as a single environment with that row's seed would."""
        generators = self._batch.episodes["generator"]
        if self._seeded_from is not self.np_random:
            generators[:] = self.np_random.bit_generator.random_raw(generators.shape)
        super().reset(seed=seeds[0])
        self._seeded_from = self.np_random
        for row in chosen.nonzero()[0].tolist():
            if seeds[row] is not None:
                generators[row] = start_generator(seeding.np_random(seeds[row])[0])

    def _refuse_illegal(self, actions: Integers) -> None:
        in_play = ~(self._batch.restarts | self._batch.episodes["terminated"])
        illegal = in_play & ~self.action_masks()[np.arange(self.num_envs), actions]
        if illegal.any():
            row = int(illegal.argmax())
            try:
                refuse(self.game(row), int(actions[row]), self._settings)
            except InputError as error:
                raise InputError(f"row {row}: {error}") from None

    def _new_views(self) -> Views:
        rows, settings = self.num_envs, self._settings
        high = settings.high
        large = high.dtype == np.float32
        flat = self._recycler.take() if large else np.empty((rows, high.size), high.dtype)
        return Views(
            observation=flat.reshape(rows, -1),
            action_mask=np.empty((rows, settings.actions), np.int8),
            is_success=np.empty(rows, np.bool_),
            illegal_action=np.empty(rows, np.bool_),
            moves=np.empty(rows, np.int64),
            deal=np.empty(rows, np.int64),
            slot_actions=np.empty((rows, settings.slots), np.int16),
        )

    def _observations(self, views: Views) -> Observation:
        return views.observation.reshape(self.num_envs, *self._settings.high.shape)

    def _final_infos(self, views: Views, ended: Flags) -> dict[str, Any]:
        """Return `final_obs` and `final_info` of the ended rows, copied before those restart."""
        rows, final = ended.nonzero()[0], np.full(self.num_envs, None, object)
        self._final_states = self._batch.states.take(rows)
        final[rows] = np.fromiter(self._observations(views)[rows], object, len(rows))
        return {
            "final_obs": final,
            "_final_obs": ended.copy(),
            "final_info": _infos(views, ended),
            "_final_info": ended.copy(),
        }


def _infos(views: Views, only: Flags | None = None) -> dict[str, Any]:
    """Return Gymnasium's `infos`: `_name` says which rows have `name`, and the rest are zero."""
    shown = views[1:] if views.slot_actions.size else views[1:-1]
    entries = shown if only is None else [_zero_but(only.nonzero()[0], values) for values in shown]
    present = np.empty((len(entries), len(views.deal)), np.bool_)
    present[:] = True if only is None else only
    infos = dict(zip(_INFO_KEYS, entries, strict=False))
    infos.update(zip(_PRESENCE_KEYS, present, strict=False))
    return infos


def _zero_but(rows: Integers, values: np.ndarray) -> np.ndarray:
    kept = np.zeros(values.shape, values.dtype)
    kept[rows] = values[rows]
    return kept


def _known(openings: States) -> States:
    """Return `openings`, unless one is an empty table, which stands for one that was not kept."""
    if not openings["heads"].all():
        raise InputError(
            "this game was pickled by a release that did not keep its opening; "
            "that of the next episode will be known"
        )
    return openings


class _RowGame(Game):
    """A game taken from a batch, which counts its moves and does not keep them."""

    _earlier_moves = 0
    _opening = np.zeros(1, STATE)  # Older pickles have none.

    @property
    def moves(self) -> int:
        return self._earlier_moves + super().moves

    def opening(self) -> Game:
        return Game._from_states(copy_states(_known(self._opening)).view(STATE), self._rules)

    def copy(self) -> Self:
        game = super().copy()
        game._earlier_moves, game._opening = self._earlier_moves, self._opening
        return game

    __copy__ = copy
