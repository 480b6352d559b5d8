"""A kernel as Numba sees it: what to do when it is called with types that are new to it."""

import contextlib
import functools
import gc
import logging
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, cast

import llvmlite
import numba
from numba import types
from numba.core import config, registry, typing
from numba.core.compiler_lock import global_compiler_lock

from . import compiler
from .files import checksum
from .kernel_cache import KernelFiles, say_once
from .stamps import constant_parameters, stamp, type_stamp

_LOG = logging.getLogger(__name__)
_FORMAT = 1
"""Raise this when `compiler` changes what it makes."""
_SETTINGS = "OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE"
_LITERALS = (types.IntegerLiteral, types.BooleanLiteral)


class Dispatcher(registry.CPUDispatcher):
    """Compiles by `compiler`, through the cache. Where that fails, Numba does it its own way."""

    def __init__(self, py_func: Callable[..., Any], locals: Any, targetoptions: Any) -> None:
        super().__init__(py_func, locals, targetoptions)
        self._parts: dict[tuple[Any, ...], compiler.Part] = {}
        self._plain = False
        self._name = py_func.__name__

    def compile(self, sig: Any) -> Any:
        """Called for a call from Python."""
        return self._either(self._compile, super().compile, sig)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Called for a call from compiled code, while its types are worked out ..."""
        return self._either(self._call_template, super().get_call_template, args, kws)

    def get_overload(self, sig: Any) -> Any:
        """... and while its code is made."""
        return (self, sig) if sig in self._parts else super().get_overload(sig)

    def _either(self, ours: Callable[..., Any], numbas: Callable[..., Any], *given: Any) -> Any:
        if self._plain:
            return numbas(*given)
        try:
            with global_compiler_lock, _no_collecting():
                return ours(*given)
        except Exception:
            self._plain = True
            _LOG.debug("%s is left to Numba", self._name, exc_info=True)
        result = numbas(*given)  # A mistake in the kernel shows here, in Numba's usual words.
        say_once(f"compiling in every run: the cache does not fit Numba {numba.__version__}")
        return result

    def _compile(self, arguments: tuple[Any, ...]) -> Any:
        if arguments not in self.overloads:
            version = self._version(arguments)
            part, program = self._files.load(version) or (None, None)
            if program:
                record = compiler.load(program)
            else:
                self._files.announce()
                part = part or self._part(arguments)
                program, record = compiler.make_program(part)
                self._files.save(version, (part, program))
            self.add_overload(record)
        compiled: Any = self.overloads[arguments]
        return compiled.entry_point

    def _call_template(self, arguments: Any, keywords: Any) -> Any:
        parameters, arguments = self.fold_argument_types(arguments, keywords)
        # Numba would compile a kernel anew for each constant, even for a counter's first value.
        constants = constant_parameters(self.py_func)
        arguments = tuple(
            kind.literal_type if isinstance(kind, _LITERALS) and name not in constants else kind
            for name, kind in zip(parameters.parameters, arguments, strict=True)
        )
        cases = [self._part(arguments).signature]
        template = typing.make_concrete_template(self._name, self._name, cases)
        return template, parameters, arguments, {}

    def _part(self, arguments: tuple[Any, ...]) -> compiler.Part:
        if arguments not in self._parts:
            version = self._version(arguments)
            part, _ = self._files.load(version) or (None, None)
            if not part:
                self._files.announce()
                name = f"kernel_{self._name}_{version}"
                with self._compiling_counter:
                    part = compiler.make_part(self.py_func, arguments, self.targetoptions, name)
                self._files.save(version, (part, None))
            compiler.offer(part, (self, arguments))
            self._parts[arguments] = part
        return self._parts[arguments]

    @functools.cached_property
    def _stamp(self) -> str:  # Not at once: a kernel may use what is defined below it.
        versions = _FORMAT, numba.__version__, llvmlite.__version__
        return _digest(versions, self.targetoptions, stamp(cast(FunctionType, self.py_func)))

    @functools.cached_property
    def _files(self) -> KernelFiles:
        return KernelFiles(self.py_func, self._stamp)

    def _version(self, arguments: tuple[Any, ...]) -> str:
        settings = tuple(getattr(config, name) for name in _SETTINGS)
        return _digest(self._stamp, type_stamp(arguments), compiler.processor(), settings)


def _digest(*values: object) -> str:
    return checksum(repr(values).encode())[:16]


@contextlib.contextmanager
def _no_collecting() -> Iterator[None]:
    """Compiling makes many objects and frees few, so looking for garbage is time lost."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
