"""Choosing a run's folder and taking hold of it, so that no run is ever written over."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import filelock
import yaml

from scorpion_env._support.checks import InputError
from scorpion_env._support.files import write_atomically

from .._storage.run_folder import CONFIG_FILE, RUN_FILE, RunFolder
from .config import Config
from .config_file import flatten, load_config
from .setup import machine

RUNS = Path("runs")
_LOCK_FILE = ".lock"
_MAY_CHANGE = ("steps", "device", "threads", "checkpoint_every")


def default_folder(name: str, resume: bool) -> Path:
    """The first free one of runs/NAME, runs/NAME-2 and so on; to resume, the one before it."""
    paths = (RUNS / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))
    last = RUNS / name
    for path in paths:
        if _is_free(path):
            break
        last = path
    return last if resume else path


def check_folder(path: Path, config: Config, resume: bool) -> None:
    """Raise `ValueError` unless the run may start at `path`, or go on there."""
    if resume:
        if not path.exists():
            raise InputError(f"there is no run to resume: {path} does not exist")
        _check_same_config(RunFolder.open(path), config)
    elif (path / RUN_FILE).exists():
        raise InputError(f"{path} already holds a run; add --resume, or choose another --out")
    elif not _is_free(path):
        raise InputError(f"{path} is not an empty folder; choose another --out")


@contextlib.contextmanager
def claim(path: Path, config: Config, resume: bool) -> Iterator[RunFolder]:
    """Keep other processes out of the folder, and write what describes the run."""
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / _LOCK_FILE, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another process is training in {path}") from None
    try:
        check_folder(path, config, resume)
        folder = RunFolder(path)
        if not resume:
            seeds = {"seeds": config.seeds} if config.seeds else {"seed": config.seed}
            folder.write_record(seeds | machine(config))
        write_atomically(path / CONFIG_FILE, yaml.safe_dump(config.resolved(), sort_keys=False))
        _remove_half_written_files(path)
        yield folder
    finally:
        lock.release()


def _is_free(path: Path) -> bool:
    return not path.exists() or (
        path.is_dir() and all(p.name == _LOCK_FILE for p in path.iterdir())
    )


def _check_same_config(folder: RunFolder, config: Config) -> None:
    path = folder.path / CONFIG_FILE
    if not path.exists() and folder.checkpoint() is None:
        return  # It was stopped before it had written its config.
    stored = dict(flatten(load_config(path).resolved()))
    for key, value in flatten(config.resolved()):
        if key not in _MAY_CHANGE and stored.get(key) != value:
            raise InputError(
                f"{folder.path} was started with {key} {stored.get(key)}, not {value}; "
                f"to go on with its own settings: scorpion train {folder.path} --resume"
            )


def _remove_half_written_files(path: Path) -> None:
    for partial in path.glob(".*.partial.*"):
        partial.unlink()
