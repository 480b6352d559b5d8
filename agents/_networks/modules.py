"""The networks as torch modules."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .architecture import Architecture
from .forward import LABELLED, Arrays, Operations, Weights, forward
from .torch_layers import pass_messages
from .torch_ops import graphs_of


class _Torch(Operations):
    def relu(self, x: Tensor) -> Tensor:
        return x.relu()

    def sigmoid(self, x: Tensor) -> Tensor:
        return x.sigmoid()

    def dense(self, x: Tensor, matrix: Tensor, bias: Tensor) -> Tensor:
        return torch.addmm(bias, x, matrix)

    def join(self, *columns: Tensor) -> Tensor:
        return torch.cat(columns, 1)

    def gather(self, x: Tensor, columns: Tensor) -> Tensor:
        return x.gather(1, columns)

    def select(self, x: Tensor, rows: Tensor) -> Tensor:
        return x.index_select(0, rows)

    def nonzero(self, flags: Tensor) -> Tensor:
        return flags.nonzero()[:, 0]

    def sum_into(self, size: int, rows: Tensor, x: Tensor) -> Tensor:
        return x.new_zeros(size, x.shape[1]).index_add_(0, rows, x)

    def to_numpy(self, x: Tensor) -> np.ndarray:
        return x.detach().float().cpu().numpy()

    def from_numpy(self, x: np.ndarray, like: Tensor) -> Tensor:
        tensor = torch.tensor(x, device=like.device)
        return tensor.to(like.dtype) if tensor.is_floating_point() else tensor

    def without_autocast(self, like: Tensor) -> Any:
        return torch.autocast(like.device.type, enabled=False)

    def card_states(
        self, shape: Architecture, weights: Weights, cards: Tensor
    ) -> tuple[Tensor, ...]:
        graphs = graphs_of(cards)
        return graphs, *pass_messages(shape, graphs, weights)


TORCH = _Torch()


class Network(nn.Module):
    """One of our networks. Observations go in; logits `(n, actions)` and values `(n,)` come out."""

    labelled: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.observation, self.reveal_hidden = architecture.observation, architecture.reveal_hidden
        self.weights = nn.ParameterDict(
            {name: _initial(name, shape) for name, shape in architecture.shapes().items()}
        )
        if "scale" in self.weights:
            self.weights["scale"].copy_(
                torch.tensor(1 / architecture.observation_space.high.ravel())
            )
        self.register_buffer("labelled", torch.zeros(()))
        self.register_load_state_dict_pre_hook(_with_the_flag)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits, values, *_ = self.outputs(observations)
        return logits, values

    def outputs(self, observations: Tensor) -> tuple[Tensor, ...]:
        """Return logits and values, and then from a graph its logits of the solver's labels."""
        return forward(self.architecture, self._tensors(), observations, TORCH)

    def arrays(self) -> Arrays:
        """Return a copy of the weights, as files hold them."""
        return {name: as_array(tensor) for name, tensor in self._tensors().items()}

    def load_arrays(self, arrays: Arrays) -> None:
        """Load weights, also of a smaller card graph: extra layers and features start at zero."""
        with torch.no_grad():
            for name, tensor in self._tensors().items():
                if name in ("embed", "write"):
                    tensor.zero_()
                tensor[tuple(map(slice, arrays[name].shape))] = tensor.new_tensor(arrays[name])

    def _tensors(self) -> dict[str, Tensor]:
        return {**dict(self.weights.items()), LABELLED: self.labelled}


def _initial(name: str, shape: tuple[int, ...]) -> nn.Parameter:
    if name.endswith("bias") or name == "scale":
        return nn.Parameter(torch.zeros(shape), requires_grad=name != "scale")
    gain = 0.05 if name.endswith("head") else 0.5 if name == "write" else 1.0
    return nn.Parameter(torch.randn(shape) * gain / shape[-2] ** 0.5)


def _with_the_flag(module: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Let a `state_dict` that was saved without the flag give the outputs that it gave then."""
    state.setdefault(f"{prefix}labelled", torch.zeros(()))


def as_array(tensor: Tensor) -> np.ndarray:
    """Return an exact copy. NumPy has no bfloat16, so that becomes float32."""
    exact = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
    return exact.detach().cpu().numpy().copy()


def device_of(module: nn.Module) -> torch.device:
    """Return the device of a module's first parameter."""
    return next(module.parameters()).device


@contextlib.contextmanager
def evaluating(module: nn.Module, seed: int | None = None) -> Iterator[None]:
    """Use evaluation mode and no gradients, then restore the modes and torch's random state.

    A `seed` fixes the random numbers that the module draws, on the processor and on its GPU.
    """
    device, modes = device_of(module), [(part, part.training) for part in module.modules()]
    gpus = [device] if device.type == "cuda" else []
    try:
        module.eval()
        with torch.no_grad(), torch.random.fork_rng(gpus):
            if seed is not None:
                torch.default_generator.manual_seed(seed)
                for gpu in gpus:
                    with torch.cuda.device(gpu):
                        torch.cuda.manual_seed(seed)
            yield
    finally:
        for part, training in modes:
            part.training = training
