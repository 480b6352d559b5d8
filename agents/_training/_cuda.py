"""Replay a function of tensors as a CUDA graph, so that a GPU never waits for Python."""

from collections.abc import Callable

import torch
from torch import Tensor

_WARM_UP_CALLS = 3  # in which torch compiles and optimisers make their state


class Replayed:
    """`function`, recorded once and then replayed. Off a GPU it is simply called.

    Every call must pass tensors of the same shapes, and overwrites the result of the one before.
    """

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function = function
        self._calls = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, *inputs: Tensor) -> Tensor:
        if not inputs[0].is_cuda:
            return self._function(*inputs)
        self._calls += 1
        with torch.cuda.device(inputs[0].device):
            if self._calls <= _WARM_UP_CALLS:
                return self._warm_up(inputs)
            return self._replay(inputs)

    def _warm_up(self, inputs: tuple[Tensor, ...]) -> Tensor:
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):  # as the recording, off the default stream
            result = self._function(*inputs)
        torch.cuda.synchronize()
        return result

    def _replay(self, inputs: tuple[Tensor, ...]) -> Tensor:
        if self._graph is None:
            self._inputs = [tensor.clone() for tensor in inputs]
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph):
                self._result = self._function(*self._inputs)
        for recorded, tensor in zip(self._inputs, inputs, strict=True):
            recorded.copy_(tensor)
        self._graph.replay()
        return self._result
