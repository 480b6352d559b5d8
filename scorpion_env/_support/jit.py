"""Kernels: functions that Numba compiles on their first call, and that are kept on disk."""

import functools
from collections.abc import Callable
from typing import Annotated, Any

import numba

from .checks import SetupError

Kernel = Callable[..., Any]

Constant = Annotated[int, "constant"]
"""Marks a parameter whose kernel is compiled anew for each constant that other kernels pass."""

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Callable[..., Any]) -> Kernel:
    """Compile `function` on its first call, to run without the GIL.

    A kernel allocates nothing: its caller passes the arrays that it fills, or it takes a small one
    from `intrinsics.scratch`. That spares every call the reference counting of its arguments.
    It calls only kernels and intrinsics: the cache would miss a change to a `numba.extending`
    overload.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return functools.wraps(function)(lambda *_, **__: _refuse())
    try:
        from .dispatcher import Dispatcher

        return Dispatcher(function, {}, {"nopython": True, **_OPTIONS})
    except (ImportError, AttributeError, TypeError):  # This Numba's private parts differ.
        return numba.njit(**_OPTIONS)(function)


def _refuse() -> None:
    raise SetupError(
        "NUMBA_DISABLE_JIT is set, but scorpion-env's rules and solver run only compiled: unset it"
    )
