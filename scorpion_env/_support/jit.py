"""Kernels: functions that Numba compiles on their first call, and keeps in its cache."""

import functools
import importlib
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import overload

from .checks import SetupError
from .files import checksum
from .kernel_cache import announce, cached, source_hash

_OPTIONS: Any = {"nogil": True, "error_model": "numpy"}
if numba.version_info.short <= (0, 68):
    # Without reference counting, a step is up to a tenth faster. Numba documents this option only
    # with `register_jitable`, so versions that it has not been tried on go without.
    _OPTIONS["_nrt"] = False
_SETTINGS = numba.__version__, os.getenv("NUMBA_OPT"), os.getenv("NUMBA_BOUNDSCHECK")
_KERNELS: dict[str, "Kernel"] = {}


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
        digest = checksum(
            pickle.dumps((_SETTINGS, self.__module__, function.__qualname__, closure))
        )
        function.__qualname__ = f"{function.__name__}_{source}_{digest[:10]}"
        _KERNELS[function.__qualname__] = self

        @overload(self, jit_options=_OPTIONS, strict=False)
        def implementation(*arguments: Any, **keywords: Any) -> Callable[..., Any]:
            announce()
            return function

    @functools.cached_property
    def dispatcher(self) -> Any:
        """The function as `numba.njit` returns it."""
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise SetupError(
                "NUMBA_DISABLE_JIT is set, but scorpion-env's rules and solver run only compiled: "
                "unset it"
            )
        return cached(self._function, _OPTIONS)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.dispatcher(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by name, since Numba finds a closure in its cache by a pickle of what it holds."""
        return _find, (self.__module__, self._function.__qualname__)


kernel = Kernel


def _find(module: str, name: str) -> Kernel:
    importlib.import_module(module)
    return _KERNELS[name]
