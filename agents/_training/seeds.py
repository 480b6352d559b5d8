"""Training a run's seeds: one after another, or side by side in worker processes."""

import contextlib
import functools
import os
import signal
import tempfile
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scorpion_env._core import InputError

from .._jobs import run_locally
from .._storage.run_folder import RunFolder
from .._support.progress import progress_bar
from .._support.stopping import Terminated, deferred_stop
from .config import Config
from .folders import lock_folder
from .loop import Loop
from .setup import Code

_Seed = tuple[Config, RunFolder]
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
        seeds = [(config.model_copy(update={"seed": n, "seeds": None}), runs[n]) for n in runs]
        seeds = [seed for seed in seeds if not _has_finished(*seed)]
        if min(workers, len(seeds)) > 1:
            _side_by_side(seeds, code, workers, should_stop, progress)
        else:
            for seed in seeds:
                _train(*seed, code, should_stop, progress)
    return runs


def _has_finished(config: Config, run: RunFolder) -> bool:
    """Check a seed's folder, if it has one, and say whether it has taken all its steps."""
    if not run.path.exists():
        return False
    with lock_folder(run.path, config, resume=True):
        return run.saved_steps() >= config.steps


def _train(
    config: Config, run: RunFolder, code: Code, should_stop: Callable[[], bool], progress: bool
) -> None:
    if not should_stop():
        with lock_folder(run.path, config, resume=run.path.exists()):
            Loop(config, run, code).run(should_stop, progress)


def _side_by_side(
    seeds: list[_Seed], code: Code, workers: int, should_stop: Callable[[], bool], progress: bool
) -> None:
    """Train in workers, while a thread shows their progress and passes on a request to stop."""
    ended, each, label = threading.Event(), seeds[0][0].steps, str(seeds[0][1].path.parent)
    results: dict[int, dict[str, Any]] = {}

    def steps() -> int:
        return sum(min(run.logged_steps(), each) for _, run in seeds)

    def watch() -> None:
        with progress_bar(label, each * len(seeds), "steps", progress, steps()) as bar:
            while not ended.is_set():
                ended.wait(_WATCH_SECONDS)
                if should_stop():
                    stop_file.touch()
                with contextlib.suppress(OSError):  # On Windows, a curve that is being replaced.
                    bar.update(max(steps() - bar.n, 0))

    with tempfile.TemporaryDirectory() as temporary:
        stop_file, watcher = Path(temporary, "stop"), threading.Thread(target=watch)
        work = functools.partial(_work, seeds, code, stop_file, os.getpid())
        watcher.start()
        try:
            run_locally(workers, work, iter(range(len(seeds))), results.__setitem__)
        except ChildProcessError:
            if not should_stop():  # SIGTERM kills a worker that is still starting.
                raise
        finally:
            ended.set()
            watcher.join()
        for result in filter(None, results.values()):
            raise result["error"]
        if stop_file.exists() and not should_stop():
            raise Terminated("A worker was sent SIGTERM. All seeds stopped, and were saved.")


def _work(
    seeds: list[_Seed], code: Code, stop_file: Path, parent: int, index: int
) -> dict[str, Any]:
    """Train one seed. All of them save and stop once `stop_file` exists."""
    if os.getpid() != parent:  # A scheduler sends SIGTERM to every process of a job.
        signal.signal(signal.SIGTERM, lambda *_: stop_file.touch())
    try:
        _train(*seeds[index], code, stop_file.exists, progress=False)
    except Exception as error:  # Raised from here, it would end the others unsaved.
        stop_file.touch()
        if not isinstance(error, InputError | OSError):
            error.add_note("".join(traceback.format_exception(error)))
        error.add_note(f"That was in {seeds[index][1].path}.")
        return {"error": error}
    return {}


def _saved_at(runs: dict[int, RunFolder]) -> str:
    several = len(runs) > 1
    steps = [f"{run.saved_steps():,}" + f" (seed {seed})" * several for seed, run in runs.items()]
    return f"Stopped and saved at step {', '.join(steps)}."
