"""Ask the processor for memory before it is needed."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .intrinsics import intrinsic
from .jit import kernel

CACHE_LINE = 64
_FOR_WRITING, _INTO_ALL_LEVELS, _AS_DATA = 1, 3, 1


@intrinsic
def _prefetch_byte(typing_context: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.create_struct_proxy(array)(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(data, ir.IntType(8).as_pointer()), [arguments[1]])
        values = [address, *map(ir.IntType(32), (_FOR_WRITING, _INTO_ALL_LEVELS, _AS_DATA))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), values
        )

    return types.none(array, types.int64), build


@kernel
def prefetch(array: Any) -> None:
    """Start to load a contiguous array that is about to be written. This changes no result."""
    for offset in range(0, array.nbytes, CACHE_LINE):
        _prefetch_byte(array, offset)
