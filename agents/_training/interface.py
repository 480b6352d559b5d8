"""The interface between the trainer and an algorithm: what it is given, and what it yields."""

import copy
import dataclasses
import functools
import inspect
import math
import reprlib
from collections.abc import Callable, Generator, Mapping
from numbers import Real
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike
from torch import nn

from scorpion_env._core import InputError
from scorpion_env.envs import ScorpionVectorEnv

from .._networks.modules import device_of
from .config import Config
from .kept import Kept

Metrics = dict[str, float]
Rounds = Generator[tuple[int, Metrics], None, None]
Algorithm = Callable[["Run"], Rounds]
_Thing = TypeVar("_Thing")

USAGE = "a function that takes `run` and, after each round, does `yield steps_played, metrics`"
_TRAINERS_COLUMNS = ("steps", "seconds", "seeds", "validation_win_rate")


class Run:
    """What an algorithm is given.

    Attributes:
        network: The torch module to train. It maps float32 observations to logits and values.
        device: The device that the network is on.
        config: The checked config, as in `run.config.ppo.gamma`.
        settings: The config's section `settings`, as plain values.
        seed: The config's seed.
    """

    def __init__(
        self, config: Config, network: nn.Module, kept: Kept, steps: Callable[[], int]
    ) -> None:
        self.network, self.device, self.config = network, device_of(network), config
        self.seed, self.settings = config.seed, copy.deepcopy(config.settings)
        self._kept, self._steps = kept, steps

    @functools.cached_property
    def envs(self) -> Any:
        """The native batch of the config's `env`, seeded. A game that ends restarts at once."""
        env = self.config.env
        spec = dataclasses.replace(gym.spec("Scorpion-v0"), vector_entry_point=CountedGames)
        envs = gym.make_vec(spec, env.games, autoreset_mode="SameStep", **env.keywords)
        envs.np_random = np.random.default_rng([self.seed, self.steps, 1])
        return envs

    @property
    def steps(self) -> int:
        """The steps yielded so far, those before a resume included."""
        return self._steps()

    @property
    def progress(self) -> float:
        """`steps` as a share of the config's."""
        return min(self.steps / self.config.steps, 1.0)

    @property
    def learning_rate(self) -> float:
        """The present point on the line from the config's first learning rate to its final one."""
        first, last = self.config.learning_rate, self.config.final_learning_rate
        return first + (last - first) * self.progress

    def keep(self, name: str, thing: _Thing) -> _Thing:
        """Return `thing`, whose `state_dict` goes into each checkpoint and is loaded on resume."""
        self._kept.add(name, thing)
        return thing


class CountedGames(ScorpionVectorEnv):
    """A batch that counts the games that end in it, for the trainer to log."""

    _games = _wins = _moves = 0

    def step(self, actions: ArrayLike) -> Any:
        *outcomes, infos = super().step(actions)
        if final := infos.get("final_info"):
            self._games += int(infos["_final_info"].sum())
            self._wins += int(final["is_success"].sum())
            self._moves += int(final["moves"].sum())
        return *outcomes, infos

    def take_metrics(self) -> Metrics:
        """Return the metrics of the games that have ended since the last call, if any have."""
        games, wins, moves = self._games, self._wins, self._moves
        self._games = self._wins = self._moves = 0
        return {"win_rate": wins / games, "game_length": moves / games} if games else {}


def check_algorithm(algorithm: Any) -> None:
    """Raise `ValueError` unless `algorithm` can be called with a run."""
    if not callable(algorithm):
        raise InputError(f"algorithm must be {USAGE}, not a {type(algorithm).__name__}")
    try:
        inspect.signature(algorithm).bind(None)
    except TypeError as error:
        raise InputError(f"algorithm must be {USAGE}: {error}") from None


def read_round(result: object) -> tuple[int, Metrics]:
    """Check the form of what an algorithm yielded, and return it as plain numbers."""
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
        raise InputError(
            "the algorithm must yield the steps that it played and a dictionary of metrics, as in "
            f"`yield 4096, {{'loss': loss}}`, not {reprlib.repr(result)}"
        )
    steps = _number("the steps", result[0])
    if not (steps >= 1 and steps.is_integer()):
        raise InputError(
            f"the algorithm yielded {steps:g} steps; each round must play a whole number of them, "
            "and at least one"
        )
    for name in result[1]:
        if not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise InputError(f"the name of a metric must be a line of text, not {name!r}")
        if name in _TRAINERS_COLUMNS:
            raise InputError(f"the trainer logs {name!r} itself; give that metric another name")
    return int(steps), {name: _number(repr(name), value) for name, value in result[1].items()}


def check_finite(metrics: Metrics) -> None:
    for name, value in metrics.items():
        if not math.isfinite(value):
            raise InputError(
                f"the algorithm yielded {value} for {name!r}: training has diverged, or that "
                "metric has no value in this round and should be left out"
            )


def _number(name: str, value: Any) -> float:
    shape = getattr(value, "shape", None)  # of a tensor or an array
    if isinstance(number := value.item() if shape in ((), (1,)) else value, Real):
        return float(number)
    found = reprlib.repr(value) if shape is None else f"an array of shape {tuple(shape)}"
    raise InputError(f"the algorithm must yield one number for {name}, not {found}")
