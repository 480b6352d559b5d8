"""Numba's cache, guarded against stale code and against processes that fill it at once."""

import contextlib
import functools
import pickle
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock

from .files import checksum

_IMPORT = re.compile(r"^ *(?:from|import) (\.+|scorpion_env\b\.?)([\w.]*)", re.MULTILINE)
_SUFFIXES = ".nbi", ".nbc", ".lock"
_LONGEST_WAIT = 300
_announced: list[str] = []


@functools.cache
def source_hash(path: Path) -> str:
    """Hash a module's source, and that of every module of ours that it imports, however deep.

    Numba notices a change only to the file of the function that it compiles, not to its callees'.
    """
    paths: set[Path] = set()
    new = {path} if path.is_file() else set()
    while new:
        paths |= new
        new = set().union(*map(_imported, new)) - paths
    return checksum(*sorted(map(_source, paths)))[:10]


@functools.cache
def _source(path: Path) -> bytes:
    return path.read_bytes()


@functools.cache
def _imported(path: Path) -> set[Path]:
    """Return the files that a module imports from. A package stands for all of its files."""
    found: set[Path] = set()
    for start, name in _IMPORT.findall(_source(path).decode(errors="replace")):
        root = path.parents[len(start) - 1] if start[0] == "." else Path(__file__).parents[1]
        found |= _files_of(root.joinpath(*name.split(".")))
    return found


@functools.cache
def _files_of(module: Path) -> set[Path]:
    return set(filter(Path.is_file, [module.with_suffix(".py"), *module.rglob("*.py")]))


def cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Apply `numba.njit` with its cache to a function whose name holds its source hash."""
    path, dispatcher = Path(function.__code__.co_filename), None
    with contextlib.suppress(RuntimeError):  # Numba found no folder that it can write to.
        dispatcher = numba.njit(cache=True, **options)(function) if path.is_file() else None
    if dispatcher is None:
        announce("compiling in every run; set NUMBA_CACHE_DIR to a writable folder to avoid that")
        return numba.njit(**options)(function)
    return _guarded(dispatcher, path)


def _guarded(dispatcher: Any, path: Path) -> Any:
    """Have `dispatcher` use its cache under a lock, and delete what earlier source left there."""
    folder, load_or_compile = Path(dispatcher.stats.cache_path), dispatcher.compile
    name = f"{path.stem}.{dispatcher.py_func.__qualname__}"

    def compile_alone(signature: Any) -> Any:
        # Processes that save one function at once could leave its index naming the wrong code.
        with _lock(folder / f"{name}.lock"):
            files = [file for file in folder.glob(f"{path.stem}.*") if file.suffix in _SUFFIXES]
            _delete(file for file in files if source_hash(path) not in file.name)
            try:
                return load_or_compile(signature)
            except (OSError, EOFError, pickle.UnpicklingError):
                # A file is cut short; or the disk is full, and Numba still has what it compiled.
                _delete(folder.glob(f"{name}-*"))
                return load_or_compile(signature)

    dispatcher.compile = compile_alone
    return dispatcher


@contextlib.contextmanager
def _lock(path: Path) -> Iterator[None]:
    """Hold a lock, unless the file system has none, or a suspended process keeps it too long."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, NotImplementedError):
            stack.enter_context(FileLock(path, timeout=_LONGEST_WAIT))
        yield


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        with contextlib.suppress(OSError):
            file.unlink()


def announce(
    message: str = "compiling; this takes a moment, and later runs reuse the result",
) -> None:
    """Explain the wait, once in each process."""
    if not _announced and sys.stderr is not None:
        _announced.append(message)
        print(f"scorpion-env: {message}", file=sys.stderr, flush=True)
