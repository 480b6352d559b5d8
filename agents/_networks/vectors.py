"""Eight floats at once, for loops too short for the compiler to vectorise. For kernels only.

A place in an array counts from its first number, whatever its shape, and is not checked.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from scorpion_env._core import data_pointer

intrinsic: Any = extending.intrinsic  # Numba's stubs describe the builder, not the call.

Floats = NDArray[np.float32]

LANES = 8
FLOAT = ir.FloatType()
VECTOR = ir.VectorType(FLOAT, LANES)
_INDICES = ir.VectorType(cgutils.int32_t, LANES)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


@extending.register_model(_Vector)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, VECTOR)


def padded(size: int) -> int:
    """Round `size` up to whole vectors."""
    return -(-size // LANES) * LANES


def build_splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(VECTOR(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def build_multiply_add(builder: Any, first: Any, second: Any, addend: Any) -> Any:
    product = builder.fmul(first, second, flags=["contract"])
    return builder.fadd(addend, product, flags=["contract"])


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = data_pointer(context, builder, signature.args[0], arguments[0])
    return builder.gep(data, [arguments[1]], source_etype=FLOAT)


@intrinsic
def load(typing_context: Any, array: Any, place: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=VECTOR)

    return _Vector()(array, types.int64), build


@intrinsic
def store(typing_context: Any, array: Any, place: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.none(array, types.int64, vector), build


@intrinsic
def splat(typing_context: Any, number: Any) -> Any:
    """Return a vector with the same number in each lane."""
    return _Vector()(types.float32), lambda _, builder, __, values: build_splat(builder, *values)


@intrinsic
def multiply_add(typing_context: Any, first: Any, second: Any, addend: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return build_multiply_add(builder, *arguments)

    return _Vector()(first, second, addend), build


@intrinsic
def where_positive(typing_context: Any, test: Any, vector: Any) -> Any:
    """Return `vector` with a zero in each lane where `test` is zero or less."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kept = builder.fcmp_unordered(">", arguments[0], VECTOR(None))
        return builder.select(kept, arguments[1], VECTOR(None))

    return _Vector()(test, vector), build


@intrinsic
def larger(typing_context: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _Vector()(first, second), build


@intrinsic
def total(typing_context: Any, vector: Any) -> Any:
    """Return the sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (sums,) = arguments
        for step in (4, 2, 1):
            others = _INDICES([lane ^ step for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, others))
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float32(vector), build
