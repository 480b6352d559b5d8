"""The training loop of one seed: learn, log, validate, keep the best weights, checkpoint."""

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import fmean

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from scorpion_env._core import InputError

from .._networks.custom import NetworkFactory
from .._storage.curve_files import Row
from .._storage.run_folder import CHECKPOINT_FILE, TENSORBOARD_FOLDER, Checkpoint, RunFolder
from .._storage.weights import CUSTOM, WEIGHTS_FILE, write_weights
from .._support.progress import progress_bar
from .algorithms import new_learner, new_network
from .config import Config
from .setup import choose_device, first_weights
from .validation import validated_weights

CURVE_ROWS = 200  # about how many a run logs, besides those of validations
_LARGEST_HALF = float(np.finfo(np.float16).max)


class Loop:
    """Trains into a folder, from its checkpoint if it has one."""

    def __init__(self, config: Config, folder: RunFolder, factory: NetworkFactory | None) -> None:
        self._config, self._folder = config, folder
        self._best_wins = folder.weights().wins if folder.has_weights() else 0
        checkpoint = folder.checkpoint()
        with _threads(config.threads):
            network = new_network(config, factory).to(choose_device(config.device))
        self._learner = new_learner(config, network, checkpoint.steps if checkpoint else 0)
        self._curve = list(checkpoint.curve) if checkpoint else []
        if checkpoint:
            self._restore(checkpoint)
        elif weights := first_weights(config):
            self._learner.load_weights(weights.arrays)
        self._figures: dict[str, list[float]] = defaultdict(list)
        self._began = time.monotonic() - (self._curve[-1]["seconds"] if checkpoint else 0)

    def run(self, should_stop: Callable[[], bool], progress: bool) -> None:
        """Train to the config's steps or, if told to stop, finish the round and save."""
        config, learner, path = self._config, self._learner, self._folder.path
        first_new_step = learner.steps + 1 if self._curve else 0
        with (
            _threads(config.threads),
            SummaryWriter(path / TENSORBOARD_FOLDER, purge_step=first_new_step) as self._events,
            progress_bar(str(path), config.steps, "steps", progress) as bar,
        ):
            bar.n = bar.last_print_n = bar.initial = min(learner.steps, config.steps)
            if not self._curve:
                self._log(validate=True)
            stopping = False
            while learner.steps < config.steps and not stopping:
                stopping = self._round(should_stop)
                bar.set_postfix_str(self._latest_validation(), refresh=False)
                bar.update(min(learner.steps, config.steps) - bar.n)

    def _round(self, should_stop: Callable[[], bool]) -> bool:
        """Learn for a round and do what has fallen due. Returns whether to stop early."""
        config, learner = self._config, self._learner
        before, learning_rate = learner.steps, learner.learning_rate()
        for name, value in {**learner.advance(), "learning_rate": learning_rate}.items():
            if math.isfinite(value):
                self._figures[name].append(value)
        self._check_weights()
        stopping = should_stop()

        def due(every: int) -> bool:
            return stopping or learner.steps >= min(before - before % every + every, config.steps)

        validate, checkpoint = due(config.validation.every), due(config.checkpoint_every)
        if validate or checkpoint or due(math.ceil(config.steps / CURVE_ROWS)):
            self._log(validate)
        if checkpoint:
            self._folder.write_checkpoint(Checkpoint(learner.steps, learner.state(), self._curve))
        return stopping

    def _log(self, validate: bool) -> None:
        steps = self._learner.steps
        row: Row = {"seconds": 0}
        if validate:
            row["validation_win_rate"] = self._validate()
        row["seconds"] = round(time.monotonic() - self._began, 2)
        row |= {name: float(f"{fmean(values):.6g}") for name, values in self._figures.items()}
        self._figures.clear()
        self._curve.append({"steps": steps} | row)
        self._folder.write_curve(self._curve)
        for name, value in row.items():
            self._events.add_scalar(name, value, steps)
        self._events.flush()

    def _validate(self) -> float:
        weights = validated_weights(self._learner)
        if weights.wins >= self._best_wins:
            write_weights(self._folder.path / WEIGHTS_FILE, weights)
            self._best_wins = weights.wins
        return weights.wins / weights.deals

    def _latest_validation(self) -> str:
        rates = [row["validation_win_rate"] for row in self._curve if "validation_win_rate" in row]
        return f"validation {rates[-1]:.1%}"

    def _check_weights(self) -> None:
        limit = math.inf if self._config.network.kind == CUSTOM else _LARGEST_HALF
        learned = [weight for weight in self._learner.network.parameters() if weight.requires_grad]
        if not torch.cat([weight.detach().flatten() for weight in learned]).abs().max() < limit:
            raise InputError(
                f"training diverged at step {self._learner.steps:,}; try a lower learning_rate"
            )

    def _restore(self, checkpoint: Checkpoint) -> None:
        if not self._learner.restore(checkpoint.state):
            path = self._folder.path / CHECKPOINT_FILE
            whose = "given" if self._config.network.kind == CUSTOM else "in this run's config"
            raise InputError(f"{path} does not fit the network {whose}")


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    """The number of threads fixes the order of torch's sums, and so is part of the config."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
