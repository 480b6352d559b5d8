"""Compiled kernels on disk.

Numba's own cache goes stale when a kernel calls one from another file, and processes that fill
it at once can mix up its index. Here each compiled kernel is one file, named for its code and for
all that it uses, so there is no index and nothing goes stale.
"""

import contextlib
import functools
import multiprocessing
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import serialize
from numba.core.caching import FunctionCache

from .files import checksum, write_atomically


class KernelFiles:
    """The compiled versions of one kernel. `stamp` stands for all that they are made from."""

    def __init__(self, function: Callable[..., Any], stamp: str) -> None:
        module = Path(function.__code__.co_filename).stem
        self._name = f"{module}.{function.__name__}.{sys.implementation.cache_tag}"
        self._folder, self._stamp = _folder(function), stamp

    def load(self, version: str) -> Any:
        """What was saved as `version`, or `None` if that is absent or damaged."""
        if self._folder is None:
            return None
        try:
            expected, _, data = self._path(self._folder, version).read_bytes().partition(b"\n")
        except OSError:
            return None
        return pickle.loads(data) if checksum(data).encode() == expected else None

    def save(self, version: str, value: object) -> None:
        """Keep `value`, and delete what earlier code left."""
        if self._folder is None:
            return
        data = serialize.dumps(value)
        with contextlib.suppress(OSError):  # A full disk costs only the next run's time.
            self._folder.mkdir(parents=True, exist_ok=True)
            path = self._path(self._folder, version)
            write_atomically(path, checksum(data).encode() + b"\n" + data)
            for path in self._folder.glob(f"{self._name}.*.nbc"):
                if self._stamp not in path.name:
                    path.unlink(missing_ok=True)

    def announce(self) -> None:
        """Explain the wait."""
        if self._folder is None:
            say_once("compiling; set NUMBA_CACHE_DIR to a writable folder to keep the result")
        else:
            say_once("compiling; this takes a moment, and later runs reuse the result")

    def _path(self, folder: Path, version: str) -> Path:
        return folder / f"{self._name}.{self._stamp}.{version}.nbc"


def _folder(function: Callable[..., Any]) -> Path | None:
    try:
        return Path(FunctionCache(function).cache_path)
    except Exception:  # Numba found no folder that it can write to, or now looks in another way.
        return None


@functools.cache
def say_once(message: str) -> None:
    """Print `message`, unless this process, its parent or a fellow worker has done so."""
    parent, folder = multiprocessing.parent_process(), _folder(_folder)
    first = parent is None
    if folder is not None:
        family = parent.pid if parent else os.getpid()
        mark = folder / f"said.{checksum(message.encode())[:8]}.{family}"
        with contextlib.suppress(OSError):
            mark.touch(exist_ok=first)
            first = True
            for other in set(folder.glob(f"{mark.stem}.*")) - {mark}:
                other.unlink()
    if first and sys.stderr is not None:
        print(f"scorpion-env: {message}", file=sys.stderr, flush=True)
