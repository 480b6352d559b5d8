"""Digests of all that a kernel's machine code depends on, wherever that is defined.

Numba builds in the kernels and constants that a kernel names, so these are followed by value.
"""

import functools
import hashlib
import inspect
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy")


@functools.cache
def stamp(function: FunctionType) -> str:
    """A digest of `function`'s code, and of every global and closed-over value that it uses."""
    code = function.__code__
    names = sorted(_names(code))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    for module in [value for value in used if isinstance(value, ModuleType)]:
        if not module.__name__.startswith(_LIBRARIES):
            used += [vars(module)[name] for name in names if name in vars(module)]
    others = [value for value in used if _python_function(value) is not function]
    parts = function.__module__, code, function.__defaults__, tuple(others)
    return hashlib.sha256(_describe(parts).encode()).hexdigest()


def type_stamp(kind: Any) -> str:
    """Numba's name for a type or a signature, with the field names and classes that it omits."""
    if isinstance(kind, tuple):
        return " ".join(map(type_stamp, kind))
    if hasattr(kind, "instance_class"):
        return f"{_describe(kind.instance_class)}({type_stamp(tuple(kind))})"
    return str(kind)


def _names(code: CodeType) -> set[str]:
    inner = (_names(value) for value in code.co_consts if isinstance(value, CodeType))
    return set(code.co_names).union(*inner)


def _python_function(value: object) -> object:
    """What a kernel or an intrinsic was made from."""
    return inspect.unwrap(value) if callable(value) else value


def _describe(value: Any) -> str:
    value = _python_function(value)
    if isinstance(value, FunctionType):
        return value.__qualname__ if value.__module__.startswith(_LIBRARIES) else stamp(value)
    if isinstance(value, CodeType):
        return _describe((value.co_code, value.co_consts, value.co_names, value.co_argcount))
    if isinstance(value, tuple):
        return f"({', '.join(map(_describe, value))})"
    if isinstance(value, frozenset):
        return str(sorted(map(_describe, value)))
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, type):
        return f"{value.__module__}.{value.__qualname__}{getattr(value, '_fields', '')}"
    return repr(value)
