"""The environment's share of the time that `quickstart` takes."""

import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

from .measuring import Options, Row, need


class _Stopwatch:
    """Adds up the clock time inside the methods that it wraps, counting nested calls once."""

    def __init__(self) -> None:
        self.seconds, self._depth = 0.0, 0

    def wrap(self, owner: type, name: str) -> Any:
        method: Callable[..., Any] = getattr(owner, name)

        def timed(*arguments: Any, **keywords: Any) -> Any:
            start, self._depth = time.perf_counter(), self._depth + 1
            try:
                return method(*arguments, **keywords)
            finally:
                self._depth -= 1
                self.seconds += 0 if self._depth else time.perf_counter() - start

        return mock.patch.object(owner, name, timed)


def quickstart(options: Options) -> Iterator[Row]:
    """The first steps of `quickstart`: the time in the `VecEnv`, of the time in `learn`."""
    need("sb3_contrib", "train")
    from sb3_contrib import MaskablePPO

    from scorpion_agents import train
    from scorpion_agents.sb3 import ScorpionVecEnv

    warm = ScorpionVecEnv(1)  # Loading compiled code is a cost of starting, not of each step.
    warm.reset()
    warm.step(warm.action_masks().argmax(axis=1))
    steps, inside, learning = options.scaled(20_480), _Stopwatch(), _Stopwatch()
    with (
        tempfile.TemporaryDirectory() as folder,
        learning.wrap(MaskablePPO, "learn"),
        inside.wrap(ScorpionVecEnv, "reset"),
        inside.wrap(ScorpionVecEnv, "step"),
        inside.wrap(ScorpionVecEnv, "env_method"),
    ):
        # A full validation at the end would be most of so short a run, and flatter the share.
        overrides = {"steps": steps, "validation.deals": 1}
        train("quickstart", folder, overrides=overrides, progress=False)
    yield Row(
        f"The environment in {steps:,} steps of `quickstart`",
        f"{inside.seconds:.2f} s",
        f"all of training: {learning.seconds:.1f} s",
        inside.seconds / learning.seconds,
    )
