"""A batch's pass through the compiled layers, forward and back, on all cores."""

import functools
import math
from collections.abc import Callable, Mapping

import numpy as np

from scorpion_env._core import CARDS, Recycler, run_in_chunks

from .architecture import POOL_COUNT, Architecture
from .layers import ROWS, Sizes, Stack, Trace, Work, pass_back, pass_messages
from .nodes import FEATURE_COUNT, GROUP_COUNT, Graphs
from .vectors import Floats, padded

_PARTS, _LEAST_PART = 4, 32
"""A batch is cut the same way on any number of cores, so its gradient adds up the same."""


class Pass:
    """Passes messages on `graphs`. With `traced` it keeps what `gradients` needs.

    Attributes:
        outputs: Each card's last state, `(n, CARDS, width)`, and their mean and maximum,
            `(n, 2, width)`.
    """

    def __init__(
        self, architecture: Architecture, arrays: Mapping[str, Floats], graphs: Graphs, traced: bool
    ) -> None:
        self._architecture, self._graphs = architecture, graphs
        self._sizes = Sizes(*(getattr(architecture, name) for name in Sizes._fields))
        self._weights = Stack(
            *(_padded(arrays[name], 1 if name == "mix_bias" else 2) for name in Stack._fields)
        )
        rows, width = len(graphs), architecture.width
        self._part = max(-(-rows // _PARTS), _LEAST_PART)
        self._trace = self._new_trace(rows) if traced else None
        cards, summaries = (
            np.empty((rows, size, padded(width)), np.float32) for size in (CARDS, 2)
        )
        self._outputs = cards, summaries
        self.outputs = cards[..., :width], summaries[..., :width]

        def forward(part: slice) -> None:
            trace = _rows(self._trace, part) if self._trace else self._new_trace(1)
            room = self._sizes, self._weights, self._new_work(), trace
            pass_messages(graphs[part], *room, cards[part], summaries[part])

        self._run(forward)

    def gradients(self, of_cards: Floats, of_summaries: Floats) -> list[Floats]:
        """The gradient of each array of a `Stack`, given those of the outputs."""
        trace, (cards, summaries) = self._trace, self._outputs
        of_cards, of_summaries = (_padded(part, 1) for part in (of_cards, of_summaries))
        assert trace is not None
        transposes = Stack(*(np.ascontiguousarray(array.mT) for array in self._weights))
        starts = range(0, len(cards), self._part)
        sums = {start: Stack(*map(np.zeros_like, self._weights)) for start in {0, *starts}}

        def back(part: slice) -> None:
            room = self._sizes, transposes, self._new_work(), _rows(trace, part)
            outputs = (cards[part], summaries[part]), (of_cards[part], of_summaries[part])
            pass_back(self._graphs[part], *room, *outputs, sums[part.start])

        self._run(back)
        shapes = self._architecture.shapes()
        return [
            sum(parts[1:], parts[0])[tuple(map(slice, shapes[name]))]
            for name, *parts in zip(Stack._fields, *sums.values(), strict=True)
        ]

    def _run(self, work: Callable[[slice], None]) -> None:
        rows = len(self._graphs)
        if rows <= self._part:
            work(slice(0, rows))
        else:
            run_in_chunks(lambda part, _: work(part), rows, self._part)

    def _new_trace(self, rows: int) -> Trace:
        layers, heard, hidden = self._weights.mix.shape
        shapes = (layers, ROWS, heard), (layers, CARDS, hidden), (layers + 1, CARDS)
        return Trace(*(_recycled((rows, *shape)) for shape in shapes))

    def _new_work(self) -> Work:
        sizes, (_, heard, hidden) = self._sizes, self._weights.mix.shape
        width, pooled = padded(sizes.width), padded(sizes.pooled)
        shapes = {
            "features": (CARDS, FEATURE_COUNT),
            "state": (CARDS, width),
            "own": (CARDS, width),
            "sent": (ROWS, self._weights.send.shape[2]),
            "heard": (ROWS, heard),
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
    """A copy whose last `axes` are filled up with zeros to whole vectors."""
    kept = array.shape[:-axes]
    result = np.zeros((*kept, *map(padded, array.shape[len(kept) :])), np.float32)
    result[tuple(map(slice, array.shape))] = array
    return result


def _rows(trace: Trace, part: slice) -> Trace:
    return Trace(*(array[part] for array in trace))


_recycler = functools.lru_cache(maxsize=6)(Recycler)


def _recycled(shape: tuple[int, ...]) -> Floats:
    if shape[0] <= _LEAST_PART:
        return np.empty(shape, np.float32)
    size = math.prod(shape)  # Batches of about the same size share their memory.
    return _recycler(1 << size.bit_length()).take()[:size].reshape(shape)
