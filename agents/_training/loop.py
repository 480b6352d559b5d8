"""The training loop of one seed: learn, log, validate, keep the best weights, checkpoint."""

import contextlib
import math
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

import numpy as np
import torch

from scorpion_env._support.checks import InputError

from .._storage.run_folder import CHECKPOINT_FILE, TENSORBOARD_FOLDER, Checkpoint, Row, RunFolder
from .._storage.weights import WEIGHTS_FILE, write_weights
from .._support.progress import progress_bar
from .algorithms import new_learner, new_network
from .config import Config
from .events import EventLog
from .setup import choose_device, first_weights
from .validation import validated_weights

CURVE_ROWS = 200  # about how many a run logs, besides those of validations
_LARGEST_WEIGHT = float(np.finfo(np.float16).max)


class Loop:
    """Trains into a folder, from its checkpoint if it has one."""

    def __init__(self, config: Config, folder: RunFolder) -> None:
        self._config, self._folder = config, folder
        self._best = folder.weights() if folder.has_weights() else None
        checkpoint = folder.checkpoint()
        network = new_network(config).to(choose_device(config.device))
        self._learner = new_learner(config, network, checkpoint.steps if checkpoint else 0)
        self._curve = list(checkpoint.curve) if checkpoint else []
        if checkpoint:
            self._restore(checkpoint)
        elif weights := first_weights(config):
            self._learner.load_weights(weights.arrays)
        self._figures: dict[str, list[float]] = defaultdict(list)
        self._began = time.monotonic() - (self._curve[-1]["seconds"] if checkpoint else 0)
        first_new_step = self._learner.steps + 1 if checkpoint else 0
        self._events = EventLog(folder.path / TENSORBOARD_FOLDER, first_new_step)

    def run(self, label: str, progress: bool) -> None:
        """Train to the config's steps. On Ctrl-C, finish the round, save, and pass it on."""
        config, learner = self._config, self._learner
        with (
            _threads(config.threads),
            _deferred_interrupt() as interrupted,
            progress_bar(label, config.steps, "steps", progress) as bar,
        ):
            bar.n = bar.last_print_n = bar.initial = min(learner.steps, config.steps)
            if not self._curve:
                self._log(validate=True)
            while learner.steps < config.steps:
                stopping = self._round(interrupted)
                bar.set_postfix_str(self._latest_validation(), refresh=False)
                bar.update(min(learner.steps, config.steps) - bar.n)
                if stopping:
                    raise KeyboardInterrupt(f"Stopped and saved at step {learner.steps:,}.")

    def _round(self, interrupted: threading.Event) -> bool:
        """Learn for a round and do what has fallen due. Returns whether to stop early."""
        config, learner = self._config, self._learner
        before, learning_rate = learner.steps, learner.learning_rate()
        for name, value in {**learner.advance(), "learning_rate": learning_rate}.items():
            if math.isfinite(value):
                self._figures[name].append(value)
        self._check_weights()
        stopping = interrupted.is_set()

        def due(every: int) -> bool:
            return stopping or learner.steps >= min(before - before % every + every, config.steps)

        validate, checkpoint = due(config.validation.every), due(config.checkpoint_every)
        if validate or checkpoint or due(math.ceil(config.steps / CURVE_ROWS)):
            self._log(validate)
        if checkpoint:
            self._folder.write_checkpoint(Checkpoint(learner.steps, learner.state(), self._curve))
        return stopping

    def _log(self, validate: bool) -> None:
        row: Row = {"steps": self._learner.steps, "seconds": 0}
        if validate:
            row["validation_win_rate"] = self._validate()
        row["seconds"] = round(time.monotonic() - self._began, 2)
        row |= {name: float(f"{fmean(values):.6g}") for name, values in self._figures.items()}
        self._figures.clear()
        self._curve.append(row)
        self._folder.write_curve(self._curve)
        self._events.add(row)

    def _validate(self) -> float:
        weights = validated_weights(self._learner)
        if self._best is None or weights.wins >= self._best.wins:
            write_weights(self._folder.path / WEIGHTS_FILE, weights)
            self._best = weights
        return weights.wins / weights.deals

    def _latest_validation(self) -> str:
        rates = [row["validation_win_rate"] for row in self._curve if "validation_win_rate" in row]
        return f"validation {rates[-1]:.1%}"

    def _check_weights(self) -> None:
        weights = torch.nn.utils.parameters_to_vector(self._learner.network.parameters())
        if not weights.abs().max() < _LARGEST_WEIGHT:
            raise InputError(
                f"training diverged at step {self._learner.steps:,}; try a lower learning_rate"
            )

    def _restore(self, checkpoint: Checkpoint) -> None:
        if not self._learner.restore(checkpoint.state):
            path = self._folder.path / CHECKPOINT_FILE
            raise InputError(f"{path} does not fit the network in this run's config")


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    """The number of threads fixes the order of torch's sums, and so is part of the config."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into an event, as an update must not be cut in half. A second stops."""
    interrupted = threading.Event()
    before = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(before):
        yield interrupted
        return

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, before)

    signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
