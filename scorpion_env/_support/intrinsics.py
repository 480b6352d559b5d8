"""Machine operations that kernels need and Numba does not offer. Not callable from Python."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # Numba's stubs describe the builder, not the call.

wide: Any = np.int64
"""Make a signed 64-bit integer. In a kernel `int` keeps a byte unsigned, and sums go wrong."""

CACHE_LINE = 64
_BYTE, _POINTER = ir.IntType(8), ir.PointerType()


def data_pointer(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """Return the address of an array's data as an opaque pointer, for an intrinsic to build on.

    llvmlite skips a cast from Numba's typed pointer as needless, and then refuses to store a vector
    through it. A way through a struct does change the type, and compiles to nothing.
    """
    data = cgutils.create_struct_proxy(array_type)(context, builder, array).data
    holder = ir.LiteralStructType([_POINTER])(ir.Undefined)
    return builder.extract_value(builder.insert_value(holder, data, 0), 0)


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
        data = data_pointer(context, builder, flag, arguments[0])
        byte = builder.load_atomic(data, "monotonic", align=1, typ=_BYTE)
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
        data = cgutils.alloca_once(builder, _BYTE, size.literal_value * item_size)
        data.align = 16
        array.data = builder.bitcast(data, array.data.type)
        array.nitems, array.itemsize = (
            array.nitems.type(n) for n in (size.literal_value, item_size)
        )
        array.shape = array.shape.type([size.literal_value])
        array.strides = array.strides.type([item_size])
        return array._getvalue()

    return array_type(size, dtype), build


@intrinsic
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Start to load the cache line at byte `offset`, to be written soon. This changes no result."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = data_pointer(context, builder, array, arguments[0])
        for_writing, into_all_levels, as_data = map(ir.IntType(32), (1, 3, 1))
        address = builder.gep(data, [arguments[1]], source_etype=_BYTE)
        values = [address, for_writing, into_all_levels, as_data]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [_POINTER], kind), values)

    return types.none(array, types.int64), build
