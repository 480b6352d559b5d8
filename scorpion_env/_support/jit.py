"""Compile kernels with Numba, and cache them on disk.

Numba's own cache goes stale when a kernel calls one from another file, and processes that fill
it at once can mix up its index. Here each compiled kernel is one file, named for its code and for
all that it uses, so there is no index and nothing goes stale.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from .files import write_atomically
from .stamps import stamp, type_stamp

Kernel = Callable[..., Any]

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Callable[..., Any]) -> Kernel:
    """Compile `function` on its first call, to run without the GIL.

    A kernel allocates nothing: its caller passes the arrays that it fills, or it takes a small one
    from `_intrinsics.scratch`. That spares every call the reference counting of its arguments.
    """
    compiled: Any = numba.njit(**_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # Numba found no folder that it can write to.
        compiled._cache = _NoCache()
    return compiled


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@functools.cache
def _announce(message: str) -> None:
    if sys.stderr is not None:
        print(f"scorpion-env: {message}", file=sys.stderr, flush=True)


class _Files:
    """The compiled versions of one kernel: a file for each signature and processor."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._function = folder, function
        module = Path(function.__code__.co_filename).stem
        self._name = f"{module}.{function.__name__}.{sys.implementation.cache_tag}"

    @functools.cached_property
    def _stamp(self) -> str:  # Not at once: a kernel may use what is defined below it.
        return _digest(f"{numba.__version__} {_OPTIONS} {stamp(self._function)}".encode())

    def _path(self, key: Any) -> Path:
        signature, processor, *_ = key
        version = _digest(f"{type_stamp(signature)} {processor}".encode())
        return self._folder / f"{self._name}.{self._stamp}.{version}.nbc"

    def load(self, key: object) -> Any:
        try:
            return pickle.loads(self._path(key).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce("compiling; this takes a moment, and later runs reuse the result")
            return None

    def save(self, key: object, data: object) -> None:
        write_atomically(self._path(key), serialize.dumps(data))
        for path in self._folder.glob(f"{self._name}.*.nbc"):
            if self._stamp not in path.name:
                path.unlink(missing_ok=True)


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _Files(Path(self.cache_path), function)

    def save_overload(self, sig: object, data: object) -> None:
        with contextlib.suppress(OSError):  # A full disk costs only the next run's time.
            super().save_overload(sig, data)


class _NoCache(caching.NullCache):
    def load_overload(self, sig: object, target_context: object) -> None:
        _announce("compiling; set NUMBA_CACHE_DIR to a writable folder to keep the result")
