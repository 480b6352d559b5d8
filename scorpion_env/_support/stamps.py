"""Digests of all that a kernel's machine code depends on, wherever that is defined.

Numba builds in the kernels and constants that a kernel names, so these are followed by value.
"""

import dis
import enum
import functools
import inspect
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .files import checksum

_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy", "operator", "typing")
_CODE = ("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_argcount")


def stamp(function: FunctionType) -> str:
    """A digest of `function`'s code, and of every global and closed-over value that it uses."""
    places = {function: 0}
    functions, parts = [function], []
    for each in functions:  # The list grows meanwhile. Each function comes once, so cycles end.
        digest, used = _own_stamp(each)
        for other in used:
            if places.setdefault(other, len(functions)) == len(functions):
                functions.append(other)
        parts.append(f"{digest} {[places[other] for other in used]}")
    return checksum(*parts)


def type_stamp(kind: Any) -> str:
    """Numba's name for a type or a signature, with the field names and classes that it omits."""
    if isinstance(kind, tuple):
        return " ".join(map(type_stamp, kind))
    if hasattr(kind, "types"):
        fields = type_stamp(tuple(kind.types))
        return f"{_describe(getattr(kind, 'instance_class', tuple), [])}({fields})"
    return str(kind)


def constant_parameters(function: Any) -> list[str]:
    """The parameters that are annotated as `jit.Constant`."""
    notes = function.__annotations__.items()
    return [name for name, note in notes if "constant" in getattr(note, "__metadata__", ())]


@functools.cache
def _own_stamp(function: FunctionType) -> tuple[str, list[FunctionType]]:
    """A digest of all but the other functions that `function` uses, and a list of those."""
    loads = [step for code in _codes(function.__code__) for step in dis.get_instructions(code)]
    names = sorted({step.argval for step in loads if step.opname == "LOAD_GLOBAL"})
    values = [function.__globals__.get(name) for name in names]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    attributes = sorted({step.argval for step in loads if step.opcode in dis.hasname})
    for value in values:  # The list grows meanwhile, as a module may hold modules.
        if isinstance(value, ModuleType) and not _is_library(value.__name__):
            inside = [vars(value)[name] for name in attributes if name in vars(value)]
            values += [new for new in inside if not any(new is old for old in values)]
    used: list[FunctionType] = []
    own = function.__module__, function.__code__, function.__defaults__
    return checksum(_describe((*own, constant_parameters(function), *values), used)), used


def _codes(code: CodeType) -> list[CodeType]:
    inner = (_codes(value) for value in code.co_consts if isinstance(value, CodeType))
    return [code, *(each for codes in inner for each in codes)]


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _describe(value: Any, used: list[FunctionType]) -> str:
    """Text that is the same in every process. The project's functions go to `used` instead."""
    value = inspect.unwrap(value) if callable(value) else value  # a kernel's or an intrinsic's
    if isinstance(value, FunctionType):
        if _is_library(value.__module__):
            return f"{value.__module__}.{value.__qualname__}"
        used.append(value)
        return "function"
    if isinstance(value, CodeType):
        return _describe(tuple(getattr(value, name) for name in _CODE), used)
    if isinstance(value, tuple):
        items = ", ".join(_describe(item, used) for item in value)
        return f"{getattr(value, '_fields', '')}({items})"
    if isinstance(value, frozenset):
        return str(sorted(_describe(item, used) for item in value))
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.strides} {checksum(value.tobytes())}"
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, type):
        members = list(value) if issubclass(value, enum.Enum) else ()
        fields = getattr(value, "_fields", members), getattr(value, "_field_defaults", ())
        return f"{value.__module__}.{value.__qualname__}{fields}"
    return repr(value)
