"""A batch of games in which the solver labels every legal move."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions
from scorpion_env._core import OBSERVATIONS, SPLITS, STEP_LIMIT, core_count

from ..config import Config

Flags = NDArray[np.bool_]

_DEAL_NODES = 2**14  # the solver's budget for proving a new deal winnable
_TRIES_A_DRAW = 6


class LabelledGames:
    """Games that restart as soon as they are won, or can no longer be won.

    Attributes:
        positions: The games as they stand.
        masks: The actions on offer, `(games, actions)`: one gap stands for those that are alike.
        keeps: Which of those keep the game winnable, given its real hidden cards.
        labels: The same, as a mean over `coach.draws` winnable determinizations.
    """

    def __init__(self, config: Config, seed: int) -> None:
        self._env, self._max_nodes = config.env, config.coach.max_nodes
        self._outputs = config.architecture.actions
        self._threads = core_count()  # Counting them at each call would cost 5% of the time.
        self._draws = 1 if config.env.reveal_hidden else config.coach.draws
        self._listed = np.array(config.env.keywords.get("deals", []))
        self._random = np.random.default_rng(seed)
        self._moves = np.zeros(config.env.games, np.int64)
        self._next_deals = self._draw_deals()
        self.positions = self._new_games(config.env.games)
        self._label()

    def observe(self) -> np.ndarray:
        """Return the observation of each game."""
        return self.positions.observe(self._env.observation, self._env.reveal_hidden)

    def step(self, actions: NDArray[np.int64]) -> Flags:
        """Take an action in each game. Returns `(3, games)`: still winnable, won, and ended."""
        chosen = np.arange(len(actions)), actions
        kept = self.keeps[chosen]
        self.positions.play(np.where(kept, self._offered[chosen], -1))
        self._moves += 1
        won, ended = self.positions.won, ~kept | self.positions.over | (self._moves == STEP_LIMIT)
        self.positions[ended], self._moves[ended] = self._new_games(ended.sum()), 0
        self._label()
        return np.stack([kept, won, ended])

    def _new_games(self, count: int) -> Positions:
        while len(self._next_deals) < count:
            self._next_deals = Positions.concatenate([self._next_deals, self._draw_deals()])
        games, self._next_deals = self._next_deals[:count], self._next_deals[count:]
        return games

    def _draw_deals(self) -> Positions:
        env, train = self._env, SPLITS["train"]
        if len(self._listed):
            numbers = self._random.choice(self._listed, env.games)
            return Positions.from_deals(numbers, env.rules, env.face_down)
        numbers = self._random.integers(train.start, train.stop, env.games)
        deals = Positions.from_deals(numbers, env.rules, env.face_down)
        return deals[deals.solve(_DEAL_NODES) == 1] if env.winnable_only else deals

    def _label(self) -> None:
        self._offered = self._offered_actions()
        self.masks = self._offered >= 0
        self.keeps = self._keeps(self.positions, self._offered) if self._max_nodes else self.masks
        self.labels = self.keeps.astype(np.float32)
        if self._max_nodes and self._draws > 1:
            rows, others = self._winnable_determinizations()
            samples, actions = _indices(self._keeps(others, self._offered[rows]))
            np.add.at(self.labels, (rows[samples], actions), np.float32(1))
            self.labels /= 1 + np.bincount(rows, minlength=len(self.labels))[:, None]

    def _offered_actions(self) -> NDArray[np.int16]:
        """Return the ordinary action that each output plays, or -1 if it is not on offer."""
        if OBSERVATIONS[self._env.observation].has_slots:
            return self.positions.slot_actions(self._env.reveal_hidden)
        listed = self.positions.slot_actions()
        offered = np.full((len(listed), self._outputs + 1), -1, np.int16)
        np.put_along_axis(offered, listed, listed, axis=1)  # Empty slots go to the spare column.
        return offered[:, :-1]

    def _keeps(self, positions: Positions, offered: NDArray[np.int16]) -> Flags:
        """Mark the actions on offer, but for those after which the solver proves the game lost."""
        rows, actions = _indices(offered >= 0)
        following, keeps = positions[rows], np.zeros(offered.shape, np.bool_)
        following.play(offered[rows, actions])
        keeps[rows, actions] = following.solve(self._max_nodes, threads=self._threads) != 0
        return keeps

    def _winnable_determinizations(self) -> tuple[NDArray[np.int64], Positions]:
        """Sample up to `draws - 1` for each game that has hidden cards and a choice of moves."""
        has_hidden = self.positions.keys() != self.positions.keys(visible=True)
        uncertain = has_hidden & (self.masks.sum(axis=1) > 1)
        missing = uncertain * (self._draws - 1)
        tries_left = uncertain * _TRIES_A_DRAW * self._draws
        found_rows, found = [np.zeros(0, np.int64)], [self.positions[:0]]
        while (tries := np.minimum(missing, tries_left)).any():
            rows = np.arange(len(tries)).repeat(tries)
            samples = self.positions[rows].redraw(self._random)
            winnable = samples.solve(self._max_nodes, threads=self._threads) == 1
            found_rows.append(rows[winnable])
            found.append(samples[winnable])
            missing -= np.bincount(rows[winnable], minlength=len(tries))
            tries_left -= tries
        return np.concatenate(found_rows), Positions.concatenate(found)


def _indices(masks: Flags) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return `masks.nonzero()`, several times as fast."""
    return np.divmod(np.flatnonzero(masks), masks.shape[1])
