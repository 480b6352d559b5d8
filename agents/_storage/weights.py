"""A trained network as a file. It says what it is, so it loads with nothing beside it."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scorpion_env import Rules
from scorpion_env._support.checks import InputError, whole_number

from .._networks.architecture import MAX_LAYERS, MAX_WIDTH, Architecture
from .._networks.forward import Arrays
from .array_files import read_arrays, write_arrays

FORMAT = "scorpion-weights"
VERSION = 1
WEIGHTS_FILE = "weights.safetensors"  # its name in a run folder

_READS = {"graph": ("cards",), "mlp": ("cards", "grid")}


@dataclass(frozen=True)
class Weights:
    """A network's arrays, and how they came about.

    Attributes:
        steps: How many steps of training they have had in their run.
        wins: How many of `deals` winnable validation deals they won.
    """

    architecture: Architecture
    arrays: Arrays
    algorithm: str
    steps: int
    wins: int
    deals: int


def write_weights(path: Path, weights: Weights) -> None:
    """Write `weights` in half precision, which plays as well at half the size."""
    content = dataclasses.asdict(weights)
    arrays = {name: array.astype(np.float16) for name, array in content.pop("arrays").items()}
    write_arrays(path, FORMAT, VERSION, arrays, content)


def read_weights(path: Path) -> Weights:
    """Read and check a weights file, or raise `ValueError` naming what is wrong with it."""
    arrays, content = read_arrays(path, FORMAT, VERSION)
    try:
        architecture = _architecture(content["architecture"])
        _check_arrays(arrays, architecture)
        counts = [whole_number(key, content[key], 0, 2**63) for key in ("steps", "wins", "deals")]
        floats = {name: array.astype(np.float32) for name, array in arrays.items()}
        return Weights(architecture, floats, str(content["algorithm"]), *counts)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: its description is incomplete ({error})") from None
    except ValueError as error:
        raise InputError(f"{path} cannot be used: {error}") from None


def _architecture(content: dict[str, Any]) -> Architecture:
    kind, observation = content["kind"], content["observation"]
    if observation not in _READS.get(kind, ()):
        raise InputError(f"no network of the kind {kind!r} reads the observation {observation!r}")
    width = whole_number("width", content["width"], 1, MAX_WIDTH)
    layers = whole_number("layers", content["layers"], 1, MAX_LAYERS)
    return Architecture(kind, width, layers, observation, Rules(**content["rules"]))


def _check_arrays(arrays: dict[str, np.ndarray], architecture: Architecture) -> None:
    shapes = architecture.shapes()
    for name in sorted(shapes.keys() | arrays.keys()):
        if name not in arrays or arrays[name].shape != shapes.get(name):
            raise InputError(f"the array {name!r} does not fit the network that the file describes")
        if not np.isfinite(arrays[name]).all():
            raise InputError(f"the array {name!r} holds NaN or infinity")
