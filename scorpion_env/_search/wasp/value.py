"""The probability of winning a position, by a network small enough to judge millions in a second.

Its weights are rows of `WIDTH` numbers: one for each feature, which are summed; then a second
layer's matrix and bias; and last the output's weights.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from ..._game.moves import State
from ..._support.intrinsics import data_pointer, intrinsic, lowest, scratch, wide
from ..._support.jit import kernel
from .features import FEATURES, MOST_FEATURES, describe

Weights = NDArray[np.float32]
WIDTH = 64
BIAS, OUTPUT, ROWS = range(FEATURES + WIDTH, FEATURES + WIDTH + 3)


@intrinsic
def add_row(typing_context: Any, total: Any, row: Any, factor: Any) -> Any:
    """Compute `total += row * factor` on `WIDTH` floats as one vector, which Numba would unroll."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), WIDTH)
        target = data_pointer(context, builder, total, arguments[0])
        source = data_pointer(context, builder, row, arguments[1])
        first = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
        product = builder.fmul(builder.load(source, align=4, typ=vector), spread)
        result = builder.fadd(builder.load(target, align=4, typ=vector), product)
        builder.store(result, target, align=4)

    return types.void(total, row, types.float32), build


@kernel
def log_odds(weights: Weights, state: State, hidden: int, dealing: bool) -> np.float32:
    """Return the log odds of a win. The arguments are those of `describe`."""
    bag = scratch(MOST_FEATURES, np.int16)
    first, second = scratch(WIDTH, np.float32), scratch(WIDTH, np.float32)
    inputs = scratch(WIDTH, np.float32)  # a copy of `first`, which can then stay in registers
    size, total, active = describe(state, hidden, dealing, bag), np.float32(0), 0
    first[:] = 0
    second[:] = 0
    for index in range(size):
        add_row(first, weights[np.uint16(bag[index])], 1)
    add_row(second, weights[BIAS], 1)
    for unit in range(WIDTH):
        inputs[unit] = first[unit]
        active |= wide(first[unit] > 0) << unit
    while active:
        unit, active = lowest(active), active & active - 1
        add_row(second, weights[FEATURES + unit], inputs[unit])
    for unit in range(WIDTH):
        total += weights[OUTPUT, unit] * max(second[unit], np.float32(0))
    return total


def probability(logs: NDArray[np.floating]) -> NDArray[np.float64]:
    """Turn log odds into probabilities."""
    return 0.5 + 0.5 * np.tanh(logs / 2, dtype=np.float64)
