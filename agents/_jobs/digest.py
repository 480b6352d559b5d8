"""Hashes of code and of objects, by which a folder of shards notices that either has changed.

A pickle's bytes will not do for an object: they hold addresses and file names, and only the name of
code that can be imported. So a user's own functions, classes and modules are hashed by their
contents, and an installed library by its version and the source file of the part in use.
"""

import collections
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

from numba.extending import is_jitted

_OURS = ("scorpion_env", "scorpion_agents")
_ATOMS = (type(None), type(...), bool, int, float, complex, str)
_IMMUTABLE_TYPE = 1 << 8  # the flag of a class that is written in C
_ATTRIBUTES = {
    types.CodeType: ("co_code", "co_consts", "co_names", "co_varnames", "co_exceptiontable"),
    types.MethodType: ("__func__", "__self__"),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    functools.cached_property: ("func",),
}
# What Python adds to a class or module: where it was typed, and caches that fill with use.
_BOOKKEEPING = {
    *("__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__"),
    *("__dict__", "__weakref__", "__module__", "__firstlineno__", "__annotations__"),
    *("__slotnames__", "__warningregistry__", "_abc_impl", "__dataclass_fields__"),
}


@functools.cache
def our_source_hash() -> str:
    """Return the hash of both packages of scorpion-env."""
    return digest([_source(package) for package in _OURS])


def digest(root: object, outer: Any = None) -> str:
    """Hash all that `root` holds and runs, alike in every process. Fails where pickling does.

    `outer` holds the objects that were met on the way to the set of which `root` is a member.
    """
    hasher = hashlib.sha256()
    waiting: list[Any] = [root]
    seen = collections.ChainMap({}, outer or {})  # It holds each value, so no id is used again.
    while waiting:
        value = waiting.pop()
        if type(value) is bytes:
            hasher.update(b"bytes %d %b" % (len(value), value))
        elif type(value) in _ATOMS:
            hasher.update(f"{hex(value) if type(value) is int else ascii(value)};".encode())
        elif id(value) in seen:
            hasher.update(seen[id(value)][0])
        else:
            if not isinstance(value, tuple | frozenset):  # Equal constants may or may not be one.
                seen[id(value)] = hasher.digest(), value
            is_set = type(value) in (set, frozenset)  # Its order differs from process to process.
            parts = sorted(digest(item, seen) for item in value) if is_set else _parts(value)
            hasher.update(f"{type(value).__name__} of {len(parts)};".encode())
            waiting += reversed(parts)
    return hasher.hexdigest()[:16]


def _parts(value: Any) -> list[Any]:
    """Return the parts of `value`: what pickling takes, unless that is a name or an address."""
    torch = sys.modules.get("torch")
    if type(value) in (list, tuple):
        return list(value)
    if type(value) in (dict, types.MappingProxyType):
        return [*value, *value.values()]
    if type(value) in _ATTRIBUTES:
        return [getattr(value, name) for name in _ATTRIBUTES[type(value)]]
    if is_jitted(value):
        return [value.py_func]
    if torch and isinstance(value, torch.Tensor):
        flat = value.detach().cpu().to_dense().contiguous().reshape(-1)
        return [str(value.dtype), tuple(value.shape), flat.view(torch.uint8).numpy().tobytes()]
    if isinstance(value, types.FunctionType):
        code, scope = value.__code__, value.__globals__
        cells = [cell.cell_contents for cell in value.__closure__ or () if cell != types.CellType()]
        held = [code.co_qualname, cells, value.__defaults__, value.__kwdefaults__]
        if library := _library(scope.get("__name__", "")):  # Only its wrappers are the user's.
            return [library, *held, vars(value) if "<locals>" in code.co_qualname else None]
        return [code, *held, vars(value), *_names_used(code, scope)]
    if isinstance(value, types.ModuleType):
        return [_library(value.__name__) or _members(value)]
    if isinstance(value, type):
        library = _library(value.__module__) if _is_importable(value) else None
        if library or value.__flags__ & _IMMUTABLE_TYPE:
            return [value.__qualname__, library]
        return [value.__qualname__, type(value), value.__bases__, _members(value)]
    reduce = copyreg.dispatch_table.get(type(value))
    reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(reduced, str):  # It is pickled by name, as a cached function is.
        state = getattr(value, "__module__", None), getattr(value, "__dict__", None)
        return [reduced, type(value), state]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _names_used(code: types.CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """Yield the globals that `code` reads, and the source of the packages that it imports."""
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in scope:
            yield name, scope[name]
        elif instruction.opname == "IMPORT_NAME":
            yield _source(name) or _source(scope.get("__package__"))  # or else a relative import
        elif isinstance(name, types.CodeType):
            yield from _names_used(name, scope)


def _members(owner: object) -> dict[str, Any]:
    return {name: value for name, value in sorted(vars(owner).items()) if name not in _BOOKKEEPING}


def _is_importable(kind: type) -> bool:
    """Return whether a class is found by its name. One from a library's factory is not."""
    found: object = sys.modules.get(kind.__module__)
    for name in kind.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is kind


def _library(module: str) -> Any:
    """Return what identifies the code of a library's module, or None for a user's own."""
    package = module.partition(".")[0]
    own, top = (getattr(sys.modules.get(key), "__dict__", {}) for key in (module, package))
    file = own.get("__file__") or top.get("__file__")
    if package in _OURS or (package in sys.stdlib_module_names and not file):
        return module
    if file and package != "__main__" and _is_installed(file):
        return f"{module} {top.get('__version__')} {_file_hash(file)}"
    return None


def _source(module: str | None) -> list[bytes]:
    """Read the source files of a module's package without importing it; none for a library."""
    package = (module or "").partition(".")[0]
    if not (spec := package and importlib.util.find_spec(package)):
        return []
    folders = spec.submodule_search_locations or ()
    places = [*folders] or [spec.origin] * spec.has_location
    own = [Path(p) for p in places if p and (package in _OURS or not _is_installed(p))]
    files = [file for place in own for file in sorted(place.rglob("[!.]*.py"))] if folders else own
    return [file.read_bytes() for file in files]


@functools.cache
def _file_hash(file: str) -> str:
    return digest(Path(file).read_bytes()) if file.endswith(".py") and Path(file).exists() else ""


def _is_installed(file: str) -> bool:
    path, standard = Path(file), sysconfig.get_path("stdlib")
    return path.is_relative_to(standard) or bool({"site-packages", "dist-packages"} & {*path.parts})
