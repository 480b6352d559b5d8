"""A trained network as a file. It says what it is, so it loads with nothing beside it."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scorpion_env import Rules
from scorpion_env._core import STANDARD_FACE_DOWN, InputError, check_face_down, flag, whole_number

from .._networks.architecture import CUSTOM, KINDS, MAX_LAYERS, MAX_WIDTH, Architecture
from .._networks.forward import LABELLED, Arrays
from .documents import read_arrays, write_arrays

# Version 2 lacks the flag `LABELLED`, and version 1 also `face_down` and `reveal_hidden`.
_FORMAT = "scorpion-weights", 3
WEIGHTS_FILE = "weights.safetensors"  # its name in a run folder


@dataclass(frozen=True)
class Weights:
    """A network's arrays, and how they came about.

    Attributes:
        steps: How many steps of training they have had in their run.
        wins: How many of `deals` winnable validation deals they won.
        face_down: The face-down pattern that they were trained on. They play any.
    """

    architecture: Architecture
    arrays: Arrays
    algorithm: str
    steps: int
    wins: int
    deals: int
    face_down: tuple[int, ...] = STANDARD_FACE_DOWN

    def __post_init__(self) -> None:
        object.__setattr__(self, "arrays", with_the_flag(self.arrays, self.algorithm))

    @property
    def is_custom(self) -> bool:
        return self.architecture.kind == CUSTOM

    def as_stored(self) -> "Weights":
        """Return the weights as a file holds them: ours in half precision, a user's unchanged."""
        if self.is_custom:
            return self
        return dataclasses.replace(self, arrays=_cast(_cast(self.arrays, np.float16), np.float32))


def with_the_flag(arrays: Arrays, algorithm: str) -> Arrays:
    """Add `LABELLED` to the arrays of an earlier version, as follows from their algorithm."""
    return {LABELLED: np.array(algorithm in ("teacher", "reinforce"), np.float32)} | arrays


def write_weights(path: Path, weights: Weights) -> None:
    content = dataclasses.asdict(weights)
    content["reveal_hidden"] = content["architecture"].pop("reveal_hidden")
    del content["arrays"]
    arrays = weights.arrays if weights.is_custom else _cast(weights.arrays, np.float16)
    write_arrays(path, *_FORMAT, arrays, content)


def read_weights(path: Path) -> Weights:
    """Read and check a weights file, or raise `ValueError` naming what is wrong with it."""
    arrays, content = read_arrays(path, *_FORMAT)
    try:
        reveal_hidden = flag("reveal_hidden", content.get("reveal_hidden", False))
        architecture = _architecture(content["architecture"], reveal_hidden)
        check_arrays(arrays, architecture)
        steps, wins, deals = (
            whole_number(key, content[key], 0) for key in ("steps", "wins", "deals")
        )
        algorithm, face_down = str(content["algorithm"]), check_face_down(content.get("face_down"))
        return Weights(architecture, arrays, algorithm, steps, wins, deals, face_down).as_stored()
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: its description is incomplete ({error})") from None
    except InputError as error:
        raise InputError(f"{path} cannot be used: {error}") from None


def _architecture(content: dict[str, Any], reveal_hidden: bool) -> Architecture:
    kind, observation = content["kind"], content["observation"]
    if observation not in KINDS.get(kind, ()):
        raise InputError(f"no network of the kind {kind!r} reads the observation {observation!r}")
    rules = Rules(**content["rules"])
    if kind == CUSTOM:
        return Architecture(kind, 0, 0, observation, rules, False, reveal_hidden)
    width = whole_number("width", content["width"], 1, MAX_WIDTH)
    layers = whole_number("layers", content["layers"], 1, MAX_LAYERS)
    knots = flag("knots", content.get("knots", False))
    return Architecture(kind, width, layers, observation, rules, knots, reveal_hidden)


def check_arrays(arrays: dict[str, np.ndarray], architecture: Architecture) -> None:
    """Raise `ValueError` unless they fit. A custom network checks its own as it loads them."""
    if architecture.kind == CUSTOM:
        return
    shapes = architecture.shapes()
    for name in sorted((shapes.keys() | arrays.keys()) - {LABELLED}):
        if name not in arrays or arrays[name].shape != shapes.get(name):
            raise InputError(f"the array {name!r} does not fit the network that the file describes")
        if not np.isfinite(arrays[name]).all():
            raise InputError(f"the array {name!r} holds NaN or infinity")


def _cast(arrays: Arrays, dtype: type) -> Arrays:
    return {name: array.astype(dtype) for name, array in arrays.items()}
