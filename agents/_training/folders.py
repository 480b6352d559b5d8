"""Choosing a run's folder and locking it, so that no run is ever overwritten."""

import contextlib
import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from scorpion_env._core import InputError

from .._storage.run_folder import (
    CONFIG_FILE,
    CURVE_FILE,
    DEALS_FILE,
    HOW_IT_RUNS,
    RUN_FILE,
    RUNS,
    TENSORBOARD_FOLDER,
    RunFolder,
)
from .._storage.weights import WEIGHTS_FILE
from .._storage.yaml_files import flatten
from .config import Config
from .config_file import load_config, write_config
from .setup import machine

_LOCK_FILE = ".lock"
_HALF_WRITTEN = ".*.partial.*"
_FIRST_FILES = (WEIGHTS_FILE, CURVE_FILE, CONFIG_FILE, DEALS_FILE, RUN_FILE)  # the oldest last
_UNRECORDED_IN_0_3 = ("env.on_illegal", "ppo.", "dqn.", "coach.")  # the last three with own code


def default_folder(name: str, resume: bool) -> Path:
    """Return the first free one of runs/NAME, runs/NAME-2 and so on; to resume, the last used."""
    last = path = RUNS / name
    numbers = itertools.count(2)
    while (path / RUN_FILE).exists() or not _is_free(path) or _is_locked(path):
        last, path = path, RUNS / f"{name}-{next(numbers)}"
    return last if resume and not path.exists() else path


def check_folder(path: Path, config: Config, resume: bool) -> Config:
    """Return the config with which a run starts or resumes at `path`, or raise `ValueError`."""
    if resume and not path.exists():
        raise InputError(f"there is no run to resume: {path} does not exist")
    if _is_free(path):
        return config
    if not (path / RUN_FILE).exists():
        raise InputError(f"{path} is not an empty folder, and not a run; choose another --out")
    if not resume:
        raise InputError(f"{path} already holds a run; add --resume, or choose another --out")
    return _continued(RunFolder.open(path), config)


@contextlib.contextmanager
def lock_folder(path: Path, config: Config, resume: bool) -> Iterator[RunFolder]:
    """Keep other processes out of the folder, and write what describes the run."""
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / _LOCK_FILE).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"another process is training in {path}") from None
    with lock:
        config, folder = check_folder(path, config, resume), RunFolder(path)
        seeds = {"seeds": config.seeds} if config.seeds else {"seed": config.seed}
        if _is_free(path):
            for inner in (*path.glob("seed-*"), *path.glob(TENSORBOARD_FOLDER)):
                shutil.rmtree(inner)
            for name in _FIRST_FILES:
                (path / name).unlink(missing_ok=True)
            folder.write_record(seeds | machine(config))
        elif config.seeds:
            folder.write_record(folder.record() | seeds)
        write_config(path, config)
        for partial in path.glob(_HALF_WRITTEN):
            partial.unlink()
        yield folder


def _is_free(path: Path) -> bool:
    """Return whether the folder holds at most a run that stopped before its first step."""
    if not path.is_dir():
        return not path.exists()
    found = {entry for entry in path.iterdir() if not entry.match(_HALF_WRITTEN)}
    found.discard(path / _LOCK_FILE)
    if path / RUN_FILE not in found:
        return not found
    found -= {path / name for name in (*_FIRST_FILES, TENSORBOARD_FOLDER)}
    try:
        folder = RunFolder.open(path)
        trained = folder.logged_steps() or (folder.has_weights() and folder.weights().steps)
    except InputError:
        return False
    return not trained and all(
        seed.match("seed-*") and _is_free(seed) and not _is_locked(seed) for seed in found
    )


def _is_locked(path: Path) -> bool:
    try:
        if (path / _LOCK_FILE).exists():
            with filelock.FileLock(path / _LOCK_FILE, timeout=0):
                pass
    except filelock.Timeout:
        return True
    return False


def _continued(folder: RunFolder, config: Config) -> Config:
    """Check that `config` may resume the run, and return it with the folder's seeds added."""
    path, stored = folder.path, load_config(folder.path / CONFIG_FILE)
    free = {"steps", *HOW_IT_RUNS}
    if stored.seeds and config.seeds:
        config = config.model_copy(update={"seeds": [*dict.fromkeys(stored.seeds + config.seeds)]})
        free.add("seeds")
    before, now = dict(flatten(stored.resolved())), dict(flatten(config.resolved()))
    if "env.on_illegal" not in (recorded := folder.settings()):
        free |= {key for key in now.keys() - recorded.keys() if key.startswith(_UNRECORDED_IN_0_3)}
    for key in now | before:
        if key not in free and before.get(key) != now.get(key):
            advice = f"to go on with its own settings: scorpion train {path} --resume"
            if key == "seeds" or (key == "seed" and stored.seeds):
                advice = "seeds can be added only to a run that began with a list, as `seeds`"
            old, new = (f"{values.get(key)!s:.80}" for values in (before, now))
            raise InputError(f"{path} was started with {key} {old}, not {new}; {advice}")
    if config.steps < stored.steps:
        done = max(run.saved_steps() for run in (folder, *folder.seed_folders().values()))
        if config.steps < done:
            raise InputError(
                f"{path} is already at step {done:,} of {stored.steps:,}, "
                f"so steps cannot be {config.steps:,}"
            )
    return config
