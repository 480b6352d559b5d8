"""A user's own torch module, behind the interface of our networks."""

import contextlib
import inspect
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from scorpion_env import Positions
from scorpion_env._core import OBSERVATIONS, InputError

from .architecture import Architecture
from .forward import Arrays
from .modules import Network, device_of, evaluating

NetworkFactory = Callable[[gym.spaces.Box, gym.spaces.Discrete], nn.Module]

_USAGE = "a function or class that takes observation_space and action_space and makes a module"
_SAMPLE_DEALS = (120_001, 120_002, 120_003)
_SAMPLE = ".outputs"  # No name in a module's state begins with a full stop.
_TOLERANCE = 0.02  # of the largest output: another device may compute in lower precision


class CustomNetwork(Network):
    """The module that `factory` makes, checked on a few positions.

    Its arrays are its whole state, buffers included, and its outputs for a few positions. By those
    it notices other code that happens to have weights of the same shapes.
    """

    def __init__(self, architecture: Architecture, factory: NetworkFactory) -> None:
        nn.Module.__init__(self)
        self.architecture = architecture
        positions = Positions.from_deals(_SAMPLE_DEALS, architecture.rules)
        # Stored outputs are for a sample that hides its cards, where that has the same shape.
        reveal = architecture.reveal_hidden and OBSERVATIONS[architecture.observation].has_slots
        self._sample = positions.observe(architecture.observation, reveal)
        self._actions, space = architecture.actions, architecture.observation_space
        self.module = _make(factory, space, gym.spaces.Discrete(self._actions))
        for rows in (len(self._sample), 1):
            self._check_outputs(rows)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.module(observations.reshape(-1, *self._sample.shape[1:]).float())
        return logits.float(), values.float().reshape(-1)

    def arrays(self) -> Arrays:
        """Return a copy of the module's state, in its own precision."""
        arrays = {name: as_array(tensor) for name, tensor in self.module.state_dict().items()}
        return arrays | {_SAMPLE: self._sample_outputs()}

    def load_arrays(self, arrays: Arrays) -> None:
        state = {name: torch.tensor(array) for name, array in arrays.items() if name != _SAMPLE}
        own = self.module.state_dict()
        for name in own | state:
            found, wanted = (_shape(tensors.get(name)) for tensors in (own, state))
            if found != wanted:
                raise InputError(
                    f"the network is not the one that was trained: its {name!r} is {found}, "
                    f"and the stored one is {wanted}"
                )
        self.module.load_state_dict(state)
        if _SAMPLE in arrays and not self._reproduces(arrays[_SAMPLE]):
            warnings.warn(
                "the network takes the stored weights, but gives other outputs than in training: "
                "its code has changed, or it has state outside its state_dict",
                stacklevel=2,
            )

    def _reproduces(self, stored: np.ndarray) -> bool:
        outputs, slack = self._sample_outputs(), _TOLERANCE * np.abs(stored).max()
        return bool(np.isnan(slack)) or np.allclose(outputs, stored, rtol=0, atol=slack)

    def _sample_outputs(self) -> np.ndarray:
        """Return the outputs for the sample, or NaN if they are random even in evaluation mode."""
        with self._trial() as sample:
            first, again = (torch.cat([part.flatten() for part in self(sample)]) for _ in range(2))
        return (first if first.allclose(again, atol=1e-5) else first * torch.nan).cpu().numpy()

    @contextlib.contextmanager
    def _trial(self) -> Iterator[Tensor]:
        """Yield the sample, for calls that change neither the module nor torch's random numbers."""
        with evaluating(self.module):
            yield torch.tensor(self._sample, dtype=torch.float32, device=device_of(self.module))

    def _check_outputs(self, rows: int) -> None:
        given = f"observations of shape {self._sample[:rows].shape}"
        try:
            with self._trial() as sample:
                outputs = self.module(sample[:rows])
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            raise InputError(f"the network fails on float32 {given}: {error}") from error
        parts = list(outputs) if isinstance(outputs, tuple | list) else [outputs]
        shapes = [_shape(part) for part in parts]
        logits, values = f"of shape {(rows, self._actions)}", f"of shape {(rows,)}"
        if shapes not in ([logits, values], [logits, f"of shape {(rows, 1)}"]):
            raise InputError(
                f"for {given} the network must return logits {logits} and values {values}; "
                f"what it returns is {' and '.join(shapes)}"
            )
        if not all(part.is_floating_point() and part.isfinite().all() for part in parts):
            raise InputError(
                "the network's logits and values must be finite floats; it need apply no mask"
            )


def check_factory(architecture: Architecture, factory: NetworkFactory) -> CustomNetwork:
    """Make a network to train. It must be storable, and share no weights with the next one."""
    first, second = (CustomNetwork(architecture, factory) for _ in range(2))
    if not any(weight.requires_grad for weight in first.parameters()):
        raise InputError("the network has no parameters to train: all are frozen")
    if any(weight.requires_grad for weight in {*first.parameters()} & {*second.parameters()}):
        raise InputError("network must make a new module at each call, and it reuses weights")
    for name, tensor in first.module.state_dict().items():
        if not isinstance(tensor, Tensor) or tensor.is_complex() or tensor.is_sparse:
            raise InputError(f"the network's {name!r} cannot be stored: it is no real tensor")
    return first


def _make(factory: NetworkFactory, *spaces: Any) -> nn.Module:
    if isinstance(factory, nn.Module) or not callable(factory):
        raise InputError(f"network must be {_USAGE}, not a {type(factory).__name__}")
    try:
        inspect.signature(factory).bind(*spaces)
    except TypeError as error:
        raise InputError(f"network must be {_USAGE}: {error}") from None
    module = factory(*spaces)
    if not isinstance(module, nn.Module):
        raise InputError(f"network must return a torch.nn.Module, not {type(module).__name__}")
    if not list(module.parameters()):
        raise InputError("the network has no parameters to train")
    return module


def _shape(value: object) -> str:
    if isinstance(value, Tensor):
        return f"of shape {tuple(value.shape)}"
    return "missing" if value is None else f"a {type(value).__name__}"


def as_array(tensor: Tensor) -> np.ndarray:
    exact = tensor.float() if tensor.dtype == torch.bfloat16 else tensor  # NumPy lacks that type.
    return exact.detach().cpu().numpy().copy()
