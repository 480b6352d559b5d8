"""A product of small matrices that kernels can call.

A library's would need the interpreter between one product and the next, and threads of its own.
The rows of the result are a multiple of four, and its columns whole vectors.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from scorpion_env._core import data_pointer, kernel

from .vectors import FLOAT, LANES, VECTOR, Floats, build_multiply_add, build_splat, intrinsic

_TILE_ROWS = 4


def _tile_of(vectors: int) -> Any:
    """Make an intrinsic that adds up `_TILE_ROWS` rows of so many vectors, all in registers."""

    @intrinsic
    def tile(typing_context: Any, out: Any, left: Any, right: Any, where: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            out_at, left_at, right_at = (
                data_pointer(context, builder, kind, value)
                for kind, value in zip(signature.args[:3], arguments, strict=False)
            )
            row, column, width, depth, row_step, depth_step = cgutils.unpack_tuple(
                builder, arguments[3]
            )
            rows = [builder.add(row, row.type(index)) for index in range(_TILE_ROWS)]
            columns = [builder.add(column, row.type(LANES * index)) for index in range(vectors)]

            def cell(data: Any, line: Any, place: Any) -> Any:
                index = builder.add(builder.mul(line, width), place)
                return builder.gep(data, [index], source_etype=FLOAT)

            def vector(address: Any) -> Any:
                return builder.load(address, align=4, typ=VECTOR)

            cells = [cell(out_at, line, place) for line in rows for place in columns]
            sums = [cgutils.alloca_once_value(builder, vector(at)) for at in cells]
            with cgutils.for_range(builder, depth) as loop:
                parts = [vector(cell(right_at, loop.index, at)) for at in columns]
                step, totals = builder.mul(loop.index, depth_step), iter(sums)
                for line in rows:
                    index = builder.add(builder.mul(line, row_step), step)
                    address = builder.gep(left_at, [index], source_etype=FLOAT)
                    factor = build_splat(builder, builder.load(address, typ=FLOAT))
                    for part, total in zip(parts, totals, strict=False):
                        term = build_multiply_add(builder, factor, part, vector(total))
                        builder.store(term, total)
            for at, total in zip(cells, sums, strict=True):
                builder.store(vector(total), at, align=4)

        return types.none(out, left, right, where), build

    return tile


_tile_1, _tile_2, _tile_3 = map(_tile_of, (1, 2, 3))


@kernel
def _add_tiles(
    out: Floats, left: Floats, right: Floats, depth: int, row_step: int, depth_step: int
) -> None:
    column, width = 0, out.shape[1]
    while column < width:
        left_over = (width - column) // LANES
        vectors = 2 if left_over == 4 else min(left_over, 3)  # A tile of one is half as fast.
        for row in range(0, len(out), _TILE_ROWS):
            where = row, column, width, depth, row_step, depth_step
            if vectors == 3:
                _tile_3(out, left, right, where)
            elif vectors == 2:
                _tile_2(out, left, right, where)
            else:
                _tile_1(out, left, right, where)
        column += vectors * LANES


@kernel
def add_product(out: Floats, left: Floats, right: Floats, depth: int) -> None:
    """Compute `out += left[:, :depth] @ right[:depth]`."""
    _add_tiles(out, left, right, depth, left.shape[1], np.int64(1))


@kernel
def add_transposed_product(out: Floats, left: Floats, right: Floats) -> None:
    """Compute `out += left[:, : len(out)].T @ right`."""
    _add_tiles(out, left, right, len(right), np.int64(1), left.shape[1])
