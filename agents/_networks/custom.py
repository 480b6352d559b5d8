"""Making, storing and loading the module of a run: one of ours, or a user's own."""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from scorpion_env import Positions
from scorpion_env._core import OBSERVATIONS, InputError

from .architecture import CUSTOM, Architecture
from .forward import LABELLED, Arrays
from .modules import Network, as_array, device_of, evaluating

NetworkFactory = Callable[[gym.spaces.Box, gym.spaces.Discrete], nn.Module]

_USAGE = "a function or class that takes observation_space and action_space and makes a module"
_SAMPLE_DEALS = (120_001, 120_002, 120_003)
_SAMPLE = ".outputs"  # No name in a module's state begins with a full stop.
_TOLERANCE = 0.02  # of the largest output: another device may compute in lower precision


def make_network(architecture: Architecture, factory: NetworkFactory | None = None) -> nn.Module:
    """Make our network of that architecture, or the user's, which is tried on a few positions."""
    if architecture.kind != CUSTOM:
        return Network(architecture)
    if isinstance(factory, nn.Module) or not callable(factory):
        raise InputError(f"network must be {_USAGE}, not a {type(factory).__name__}")
    spaces: Any = architecture.observation_space, gym.spaces.Discrete(architecture.actions)
    try:
        inspect.signature(factory).bind(*spaces)
    except TypeError as error:
        raise InputError(f"network must be {_USAGE}: {error}") from None
    module = factory(*spaces)
    if not isinstance(module, nn.Module):
        raise InputError(f"network must return a torch.nn.Module, not {type(module).__name__}")
    check_outputs(module, architecture)
    return module


def check_factory(architecture: Architecture, factory: NetworkFactory) -> nn.Module:
    """Make a network to train. It must be storable, and share no weights with the next one."""
    first, second = (make_network(architecture, factory) for _ in range(2))
    if not any(weight.requires_grad for weight in first.parameters()):
        raise InputError("the network has no parameters to train: all are frozen")
    if any(weight.requires_grad for weight in {*first.parameters()} & {*second.parameters()}):
        raise InputError("network must make a new module at each call, and it reuses weights")
    for name, tensor in first.state_dict().items():
        if not isinstance(tensor, Tensor) or tensor.is_complex() or tensor.is_sparse:
            raise InputError(f"the network's {name!r} cannot be stored: it is no real tensor")
    return first


def check_outputs(module: nn.Module, architecture: Architecture) -> None:
    """Raise `ValueError` unless `module` maps those observations to logits and values."""
    if not list(module.parameters()):
        raise InputError("the network has no parameters to train")
    sample = _sample(module, architecture)
    for rows in (len(sample), 1):
        given = f"observations of shape {tuple(sample[:rows].shape)}"
        try:
            with evaluating(module):
                outputs = module(sample[:rows])
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            raise InputError(f"the network fails on float32 {given}: {error}") from error
        parts = list(outputs) if isinstance(outputs, tuple | list) else [outputs]
        shapes = [_shape(part) for part in parts]
        logits, values = f"of shape {(rows, architecture.actions)}", f"of shape {(rows,)}"
        if shapes not in ([logits, values], [logits, f"of shape {(rows, 1)}"]):
            raise InputError(
                f"for {given} the network must return logits {logits} and values {values}; "
                f"what it returns is {' and '.join(shapes)}"
            )
        if not all(part.is_floating_point() and part.isfinite().all() for part in parts):
            raise InputError(
                "the network's logits and values must be finite floats; it need apply no mask"
            )


def arrays_of(module: Any, architecture: Architecture) -> Arrays:
    """Return a copy of the weights.

    Those of a user's module are its whole state, and its outputs for a few positions. By these
    `load_arrays` notices other code that happens to have weights of the same shapes.
    """
    if architecture.kind != CUSTOM:
        return module.arrays()
    arrays = {name: as_array(tensor) for name, tensor in module.state_dict().items()}
    return arrays | {_SAMPLE: _sample_outputs(module, architecture), LABELLED: np.zeros(())}


def load_arrays(module: Any, architecture: Architecture, arrays: Arrays) -> None:
    """Load what `arrays_of` gave, or raise `ValueError` if `module` is another network."""
    if architecture.kind != CUSTOM:
        module.load_arrays(arrays)
        return
    try:
        module.load_state_dict({key: torch.tensor(arrays[key]) for key in arrays if key[0] != "."})
    except RuntimeError as error:
        cause = " ".join(str(error).split()[6:])  # Its first line says only that there are errors.
        raise InputError(f"the network is not the one that was trained: {cause}") from None
    stored, outputs = arrays.get(_SAMPLE, np.nan), _sample_outputs(module, architecture)
    slack = _TOLERANCE * np.abs(stored).max()
    if not (np.isnan(slack) or np.allclose(outputs, stored, rtol=0, atol=slack)):
        raise InputError(
            "the network takes the stored weights, but gives other outputs than in training: its "
            "code has changed, or it has state outside its state_dict, which belongs in a buffer"
        )


def _sample(module: nn.Module, architecture: Architecture) -> Tensor:
    # Stored outputs are for a sample that hides its cards, where that has the same shape.
    reveal = architecture.reveal_hidden and OBSERVATIONS[architecture.observation].has_slots
    positions = Positions.from_deals(_SAMPLE_DEALS, architecture.rules)
    seen = positions.observe(architecture.observation, reveal)
    return torch.tensor(seen, dtype=torch.float32, device=device_of(module))


def _sample_outputs(module: nn.Module, architecture: Architecture) -> np.ndarray:
    """Return the outputs for the sample, or NaN if they are random even in evaluation mode."""
    sample = _sample(module, architecture)
    with evaluating(module):
        first, again = (torch.cat([x.float().flatten() for x in module(sample)]) for _ in range(2))
    return as_array(first if first.allclose(again, atol=1e-5) else first * torch.nan)


def _shape(value: object) -> str:
    if isinstance(value, Tensor):
        return f"of shape {tuple(value.shape)}"
    return f"a {type(value).__name__}"
