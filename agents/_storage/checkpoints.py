"""The file from which a run resumes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scorpion_env._core import InputError

from .array_files import read_arrays, write_arrays
from .curve_files import Row

# Version 1 has only the optimisers' arrays. Version 2 has `kept` in the header, which is limited.
_FORMAT = "scorpion-checkpoint", 3


@dataclass(frozen=True)
class Checkpoint:
    """All that a run needs to resume.

    Attributes:
        state: The weights, as `network/NAME`, and the arrays of what the algorithm keeps.
        curve: The rows logged up to `steps`.
        kept: The `state_dict`s that the algorithm keeps, as JSON that names those arrays.
    """

    steps: int
    state: dict[str, np.ndarray]
    curve: list[Row]
    kept: Any


def read_checkpoint(path: Path) -> Checkpoint:
    state, content = read_arrays(path, *_FORMAT)
    if type(content.get("steps")) is not int or not isinstance(content.get("curve"), list):
        raise InputError(f"{path} is damaged: it lacks its steps or its curve")
    kept = json.loads(state.pop("kept").tobytes()) if "kept" in state else content.get("kept")
    return Checkpoint(content["steps"], state, content["curve"], kept)


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    kept = np.frombuffer(json.dumps(checkpoint.kept, separators=(",", ":")).encode(), np.uint8)
    content = {"steps": checkpoint.steps, "curve": checkpoint.curve}
    write_arrays(path, *_FORMAT, checkpoint.state | {"kept": kept}, content)


def arrays_under(prefix: str, state: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the part of a checkpoint's state whose names begin with `prefix`, without it."""
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
