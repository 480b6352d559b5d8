"""The environment's share of the time that training takes, and the time to learn."""

import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import numpy as np

from .measuring import Options, Row, need, use_cores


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


def learning(options: Options) -> Iterator[Row]:
    """The training time until `moves` and `quickstart` win more validation deals than `greedy`."""
    need("sb3_contrib", "train")
    use_cores(1)
    from scorpion_agents import evaluate

    steps, deals = options.scaled(100_000), options.scaled(1_000)
    results = evaluate("greedy", deals=deals, split="validation", workers=1, progress=False)
    (seconds, text), (others_seconds, others_text) = (
        _time_to_pass(config, results["greedy"].win_rate, steps, deals)
        for config in ("moves", "quickstart")
    )
    other = f"`quickstart`: {others_text}"
    yield Row("Training `moves` until it passes `greedy`", text, other, seconds / others_seconds)


def _time_to_pass(config: str, win_rate: float, steps: int, deals: int) -> tuple[float, str]:
    """Return the seconds to the first better validation, less those spent on validating."""
    from scorpion_agents import read_curves, train

    overrides = {"steps": steps, "validation.every": 8_192, "validation.deals": deals}
    with tempfile.TemporaryDirectory() as folder:
        train(config, folder, overrides=overrides, progress=False)
        curves = read_curves(folder)
    rates = curves["validation_win_rate"]
    if not (rates > win_rate).any():
        return np.nan, f"not in {steps:,} steps"
    passed_at = int(curves["steps"][np.argmax(rates > win_rate)])
    seconds_a_step = np.diff(curves["seconds"]) / np.diff(curves["steps"])
    seconds = passed_at * float(np.median(seconds_a_step[np.isnan(rates[1:])]))
    return seconds, f"{seconds:.1f} s, {passed_at:,} steps"
