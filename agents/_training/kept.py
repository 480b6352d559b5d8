"""The things that an algorithm keeps in checkpoints, such as its optimiser.

A `state_dict` is stored as a tree of JSON whose leaves name arrays, so nothing is pickled.
"""

from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch.optim.lr_scheduler import LRScheduler

from scorpion_env._core import InputError

from .._networks.custom import as_array
from .._storage.run_folder import Checkpoint, arrays_under

Arrays = dict[str, np.ndarray]


class Kept:
    """Things by name, and the states that a checkpoint holds for those not yet named again."""

    def __init__(self, checkpoint: Checkpoint | None, device: torch.device) -> None:
        self._things: dict[str, Any] = {}
        self.unused: dict[str, Any] = {}
        if checkpoint and checkpoint.kept is None:
            self.unused = _optimisers_of_version_1(checkpoint.state)
        elif checkpoint:
            self.unused = _decode(checkpoint.kept, checkpoint.state, device)

    def add(self, name: str, thing: Any) -> None:
        """Put `thing` into all later checkpoints, and load any state that is stored for it."""
        if not isinstance(name, str):
            raise InputError(f"keep takes a name and then the thing, not a {type(name).__name__}")
        if name in self._things:
            raise InputError(f"keep was given the name {name!r} twice")
        if not (hasattr(thing, "state_dict") and hasattr(thing, "load_state_dict")):
            raise InputError(
                f"{name!r} cannot be kept: a {type(thing).__name__} lacks the methods state_dict "
                "and load_state_dict"
            )
        if name in self.unused:
            _load(name, thing, self.unused.pop(name))
        _encode(thing.state_dict(), {}, name)  # to fail now, and not at the first checkpoint
        self._things[name] = thing

    def encoded(self) -> tuple[Any, Arrays]:
        """Return all states as a JSON tree, and the arrays that it names."""
        states = self.unused | {name: thing.state_dict() for name, thing in self._things.items()}
        arrays: Arrays = {}
        return _encode(states, arrays, "kept"), arrays


def _load(name: str, thing: Any, state: Any) -> None:
    if isinstance(thing, torch.optim.Optimizer):
        state = thing.state_dict() | state  # Version 1 has no `param_groups`.
    try:
        thing.load_state_dict(state)
    except (RuntimeError, ValueError, KeyError) as error:
        raise InputError(
            f"the checkpoint's {name!r} does not fit this {type(thing).__name__}: {error}"
        ) from error
    if isinstance(thing, LRScheduler):  # Making it has put its optimiser back to the first rate.
        for group, rate in zip(thing.optimizer.param_groups, thing.get_last_lr(), strict=True):
            group["lr"] = rate


def _encode(value: Any, arrays: Arrays, path: str) -> Any:
    """Return `value` as JSON. Its tensors and arrays are added to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, Mapping):
        return {"dict": [_encode(item, arrays, f"{path}/{item[0]}") for item in value.items()]}
    if isinstance(value, list | tuple | deque):
        items = [_encode(item, arrays, path) for item in value]
        if isinstance(value, deque):
            return {"deque": items, "maxlen": value.maxlen}
        return items if isinstance(value, list) else {"tuple": items}
    name = f"kept/{len(arrays)}/{path.removeprefix('kept/')}"
    if isinstance(value, torch.Tensor) and not (value.is_sparse or value.is_complex()):
        arrays[name] = as_array(value)
        return {"tensor": name, "bfloat16": value.dtype == torch.bfloat16, "cpu": value.is_cpu}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[name] = value
        return {"array": name}
    raise InputError(
        f"{path} cannot be kept, as it holds a {type(value).__name__}; a state_dict may hold "
        "numbers, text, and dense tensors and arrays, in dictionaries, lists, tuples and deques"
    )


def _decode(tree: Any, arrays: Arrays, device: torch.device) -> Any:
    match tree:
        case list():
            return [_decode(item, arrays, device) for item in tree]
        case {"dict": items}:
            return dict(_decode(items, arrays, device))
        case {"tuple": items}:
            return tuple(_decode(items, arrays, device))
        case {"deque": items, "maxlen": length}:
            return deque(_decode(items, arrays, device), length)
        case {"tensor": name, "bfloat16": half, "cpu": on_cpu}:
            tensor = torch.tensor(arrays[name], device="cpu" if on_cpu else device)
            return tensor.bfloat16() if half else tensor
        case {"array": name}:
            return arrays[name].copy()
    return tree


def _optimisers_of_version_1(arrays: Arrays) -> dict[str, Any]:
    """Read the arrays named `optimiser/NUMBER/PARAMETER/KEY`."""
    states: dict[str, Any] = defaultdict(lambda: defaultdict(dict))
    for name, array in arrays_under("optimiser/", arrays).items():
        number, parameter, key = name.split("/")
        states[f"optimiser-{number}"][int(parameter)][key] = torch.tensor(array)
    return {name: {"state": dict(state)} for name, state in states.items()}
