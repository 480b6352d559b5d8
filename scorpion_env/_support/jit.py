"""Kernels: functions that Numba compiles on their first call, and keeps in its cache.

The cache is guarded against stale code, and against processes that fill it at once.
"""

import contextlib
import functools
import hashlib
import importlib
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.extending import overload

from .checks import SetupError

_OPTIONS: Any = {"nogil": True, "error_model": "numpy"}
if numba.version_info.short <= (0, 68):
    # Without reference counting, a step is up to a tenth faster. Numba documents this option only
    # with `register_jitable`, so versions that it has not been tried on go without.
    _OPTIONS["_nrt"] = False
_SETTINGS = numba.__version__, os.getenv("NUMBA_OPT"), os.getenv("NUMBA_BOUNDSCHECK")
_KERNELS: dict[str, "Kernel"] = {}

_IMPORT = re.compile(r"(?m)^ *(?:from|import) (\.+|scorpion_env\b\.?)([\w.]*)( import \([^)]*|.*)")
_SUFFIXES = ".nbi", ".nbc", ".lock"
_LONGEST_WAIT = 300
_announced: list[str] = []


class Kernel:
    """A function that is compiled on its first call, and runs without the GIL.

    Python calls it as `numba.njit(cache=True)`. Other kernels call it as an `overload`, which Numba
    compiles sooner: with no wrapper for Python, and not anew for each constant argument.

    A kernel cannot allocate: its caller passes the arrays that it fills, or it takes a small one
    from `intrinsics.scratch`.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function, source = function, source_hash(Path(function.__code__.co_filename))
        # Numba finds cached files and machine code by name, so all that shapes them goes into it.
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        digest = _digest(pickle.dumps((_SETTINGS, self.__module__, function.__qualname__, closure)))
        function.__qualname__ = f"{function.__name__}_{source}_{digest}"
        _KERNELS[function.__qualname__] = self

        @overload(self, jit_options=_OPTIONS, strict=False)
        def implementation(*arguments: Any, **keywords: Any) -> Callable[..., Any]:
            _announce()
            return function

    @functools.cached_property
    def dispatcher(self) -> Any:
        """The function as `numba.njit` returns it."""
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise SetupError(
                "NUMBA_DISABLE_JIT is set, but scorpion-env's rules and solver run only compiled: "
                "unset it"
            )
        return _cached(self._function, _OPTIONS)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.dispatcher(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by name, since Numba finds a closure in its cache by a pickle of what it holds."""
        return _find, (self.__module__, self._function.__qualname__)


kernel = Kernel


def _find(module: str, name: str) -> Kernel:
    importlib.import_module(module)
    return _KERNELS[name]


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
    return _digest(b"".join(sorted(map(_source, paths))))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]


@functools.cache
def _source(path: Path) -> bytes:
    return path.read_bytes()


@functools.cache
def _imported(path: Path) -> set[Path]:
    """Return the files that a module imports, or imports from."""
    found: set[Path] = set()
    for start, name, rest in _IMPORT.findall(_source(path).decode(errors="replace")):
        root = path.parents[len(start) - 1] if start[0] == "." else Path(__file__).parents[1]
        if (module := root.joinpath(*name.split("."))).is_dir():
            found |= {module / f"{word}.py" for word in ("__init__", *re.findall(r"\w+", rest))}
        else:
            found.add(module.with_suffix(".py"))
    return set(filter(Path.is_file, found))


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Apply `numba.njit` with its cache to a function whose name holds its source hash."""
    path, dispatcher = Path(function.__code__.co_filename), None
    with contextlib.suppress(RuntimeError):  # Numba found no folder that it can write to.
        dispatcher = numba.njit(cache=True, **options)(function) if path.is_file() else None
    if dispatcher is None:
        _announce("compiling in every run; set NUMBA_CACHE_DIR to a writable folder to avoid that")
        return numba.njit(**options)(function)
    return _guarded(dispatcher, path)


def _guarded(dispatcher: Any, path: Path) -> Any:
    """Have `dispatcher` use its cache under a lock, and delete what earlier source left there."""
    folder, load_or_compile = Path(dispatcher.stats.cache_path), dispatcher.compile
    name = f"{path.stem}.{dispatcher.py_func.__qualname__}"

    def compile_alone(signature: Any) -> Any:
        # Processes that save one function at once could leave its index naming the wrong code.
        # Go on if the file system has no locks, or a suspended process keeps this one too long.
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError, NotImplementedError):
                stack.enter_context(FileLock(folder / f"{name}.lock", timeout=_LONGEST_WAIT))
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


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        with contextlib.suppress(OSError):
            file.unlink()


def _announce(
    message: str = "compiling; this takes a moment, and later runs reuse the result",
) -> None:
    """Explain the wait, once in each process."""
    if not _announced and sys.stderr is not None:
        _announced.append(message)
        print(f"scorpion-env: {message}", file=sys.stderr, flush=True)
