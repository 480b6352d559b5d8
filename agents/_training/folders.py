"""Choosing a run's folder and locking it, so that no run is ever overwritten."""

import contextlib
import itertools
import reprlib
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from scorpion_env._core import InputError

from .._storage.run_folder import (
    CONFIG_FILE,
    CURVE_FILE,
    DEALS_FILE,
    MAY_CHANGE,
    RUN_FILE,
    TENSORBOARD_FOLDER,
    RunFolder,
)
from .._storage.weights import WEIGHTS_FILE
from .config import Config
from .config_file import flatten, load_config, write_config
from .setup import machine

RUNS = Path("runs")
_LOCK_FILE = ".lock"
_HALF_WRITTEN = ".*.partial.*"
_FIRST_FILES = (WEIGHTS_FILE, CURVE_FILE, CONFIG_FILE, DEALS_FILE, RUN_FILE)  # the oldest last


def default_folder(name: str, resume: bool) -> Path:
    """Return the first free one of runs/NAME, runs/NAME-2 and so on; to resume, the last used."""
    paths = (RUNS / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))
    last = RUNS / name
    for path in paths:
        if not (path / RUN_FILE).exists() and _is_free(path) and not _is_locked(path):
            break
        last = path
    return last if resume and not path.exists() else path


def check_folder(path: Path, config: Config, resume: bool) -> Config:
    """Return the config with which a run starts or resumes at `path`, or raise `ValueError`."""
    if resume and not path.exists():
        raise InputError(f"there is no run to resume: {path} does not exist")
    if _is_free(path):
        return config
    if (path / RUN_FILE).exists():
        if resume:
            return _continued(RunFolder.open(path), config)
        raise InputError(f"{path} already holds a run; add --resume, or choose another --out")
    if resume:
        raise InputError(f"{path} is not a run folder: it has no {RUN_FILE}")
    raise InputError(f"{path} is not an empty folder; choose another --out")


@contextlib.contextmanager
def lock_folder(path: Path, config: Config, resume: bool) -> Iterator[RunFolder]:
    """Keep other processes out of the folder, and write what describes the run."""
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / _LOCK_FILE, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another process is training in {path}") from None
    try:
        config, folder = check_folder(path, config, resume), RunFolder(path)
        seeds = {"seeds": config.seeds} if config.seeds else {"seed": config.seed}
        if _is_free(path):
            _clear(folder)
            folder.write_record(seeds | machine(config))
        elif config.seeds:
            folder.write_record(folder.record() | seeds)
        write_config(path, config)
        for partial in path.glob(_HALF_WRITTEN):
            partial.unlink()
        yield folder
    finally:
        lock.release()


def _is_free(path: Path) -> bool:
    """Return whether the folder holds at most a run that stopped before its first step."""
    if not path.is_dir():
        return not path.exists()
    found = {entry for entry in path.iterdir() if not entry.match(_HALF_WRITTEN)}
    found.discard(path / _LOCK_FILE)
    if path / RUN_FILE not in found:
        return not found
    folder = RunFolder(path)
    found -= {path / name for name in (*_FIRST_FILES, TENSORBOARD_FOLDER)}
    try:
        folder.record()
        trained = folder.logged_steps() or (folder.has_weights() and folder.weights().steps)
    except InputError:
        return False
    return not trained and all(
        seed.match("seed-*") and _is_free(seed) and not _is_locked(seed) for seed in found
    )


def _is_locked(path: Path) -> bool:
    if not (path / _LOCK_FILE).exists():
        return False
    try:
        with filelock.FileLock(path / _LOCK_FILE, timeout=0):
            return False
    except filelock.Timeout:
        return True


def _clear(folder: RunFolder) -> None:
    for inner in (*folder.path.glob("seed-*"), *folder.path.glob(TENSORBOARD_FOLDER)):
        shutil.rmtree(inner)
    for name in _FIRST_FILES:
        (folder.path / name).unlink(missing_ok=True)


def _continued(folder: RunFolder, config: Config) -> Config:
    """Check that `config` may resume the run, and return it with the folder's seeds added."""
    stored, runs = load_config(folder.path / CONFIG_FILE), folder.seed_folders()
    if stored.seeds and config.seeds:
        seeds = list(dict.fromkeys(stored.seeds + config.seeds))
        config = config.model_copy(update={"seeds": seeds})
        stored = stored.model_copy(update={"seeds": seeds})
    before, now = dict(flatten(stored.resolved())), dict(flatten(config.resolved()))
    if "on_illegal" not in stored.env.model_fields_set:  # Up to 0.3, fewer keys were recorded.
        before |= {
            key: now[key]
            for key in now
            if key.startswith(("ppo.", "dqn.", "coach.")) and key not in before
        }
        before["env.on_illegal"] = now["env.on_illegal"]
    for key in now | before:
        if key not in MAY_CHANGE and before.get(key) != now.get(key):
            raise InputError(
                f"{folder.path} was started with {key} {_shown(before.get(key))}, not "
                f"{_shown(now.get(key))}; {_advice(folder, stored, key)}"
            )
    if config.steps != stored.steps:
        checkpoints = [run.checkpoint() for run in (folder, *runs.values())]
        done = max((checkpoint.steps for checkpoint in checkpoints if checkpoint), default=0)
        if config.steps < min(done, stored.steps):
            raise InputError(
                f"{folder.path} is already at step {done:,} of {stored.steps:,}, "
                f"so steps cannot be {config.steps:,}"
            )
    return config


def _shown(value: object) -> str:
    return reprlib.repr(value) if isinstance(value, list) else str(value)


def _advice(folder: RunFolder, stored: Config, key: str) -> str:
    if key == "seed" and stored.seeds:
        return "to add a seed, name it in seeds"
    if key == "seeds" and not stored.seeds:
        return "seeds can be added only to a run that began with a list of them, such as [0]"
    return f"to go on with its own settings: scorpion train {folder.path} --resume"
