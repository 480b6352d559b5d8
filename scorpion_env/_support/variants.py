"""Kernels that come in variants, so that a program compiles only the one that it uses."""

from collections.abc import Callable
from typing import Any

from .jit import Kernel, kernel


def variant(label: str) -> Callable[[Callable[..., Any]], Kernel]:
    """`kernel` for a closure. The label gives it a name of its own, in the cache and the linker."""

    def compile_as(function: Callable[..., Any]) -> Kernel:
        function.__name__ = function.__qualname__ = f"{function.__name__}_{label}"
        return kernel(function)

    return compile_as
