"""Machine operations that kernels need and Numba does not offer. Not callable from Python."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # Numba's stubs describe the builder, not the call.

wide: Any = np.int64
"""Make a signed 64-bit integer. In a kernel `int` keeps a byte unsigned, and sums go wrong."""


@intrinsic
def lowest(typing_context: Any, bits: Any) -> Any:
    """Return the index of the lowest set bit; `bits` must not be zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), build


@intrinsic
def count(typing_context: Any, bits: Any) -> Any:
    """Return the number of set bits."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), build


@intrinsic
def is_raised(typing_context: Any, flag: Any) -> Any:
    """Return whether the byte `flag[0]` is set. It is read afresh, as another thread sets it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.create_struct_proxy(flag)(context, builder, arguments[0]).data
        byte = builder.load_atomic(data, "monotonic", align=1)
        return builder.icmp_unsigned("!=", byte, byte.type(0))

    return types.boolean(flag), build


@intrinsic(prefer_literal=True)
def scratch(typing_context: Any, size: Any, dtype: Any) -> Any:
    """Return an uninitialised array of constant `size`, on the stack until the kernel returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")
    item_size = getattr(dtype.dtype, "size", None) or np.dtype(dtype.dtype.name).itemsize

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = cgutils.create_struct_proxy(array_type)(context, builder)  # All fields start at 0.
        data = cgutils.alloca_once(builder, ir.IntType(8), size.literal_value * item_size)
        data.align = 16
        array.data = builder.bitcast(data, array.data.type)
        array.nitems, array.itemsize = (
            array.nitems.type(n) for n in (size.literal_value, item_size)
        )
        array.shape = array.shape.type([size.literal_value])
        array.strides = array.strides.type([item_size])
        return array._getvalue()

    return array_type(size, dtype), build
