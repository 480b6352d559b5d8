"""The training loop of one seed: learn, log, validate, keep the best weights, checkpoint."""

import contextlib
import math
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from statistics import fmean

import torch
from torch.utils.tensorboard import SummaryWriter

from scorpion_env._core import InputError

from .._networks.custom import NetworkFactory
from .._storage.curve_files import Row
from .._storage.run_folder import (
    CHECKPOINT_FILE,
    TENSORBOARD_FOLDER,
    Checkpoint,
    RunFolder,
    arrays_under,
)
from .._storage.weights import CUSTOM, WEIGHTS_FILE, write_weights
from .._support.progress import progress_bar
from .config import Config
from .interface import USAGE, Algorithm, Rounds, Run, check_finite, read_round
from .kept import Kept
from .setup import choose_device, first_weights, new_network, seed_libraries
from .validation import validated_weights

CURVE_ROWS = 200  # about how many a run logs, besides those of validations
_LARGEST_HALF = torch.finfo(torch.float16).max


@dataclass(frozen=True)
class Code:
    """What a run needs besides its config: its algorithm, and any function for its network."""

    algorithm: Algorithm
    network: NetworkFactory | None


class Loop:
    """Trains into a folder, from its checkpoint if it has one."""

    def __init__(self, config: Config, folder: RunFolder, code: Code) -> None:
        self._config, self._folder, self._algorithm = config, folder, code.algorithm
        self._best_wins = folder.weights().wins if folder.has_weights() else 0
        checkpoint, device = folder.checkpoint(), choose_device(config.device)
        with _threads(config.threads):
            self._network = new_network(config, code.network).to(device)
        if checkpoint:
            self._restore_weights(checkpoint)
        elif weights := first_weights(config):
            self._network.load_arrays(weights.arrays)
        self._kept = Kept(checkpoint, device)
        self._saved_steps = checkpoint.steps if checkpoint else 0
        self._run = Run(config, self._network, self._kept, self._saved_steps)
        self._curve = list(checkpoint.curve) if checkpoint else []
        self._metrics: dict[str, list[float]] = defaultdict(list)
        self._began = time.monotonic() - (self._curve[-1]["seconds"] if checkpoint else 0)

    def run(self, should_stop: Callable[[], bool], progress: bool) -> None:
        """Train to the config's steps or, if told to stop, finish the round and save."""
        config, run, path = self._config, self._run, self._folder.path
        first_new_step = run.steps + 1 if self._curve else 0
        with (
            _threads(config.threads),
            SummaryWriter(path / TENSORBOARD_FOLDER, purge_step=first_new_step) as self._events,
            progress_bar(str(path), config.steps, "steps", progress) as bar,
            run._closing,
            contextlib.closing(self._start()) as rounds,
        ):
            bar.n = bar.last_print_n = bar.initial = min(run.steps, config.steps)
            if not self._curve:
                self._log(validate=True)
            stopping = False
            while run.steps < config.steps and not stopping:
                before = run.steps
                self._learn(rounds)
                self._record(before, stopping := should_stop())
                bar.set_postfix_str(self._latest_validation(), refresh=False)
                bar.update(min(run.steps, config.steps) - bar.n)
        if self._kept.unused and self._saved_steps >= first_new_step:
            names = ", ".join(map(repr, self._kept.unused))
            warnings.warn(
                f"the checkpoint had {names}, which the algorithm never kept", stacklevel=2
            )

    def _start(self) -> Rounds:
        seed_libraries(self._run._fresh_seed)
        rounds = self._algorithm(self._run)
        if not isinstance(rounds, Generator):
            raise InputError(f"algorithm must be {USAGE}; it returned a {type(rounds).__name__}")
        return rounds

    def _learn(self, rounds: Rounds) -> None:
        """Run the algorithm for one round, and check what it yielded and did to the weights."""
        run, before = self._run, self._run.steps
        try:
            if (result := next(rounds, StopIteration)) is StopIteration:
                raise InputError(
                    f"the algorithm returned before the config's {self._config.steps:,} steps; it "
                    "must go on yielding until the trainer stops it"
                )
            steps, metrics = read_round(result)
            run._steps += steps
            self._check_weights()
            check_finite(metrics)
        except Exception as error:
            stays = f"The checkpoint of step {self._saved_steps:,} stays."
            saved = stays if self._saved_steps else "There is no checkpoint yet."
            error.add_note(f"The algorithm failed in the round after step {before:,}. {saved}")
            raise
        for name, value in metrics.items():
            self._metrics[name].append(value)

    def _record(self, before: int, stopping: bool) -> None:
        """Log, validate and save, as far as each has fallen due since step `before`."""
        config, steps = self._config, self._run.steps

        def due(every: int) -> bool:
            return stopping or steps >= min(before - before % every + every, config.steps)

        validate, checkpoint = due(config.validation.every), due(config.checkpoint_every)
        if validate or checkpoint or due(math.ceil(config.steps / CURVE_ROWS)):
            self._log(validate)
        if checkpoint:
            kept, arrays = self._kept.encoded()
            arrays |= {f"network/{name}": array for name, array in self._network.arrays().items()}
            self._folder.write_checkpoint(Checkpoint(steps, arrays, self._curve, kept))
            self._saved_steps = steps

    def _log(self, validate: bool) -> None:
        steps = self._run.steps
        row: Row = {"seconds": 0}
        if validate:
            row["validation_win_rate"] = self._validate()
        row["seconds"] = round(time.monotonic() - self._began, 2)
        row |= {name: float(f"{fmean(values):.6g}") for name, values in self._metrics.items()}
        self._metrics.clear()
        self._curve.append({"steps": steps} | row)
        self._folder.write_curve(self._curve)
        for name, value in row.items():
            self._events.add_scalar(name, value, steps)
        self._events.flush()

    def _validate(self) -> float:
        weights = validated_weights(self._config, self._network, self._run.steps)
        if weights.wins >= self._best_wins:
            write_weights(self._folder.path / WEIGHTS_FILE, weights)
            self._best_wins = weights.wins
        return weights.wins / weights.deals

    def _latest_validation(self) -> str:
        rates = [row["validation_win_rate"] for row in self._curve if "validation_win_rate" in row]
        return f"validation {rates[-1]:.1%}"

    def _check_weights(self) -> None:
        limit = math.inf if self._config.network.kind == CUSTOM else _LARGEST_HALF
        learned = [weight for weight in self._network.parameters() if weight.requires_grad]
        if learned and not torch.cat([w.detach().flatten() for w in learned]).abs().max() < limit:
            raise InputError(
                f"training diverged at step {self._run.steps:,}: a weight is NaN or huge; try a "
                "lower learning rate"
            )

    def _restore_weights(self, checkpoint: Checkpoint) -> None:
        stored, own = arrays_under("network/", checkpoint.state), self._network.arrays()
        if stored.keys() != own.keys() or any(stored[n].shape != own[n].shape for n in own):
            whose = "given" if self._config.network.kind == CUSTOM else "in this run's config"
            path = self._folder.path / CHECKPOINT_FILE
            raise InputError(f"{path} does not fit the network {whose}")
        self._network.load_arrays(stored)


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    """Set torch's threads. Their number fixes the order of its sums, so it is in the config."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
