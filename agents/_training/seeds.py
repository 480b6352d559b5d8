"""Training a run's seeds: one after another, or side by side in worker processes."""

import contextlib
import os
import signal
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scorpion_env._core import InputError

from .._jobs import in_processes
from .._storage.run_folder import RunFolder
from .._support.progress import progress_bar
from .._support.stopping import Terminated, deferred_stop
from .config import Config
from .folders import lock_folder
from .loop import Code, Loop

_WATCH_SECONDS = 0.5


def train_seeds(
    config: Config, folder: RunFolder, code: Code, workers: int, progress: bool
) -> dict[int, RunFolder]:
    """Train into a locked folder. On Ctrl-C or SIGTERM, every seed is saved before it stops."""
    runs = {seed: folder.for_seed(seed) for seed in config.seeds or ()} or {config.seed: folder}
    with deferred_stop(lambda: _saved_at(runs)) as should_stop:
        if config.seeds is None:
            Loop(config, folder, code).run(should_stop, progress)
            return runs
        seeds = [_Seed(config, seed, run, code) for seed, run in runs.items()]
        unfinished = [seed for seed in seeds if not seed.prepare()]
        if min(workers, len(unfinished)) > 1:
            _side_by_side(unfinished, workers, should_stop, progress)
        else:
            for seed in unfinished:
                seed.train(should_stop, progress)
    return runs


class _Seed:
    """One run of several."""

    def __init__(self, config: Config, seed: int, folder: RunFolder, code: Code) -> None:
        self.config = config.model_copy(update={"seed": seed, "seeds": None})
        self.folder, self._code = folder, code

    def prepare(self) -> bool:
        """Check its folder, if it has one, and say whether it has finished."""
        if not self.folder.path.exists():
            return False
        with lock_folder(self.folder.path, self.config, resume=True):
            checkpoint = self.folder.checkpoint()
        return checkpoint is not None and checkpoint.steps >= self.config.steps

    def train(self, should_stop: Callable[[], bool], progress: bool) -> None:
        if not should_stop():
            with lock_folder(self.folder.path, self.config, resume=self.folder.path.exists()):
                Loop(self.config, self.folder, self._code).run(should_stop, progress)


def _side_by_side(
    seeds: list[_Seed], workers: int, should_stop: Callable[[], bool], progress: bool
) -> None:
    results: dict[int, dict[str, Any]] = {}
    with _watched(seeds, should_stop, progress) as stop_file:
        work = _Work(seeds, stop_file, os.getpid())
        try:
            in_processes(workers)(work, iter(range(len(seeds))), results.__setitem__)
        except ChildProcessError:
            if not should_stop():  # SIGTERM kills a worker that is still starting.
                raise
        for result in filter(None, results.values()):
            raise result["error"]
        if stop_file.exists() and not should_stop():
            raise Terminated("A worker was sent SIGTERM. All seeds stopped, and were saved.")


@dataclass
class _Work:
    """Call it with an index to train that seed. All stop, and save, once `stop_file` exists."""

    seeds: list[_Seed]
    stop_file: Path
    parent: int

    def __call__(self, index: int) -> dict[str, Any]:
        if os.getpid() != self.parent:  # A scheduler sends SIGTERM to every process of a job.
            signal.signal(signal.SIGTERM, lambda *_: self.stop_file.touch())
        try:
            self.seeds[index].train(self.stop_file.exists, progress=False)
        except Exception as error:  # Raised from here, it would end the others unsaved.
            self.stop_file.touch()
            if not isinstance(error, InputError | OSError):
                error.add_note("".join(traceback.format_exception(error)))
            error.add_note(f"That was in {self.seeds[index].folder.path}.")
            return {"error": error}
        return {}


@contextlib.contextmanager
def _watched(seeds: list[_Seed], should_stop: Callable[[], bool], progress: bool) -> Iterator[Path]:
    """Show the workers' progress, and pass a request to stop on to them as a file."""
    ended, each = threading.Event(), seeds[0].config.steps

    def steps() -> int:
        return sum(min(seed.folder.logged_steps(), each) for seed in seeds)

    def watch() -> None:
        while not ended.wait(_WATCH_SECONDS):
            if should_stop():
                stop_file.touch()
            with contextlib.suppress(OSError):  # On Windows, a curve that is being replaced.
                bar.update(max(steps() - bar.n, 0))

    with (
        tempfile.TemporaryDirectory() as temporary,
        progress_bar(str(seeds[0].folder.path.parent), each * len(seeds), "steps", progress) as bar,
    ):
        bar.n = bar.last_print_n = bar.initial = steps()
        stop_file, watcher = Path(temporary, "stop"), threading.Thread(target=watch)
        watcher.start()
        try:
            yield stop_file
        finally:
            ended.set()
            watcher.join()
        bar.update(max(steps() - bar.n, 0))


def _saved_at(runs: dict[int, RunFolder]) -> str:
    checkpoints = [run.checkpoint() for run in runs.values()]
    steps = [f"{checkpoint.steps if checkpoint else 0:,}" for checkpoint in checkpoints]
    if len(runs) > 1:
        steps = [f"{count} (seed {seed})" for seed, count in zip(runs, steps, strict=True)]
    return f"Stopped and saved at step {', '.join(steps)}."
