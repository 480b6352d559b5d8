"""The forward and backward pass of a batch through the compiled layers, on all cores."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from scorpion_env._core import CARDS, Recycler, run_in_chunks

from .architecture import POOL_COUNT, Architecture
from .layers import ROWS, Activations, Sizes, Stack, Work, backward_rows, forward_rows
from .nodes import FEATURE_COUNT, GROUP_COUNT, Graphs
from .vectors import Floats, padded

_PARTS, _LEAST_PART = 4, 32
"""A batch is cut the same way on any number of cores, so its gradient adds up the same."""


class CompiledLayers:
    """The message-passing layers with the weights `arrays`, padded to whole vectors."""

    def __init__(self, architecture: Architecture, arrays: Mapping[str, Floats]) -> None:
        self._architecture = architecture
        self._sizes = Sizes(*(getattr(architecture, name) for name in Sizes._fields))
        self._weights = Stack(
            *(_padded(arrays[name], 1 if name == "mix_bias" else 2) for name in Stack._fields)
        )

    def forward(self, graphs: Graphs, for_backward: bool = False) -> tuple[Floats, ...]:
        """Return the cards' last states, their mean and maximum, and if asked the activations.

        The first two are `(n, CARDS, w)` and `(n, 2, w)`, where `w` is the padded width.
        """
        rows, width = len(graphs), padded(self._sizes.width)
        cards, summaries = (np.empty((rows, size, width), np.float32) for size in (CARDS, 2))
        kept = self._new_activations(rows) if for_backward else ()

        def work(part: slice) -> None:
            activations = _rows(kept, part) if kept else self._new_activations(1)
            room = self._sizes, self._weights, self._new_work(), activations
            forward_rows(graphs[part], *room, cards[part], summaries[part])

        _run_in_parts(work, rows)
        return cards, summaries, *kept

    def backward(
        self, graphs: Graphs, results: Sequence[Floats], of_cards: Floats, of_summaries: Floats
    ) -> list[Floats]:
        """Return each weight's gradient, given the `results` of `forward` and their gradients."""
        cards, summaries, *kept = results
        transposes = Stack(*(np.ascontiguousarray(array.mT) for array in self._weights))
        starts = range(0, len(cards) or 1, _part_size(len(cards)))
        sums = {start: Stack(*map(np.zeros_like, self._weights)) for start in starts}

        def work(part: slice) -> None:
            room = self._sizes, transposes, self._new_work(), _rows(kept, part)
            outputs = (cards[part], summaries[part]), (of_cards[part], of_summaries[part])
            backward_rows(graphs[part], *room, *outputs, sums[part.start])

        _run_in_parts(work, len(graphs))
        shapes = self._architecture.shapes()
        return [
            sum(parts[1:], parts[0])[tuple(map(slice, shapes[name]))]
            for name, *parts in zip(Stack._fields, *sums.values(), strict=True)
        ]

    def _new_activations(self, rows: int) -> Activations:
        layers, received, hidden = self._weights.mix.shape
        shapes = (layers, ROWS, received), (layers, CARDS, hidden), (layers + 1, CARDS)
        return Activations(*(_recycled((rows, *shape)) for shape in shapes))

    def _new_work(self) -> Work:
        sizes, (_, received, hidden) = self._sizes, self._weights.mix.shape
        width, pooled = padded(sizes.width), padded(sizes.pooled)
        shapes = {
            "features": (CARDS, FEATURE_COUNT),
            "state": (CARDS, width),
            "own": (CARDS, width),
            "sent": (ROWS, self._weights.send.shape[2]),
            "received": (ROWS, received),
            "hidden": (CARDS, hidden),
            "mean": (1, padded(sizes.message)),
            "pools": (POOL_COUNT, CARDS, pooled),
            "totals": (CARDS, pooled),
        }
        return Work(
            **{name: np.zeros(shape, np.float32) for name, shape in shapes.items()},
            inside=(np.arange(width) < sizes.width).astype(np.float32),
            order=np.zeros((GROUP_COUNT, CARDS), np.uint8),
        )


def _padded(array: Floats, axes: int) -> Floats:
    """Return a copy whose last `axes` are filled up with zeros to whole vectors."""
    kept = array.shape[:-axes]
    result = np.zeros((*kept, *map(padded, array.shape[len(kept) :])), np.float32)
    result[tuple(map(slice, array.shape))] = array
    return result


def _part_size(rows: int) -> int:
    return max(-(-rows // _PARTS), _LEAST_PART)


def _run_in_parts(work: Callable[[slice], None], rows: int) -> None:
    if rows <= _LEAST_PART:
        work(slice(0, rows))
    else:
        run_in_chunks(lambda part, _: work(part), rows, _part_size(rows))


def _rows(activations: Sequence[Floats], part: slice) -> Activations:
    return Activations(*(array[part] for array in activations))


_recycler = functools.lru_cache(maxsize=6)(Recycler)


def _recycled(shape: tuple[int, ...]) -> Floats:
    if shape[0] <= _LEAST_PART:
        return np.empty(shape, np.float32)
    size = math.prod(shape)  # Batches of about the same size share their memory.
    return _recycler(1 << size.bit_length()).take()[:size].reshape(shape)
