"""The training loop of one seed: learn, log, validate, keep the best weights, checkpoint."""

import contextlib
import dataclasses
import math
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from statistics import fmean

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from scorpion_env._core import InputError

from .._agents.agent import Agent
from .._agents.modules import TorchAgent, module_of
from .._agents.search import WASP_VALUE, WaspValueAgent
from .._agents.trained import TrainedAgent
from .._evaluation.games import play_games
from .._networks.architecture import CUSTOM
from .._networks.custom import arrays_of, load_arrays
from .._storage.run_folder import (
    CHECKPOINT_FILE,
    CURVE_FILE,
    TENSORBOARD_FOLDER,
    Checkpoint,
    Row,
    RunFolder,
    arrays_under,
)
from .._storage.weights import WEIGHTS_FILE, Weights, check_arrays, with_the_flag, write_weights
from .._support.progress import progress_bar
from .._support.text_files import write_csv
from .config import Config
from .deals import validation_deals
from .interface import USAGE, Rounds, Run, check_finite, read_round
from .kept import Kept
from .setup import Code, choose_device, first_weights, new_network, seed_libraries

CURVE_ROWS = 200  # about how many a run logs, besides those of validations
_VALIDATION_BATCH = 1000  # games side by side
_LARGEST_HALF = torch.finfo(torch.float16).max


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
            load_arrays(self._network, config.architecture, weights.arrays)
        self._kept = Kept(checkpoint, device)
        self._steps = self._saved_steps = checkpoint.steps if checkpoint else 0
        self._run = Run(config, self._network, self._kept, lambda: self._steps)
        self._curve = list(checkpoint.curve) if checkpoint else []
        self._metrics: dict[str, list[float]] = defaultdict(list)
        self._began = time.monotonic() - (self._curve[-1]["seconds"] if checkpoint else 0)

    def run(self, should_stop: Callable[[], bool], progress: bool) -> None:
        """Train to the config's steps or, if told to stop, finish the round and save."""
        config, run, path = self._config, self._run, self._folder.path
        done = min(run.steps, config.steps)
        first_new_step = run.steps + 1 if self._curve else 0
        with (
            _threads(config.threads),
            SummaryWriter(path / TENSORBOARD_FOLDER, purge_step=first_new_step) as self._events,
            progress_bar(str(path), config.steps, "steps", progress, done) as bar,
            contextlib.closing(self._start()) as rounds,
        ):
            if not self._curve:
                self._log(validate=True)
            stopping = False
            while run.steps < config.steps and not stopping:
                before = run.steps
                self._learn(rounds)
                self._record(before, stopping := should_stop())
                bar.set_postfix_str(self._latest_validation(), refresh=False)
                bar.update(min(run.steps, config.steps) - bar.n)

    def _start(self) -> Rounds:
        # A resumed run goes on with new random numbers, not with those that it began with.
        entropy = self._config.seed, self._steps
        seed_libraries(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
        rounds = self._algorithm(self._run)
        if not isinstance(rounds, Generator):
            raise InputError(f"algorithm must be {USAGE}; it returned a {type(rounds).__name__}")
        return rounds

    def _learn(self, rounds: Rounds) -> None:
        """Run the algorithm for one round, and check what it yielded and did to the weights."""
        before = self._steps
        try:
            if (result := next(rounds, StopIteration)) is StopIteration:
                raise InputError(
                    f"the algorithm returned before the config's {self._config.steps:,} steps; it "
                    "must go on yielding until the trainer stops it"
                )
            steps, metrics = read_round(result)
            self._steps += steps
            self._check_weights()
            check_finite(metrics)
            if before == 0:  # A buffer that was empty when it was kept now shows what it holds.
                self._kept.encoded()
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
            if names := ", ".join(map(repr, self._kept.unused)):
                raise InputError(
                    f"the checkpoint holds {names}, which the algorithm has not kept again, so "
                    "this run would go on without that state; the checkpoint stays as it was"
                )
            kept, arrays = self._kept.encoded()
            weights = arrays_of(self._network, config.architecture)
            arrays |= {f"network/{name}": array for name, array in weights.items()}
            self._folder.write_checkpoint(Checkpoint(steps, arrays, self._curve, kept))
            self._saved_steps = steps

    def _log(self, validate: bool) -> None:
        steps = self._run.steps
        row: Row = {"seconds": 0}
        if validate:
            row["validation_win_rate"] = self._validate()
        row["seconds"] = round(time.monotonic() - self._began, 2)
        metrics = {name: fmean(values) for name, values in self._metrics.items()}
        if "envs" in vars(self._run):  # An algorithm that yields its own `win_rate` knows better.
            counted = self._run.envs.take_metrics()
            metrics = metrics if "win_rate" in metrics else counted | metrics
        row |= {name: float(f"{value:.6g}") for name, value in metrics.items()}
        self._metrics.clear()
        self._curve.append({"steps": steps} | row)
        write_csv(self._folder.path / CURVE_FILE, self._curve)
        for name, value in row.items():
            self._events.add_scalar(name, value, steps)
        self._events.flush()

    def _validate(self) -> float:
        """Play the network just as it will play once saved, and save it if it is the best."""
        config, env, network = self._config, self._config.env, self._network
        deals = validation_deals(config.validation.deals, env.rules, env.face_down)
        arrays = arrays_of(network, config.architecture)
        weights = Weights(
            config.architecture, arrays, config.algorithm, self._steps, 0, len(deals), env.face_down
        ).as_stored()
        agent: Agent
        if config.algorithm == WASP_VALUE:
            agent = WaspValueAgent(weights)
        elif config.network.kind == "slots":  # NumPy breaks its ties as the saved agent will.
            agent = TrainedAgent(weights)
        else:  # Our own networks are rounded when they are stored.
            stored = network if weights.is_custom else module_of(weights).to(self._run.device)
            agent = TorchAgent(weights, lambda: stored)
        wins = int(play_games(agent, deals, _VALIDATION_BATCH).won.sum())
        if wins >= self._best_wins:
            write_weights(self._folder.path / WEIGHTS_FILE, dataclasses.replace(weights, wins=wins))
            self._best_wins = wins
        return wins / len(deals)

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
        config, stored = self._config, arrays_under("network/", checkpoint.state)
        try:
            check_arrays(stored, config.architecture)
            load_arrays(self._network, config.architecture, with_the_flag(stored, config.algorithm))
        except InputError as error:
            path = self._folder.path / CHECKPOINT_FILE
            raise InputError(f"{path} does not fit this run's network: {error}") from None


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    """Set torch's threads. Their number fixes the order of its sums, so it is in the config."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
