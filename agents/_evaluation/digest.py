"""A digest of all that an object holds and runs, which is the same in every process.

It takes in what pickling would send to a worker. The pickle's own bytes will not do: they hold
addresses and file names, which change, and only the name of what can be imported, which does not.
So a user's own functions, classes and modules are digested by their contents, and only an installed
library by its name, its version and the file that defines the part in use.
"""

import copyreg
import dis
import functools
import hashlib
import importlib.util
import sys
import sysconfig
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scorpion_env._core import checksum

_OURS = ("scorpion_agents", "scorpion_env")
_IMMUTABLE, _HEAP_TYPE = 1 << 8, 1 << 9  # flags of a type
_ATOMS = (type(None), type(...), bool, int, float, complex, str)
_BY_NAME = ("__module__", "__dict__")
# What Python adds to a class or module: where it was typed, and caches that fill with use.
_BOOKKEEPING = {
    *("__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__"),
    *("__dict__", "__weakref__", "__module__", "__firstlineno__", "__annotations__"),
    *("__slotnames__", "__warningregistry__", "_abc_impl", "__dataclass_fields__"),
}


class OpaqueError(Exception):
    """The object holds something, such as a lock or a connection, that cannot be read."""


def digest(value: object) -> str:
    """Equal only for objects that are the same in all that they hold and run."""
    try:
        return _digest(value, {}).hex()
    except MemoryError:
        raise
    except Exception as error:  # A user's object can raise anything.
        raise OpaqueError(str(error)) from error


def _digest(root: object, seen: dict[int, tuple[int, object]]) -> bytes:
    """Each value is hashed before its parts. `seen` also keeps ids from being used again."""
    hasher, waiting = hashlib.sha256(), [root]
    while waiting:
        value = waiting.pop()
        if type(value) is bytes:
            hasher.update(b"bytes %d %b" % (len(value), value))
        elif type(value) in _ATOMS:
            hasher.update(f"{hex(value) if type(value) is int else ascii(value)};".encode())
        elif id(value) in seen:
            hasher.update(b"as %d;" % seen[id(value)][0])
        else:
            if not isinstance(value, tuple | frozenset):  # Equal constants may or may not be one.
                seen[id(value)] = len(seen), value
            parts = _parts(value, seen)
            hasher.update(f"{type(value).__name__} of {len(parts)};".encode())
            waiting += reversed(parts)
    return hasher.digest()


def _digest_apart(value: object, seen: dict[int, tuple[int, object]]) -> bytes:
    known, result = len(seen), _digest(value, seen)
    while len(seen) > known:
        seen.popitem()
    return result


def _parts(value: Any, seen: dict[int, tuple[int, object]]) -> list[Any]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) in (dict, types.MappingProxyType):
        return [*value, *value.values()]
    if type(value) in (set, frozenset):  # Their order differs from process to process.
        return sorted(_digest_apart(item, seen) for item in value)
    if isinstance(value, types.CodeType):
        names = value.co_names, value.co_varnames, value.co_freevars, value.co_exceptiontable
        return [value.co_code, value.co_consts, value.co_argcount, value.co_flags, *names]
    if isinstance(value, types.FunctionType):
        return _function_parts(value)
    if isinstance(value, types.ModuleType):
        return [value.__name__, _library(value.__name__) or _members(value)]
    if isinstance(value, type):
        library = _library(str(value.__module__)) if _is_importable(value) else None
        if library or _is_compiled(value):
            return [value.__qualname__, library]
        return [value.__qualname__, (type(value), value.__bases__, _members(value))]
    return _object_parts(value)


def _function_parts(function: types.FunctionType) -> list[Any]:
    cells = [cell.cell_contents for cell in function.__closure__ or () if cell != types.CellType()]
    held = [function.__defaults__, function.__kwdefaults__, cells]
    module, code = function.__globals__.get("__name__", ""), function.__code__
    if library := _library(module):
        made_for_the_user = "<locals>" in code.co_qualname  # such as a decorator's wrapper
        return [code.co_qualname, library, *held, vars(function) if made_for_the_user else None]
    return [code, *held, vars(function), *_used(code, function.__globals__)]


def _used(code: types.CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The globals that `code` reads, and the source of the user's modules that it imports."""
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in scope:
            yield name, scope[name]
        elif instruction.opname == "IMPORT_NAME":
            yield from _sources(name.partition(".")[0], scope)
        elif isinstance(name, types.CodeType):
            yield from _used(name, scope)


def _sources(package: str, scope: dict[str, Any]) -> Iterator[bytes]:
    """A module that may not be imported yet can be told only by its files."""
    spec = importlib.util.find_spec(package) if package and package not in _OURS else None
    if spec is None and scope.get("__package__"):  # A relative import.
        spec = importlib.util.find_spec(scope["__package__"].partition(".")[0])
    if spec is not None:
        folders = spec.submodule_search_locations or ()
        places = [*folders] or [spec.origin] * spec.has_location
        for place in (Path(place) for place in places if place and not _is_installed(place)):
            yield from map(Path.read_bytes, sorted(place.rglob("*.py")) if folders else [place])


def _object_parts(value: Any) -> list[Any]:
    """What pickling takes, except where that holds an address or fails for plain code."""
    torch, numba = sys.modules.get("torch"), sys.modules.get("numba.extending")
    if torch and isinstance(value, torch.Tensor):
        flat = value.detach().cpu().to_dense().contiguous().reshape(-1)
        raw = flat.view(torch.uint8).numpy().tobytes()
        return [type(value), str(value.dtype), tuple(value.shape), raw]
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return [str(value.dtype), value.shape, value.tobytes()]
    if numba and numba.is_jitted(value):
        return [value.py_func]
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, functools.cached_property):
        return [value.func]
    reduce = copyreg.dispatch_table.get(type(value))
    reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(reduced, str):  # It is pickled by name, as a cached function is.
        return [reduced, type(value), *(getattr(value, name, None) for name in _BY_NAME)]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _members(owner: object) -> dict[str, Any]:
    return {name: value for name, value in sorted(vars(owner).items()) if name not in _BOOKKEEPING}


def _is_importable(kind: type) -> bool:
    """Whether it is compiled, or found by its name. One that a factory made is its maker's."""
    found: object = sys.modules.get(str(kind.__module__))
    for name in kind.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is kind or _is_compiled(kind)


def _is_compiled(kind: type) -> bool:
    return not kind.__flags__ & _HEAP_TYPE or bool(kind.__flags__ & _IMMUTABLE)


def _library(module: str) -> str | None:
    """What stands for the code of a library's module; None for a user's own."""
    name = module.partition(".")[0]
    own, package = (getattr(sys.modules.get(key), "__dict__", {}) for key in (module, name))
    file = own.get("__file__") or package.get("__file__")
    if name in sys.stdlib_module_names and (not file or _is_installed(file)):
        return module
    if file and name != "__main__" and (name in _OURS or _is_installed(file)):
        return f"{module} {package.get('__version__')} {_source_digest(file)}"
    return None


@functools.cache
def _source_digest(file: str) -> str:
    return checksum(Path(file).read_bytes()) if file.endswith(".py") and Path(file).exists() else ""


@functools.cache
def _is_installed(file: str) -> bool:
    path, standard = Path(file), sysconfig.get_path("stdlib")
    return path.is_relative_to(standard) or bool({"site-packages", "dist-packages"} & {*path.parts})
