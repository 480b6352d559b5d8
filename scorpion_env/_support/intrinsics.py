"""Machine operations that kernels need and Numba does not offer. Not callable from Python."""

from typing import Any

import numpy as np
from numba import extending, types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

intrinsic: Any = extending.intrinsic  # Numba's stubs describe the builder, not the call.

wide: Any = np.int64
"""Make a signed 64-bit integer. In a kernel `int` keeps a byte unsigned, and sums go wrong."""


@intrinsic
def lowest(typing_context: Any, bits: Any) -> Any:
    """The index of the lowest set bit; `bits` must not be zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), build


@intrinsic
def count(typing_context: Any, bits: Any) -> Any:
    """The number of set bits."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), build


@intrinsic
def is_raised(typing_context: Any, flag: Any) -> Any:
    """Whether `flag[0]` is non-zero, read afresh each time because another thread sets it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(flag)(context, builder, arguments[0]).data
        value = builder.load_atomic(data, "monotonic", context.get_abi_sizeof(data.type.pointee))
        return cgutils.is_true(builder, value)

    return types.boolean(flag), build


@intrinsic(prefer_literal=True)
def scratch(typing_context: Any, size: Any, dtype: Any) -> Any:
    """An uninitialised array of constant `size` on the stack, valid until the kernel returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(array_type.dtype)
        item_size = context.get_constant(types.intp, context.get_abi_sizeof(item))
        array = context.make_array(array_type)(context, builder)
        data = cgutils.alloca_once(builder, item, size=size.literal_value)
        data.align = 16
        populate_array(array, data, [arguments[0]], [item_size], item_size, meminfo=None)
        return array._getvalue()

    return array_type(size, dtype), build
