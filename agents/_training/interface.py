"""The interface between the trainer and an algorithm: what it is given, and what it yields."""

import contextlib
import copy
import functools
import inspect
import math
import reprlib
from collections.abc import Callable, Generator, Mapping
from numbers import Real
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from torch import nn

from scorpion_env._core import InputError

from .._networks.custom import CustomNetwork
from .._networks.modules import Network, device_of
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
        settings: The config's section `settings`, as plain values.
        seed: The config's seed.
    """

    def __init__(self, config: Config, network: Network, kept: Kept, steps: int) -> None:
        self.network: nn.Module = network.module if isinstance(network, CustomNetwork) else network
        self.device, self.seed = device_of(network), config.seed
        self.settings = copy.deepcopy(config.settings)
        self._kept, self._steps, self._closing = kept, steps, contextlib.ExitStack()
        # Our own algorithms also read the checked config, and a user's module through our adapter.
        self._config, self._network = config, network
        # A resumed run goes on with new random numbers, not with those that it began with.
        self._fresh_seed = int(np.random.SeedSequence([config.seed, steps]).generate_state(1)[0])

    @functools.cached_property
    def envs(self) -> gym.vector.VectorEnv:
        """The native batch of the config's `env`. A game that ends restarts in the same step."""
        env = self._config.env
        envs = gym.make_vec("Scorpion-v0", env.games, autoreset_mode="SameStep", **env.keywords)
        self._closing.callback(envs.close)
        return envs

    @property
    def steps(self) -> int:
        """The steps yielded so far, those before a resume included."""
        return self._steps

    @property
    def progress(self) -> float:
        """`steps` as a share of the config's."""
        return min(self._steps / self._config.steps, 1.0)

    @property
    def learning_rate(self) -> float:
        """The present point on the line from the config's first learning rate to its final one."""
        return self._between(self._config.learning_rate, self._config.final_learning_rate)

    def keep(self, name: str, thing: _Thing) -> _Thing:
        """Return `thing`, whose `state_dict` goes into each checkpoint and is loaded on resume."""
        self._kept.add(name, thing)
        return thing

    def _between(self, first: float, last: float) -> float:
        return first + (last - first) * self.progress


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
                f"the algorithm yielded {value} for {name!r}; if that metric has no value in a "
                "round, leave it out"
            )


def _number(name: str, value: Any) -> float:
    shape = getattr(value, "shape", None)  # of a tensor or an array
    if isinstance(number := value.item() if shape in ((), (1,)) else value, Real):
        return float(number)
    found = reprlib.repr(value) if shape is None else f"an array of shape {tuple(shape)}"
    raise InputError(f"the algorithm must yield one number for {name}, not {found}")
