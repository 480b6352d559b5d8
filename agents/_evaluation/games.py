"""Playing deals through the environment, as an agent or as the solver."""

import abc
import functools
import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from scorpion_env import Game, Rules, solve
from scorpion_env._game.rules import check_rules
from scorpion_env._solver.tables import SPLITS, table_size, winnable_deals
from scorpion_env._support.checks import InputError, whole_number

from .._players.adapters import adapt
from .._players.agent import Agent
from .._players.load import load_agent

AgentLike = Any
"""A name, a run folder, an agent, a function of observation and mask, or an SB3 model."""

SOLVER = "solver"
BATCH = 10
"""Games are played side by side in tens, and each ten starts the agent's random numbers anew. So
no game depends on which others are played in the same process, even by a rounding error."""

_Choose = Callable[[list[int], np.ndarray, np.ndarray], Sequence[int]]
"""From the unfinished games' places in the batch, observations and masks, to their actions."""


@dataclass(frozen=True)
class PlayedGame:
    """The actions played in one deal, all of them legal."""

    deal: int
    actions: tuple[int, ...]
    won: bool


class Player(abc.ABC):
    """Whoever is evaluated: an agent, or the solver."""

    observation = "cards"
    reveal_hidden = False

    def __init__(self, name: str, rules: Rules) -> None:
        self.name, self.rules = name, rules

    @property
    def sees_hidden(self) -> bool:
        return self.reveal_hidden

    def play(self, deals: Sequence[int]) -> list[PlayedGame]:
        """Play each deal to its end, or to the environment's limit on steps."""
        batches = (deals[start : start + BATCH] for start in range(0, len(deals), BATCH))
        return [game for batch in batches for game in self._play_batch(batch)]

    def warm_up(self) -> None:
        """Make one move, so that loading compiled code does not count as the cost of a game."""
        deals = [int(winnable_deals("train", self.rules)[-1])]
        observation, info = self._envs[0].reset(options={"deal": deals[0]})
        self._start(deals)([0], observation[None], info["action_mask"][None] != 0)
        self._envs[0].step(info["action_mask"].argmax())

    @abc.abstractmethod
    def _start(self, deals: Sequence[int]) -> _Choose:
        """Get ready to play these deals side by side."""

    @functools.cached_property
    def _envs(self) -> list[gym.Env[np.ndarray, Any]]:
        settings = asdict(self.rules)
        settings |= {"observation": self.observation, "reveal_hidden": self.reveal_hidden}
        return [gym.make("Scorpion-v0", disable_env_checker=True, **settings) for _ in range(BATCH)]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_envs"}

    def _play_batch(self, deals: Sequence[int]) -> list[PlayedGame]:
        choose = self._start(deals)
        seen = [self._envs[row].reset(options={"deal": deal}) for row, deal in enumerate(deals)]
        lines: list[list[int]] = [[] for _ in deals]
        playing = list(range(len(deals)))
        while playing:
            observations = np.array([seen[row][0] for row in playing])
            masks = np.array([seen[row][1]["action_mask"] for row in playing], np.bool_)
            for row, action in zip(
                playing.copy(), choose(playing, observations, masks), strict=True
            ):
                if action not in seen[row][1]["action_mask"].nonzero()[0]:
                    raise InputError(
                        f"{self.name} chose action {action} at move {len(lines[row]) + 1} of deal "
                        f"{deals[row]}, and the mask does not allow it"
                    )
                observation, _, terminated, truncated, info = self._envs[row].step(action)
                seen[row] = observation, info
                lines[row].append(action)
                if terminated or truncated:
                    playing.remove(row)
        return [
            PlayedGame(deal, tuple(line), bool(info["is_success"]))
            for deal, line, (_, info) in zip(deals, lines, seen, strict=True)
        ]


class AgentPlayer(Player):
    """Hands an agent observations and masks, and nothing else."""

    def __init__(self, name: str, agent: Agent, seed: int) -> None:
        super().__init__(name, agent.rules)
        self.agent, self._seed = agent, seed
        self.observation, self.reveal_hidden = agent.observation, agent.reveal_hidden

    def _start(self, deals: Sequence[int]) -> _Choose:
        stream = hashlib.sha256(f"{self._seed} {deals[0]}".encode()).digest()
        self.agent.reseed(int.from_bytes(stream[:4]))
        return lambda rows, observations, masks: self.agent.act(observations, masks).tolist()


class SolverPlayer(Player):
    """Replays the solver's winning lines. Where there is none, it plays the first legal move."""

    @property
    def sees_hidden(self) -> bool:
        return True

    def _start(self, deals: Sequence[int]) -> _Choose:
        lines = [iter(solve(Game.from_deal(deal, self.rules)).actions) for deal in deals]
        return lambda rows, observations, masks: [
            next(lines[row], int(mask.argmax())) for row, mask in zip(rows, masks, strict=True)
        ]


def as_player(source: AgentLike, rules: Rules | None = None, seed: int = 0) -> Player:
    """The player for any kind of agent, or for "solver". Without `rules`, an agent's own hold."""
    seed = whole_number("seed", seed, 0)
    if isinstance(source, str) and source == SOLVER:
        return SolverPlayer(SOLVER, check_rules(rules))
    if isinstance(source, str | os.PathLike):
        return AgentPlayer(os.fspath(source), load_agent(source, seed, rules), seed)
    agent = adapt(source, rules)
    name = getattr(source, "__name__", type(source).__name__).strip("<>")
    if rules is not None and agent.rules != check_rules(rules):
        raise InputError(f"{name} was made for {agent.rules}, not for {rules}")
    return AgentPlayer(name, agent, seed)


def first_winnable(count: object, split: str, rules: Rules) -> list[int]:
    """The first `count` deals of `split` that the shipped table proves winnable."""
    wanted = whole_number("deals", count, 1)
    deals = winnable_deals(split, rules)
    if wanted > len(deals):
        raise InputError(
            f"the {split} split has {len(deals):,} winnable deals under these rules, not {wanted:,}"
        )
    return deals[:wanted].tolist()


def winnable_share(split: str, rules: Rules) -> float:
    """The share that is proved winnable of the deals of `split` in the shipped table."""
    in_table = min(SPLITS[split].stop, table_size(rules) + 1) - SPLITS[split].start
    return len(winnable_deals(split, rules)) / in_table
