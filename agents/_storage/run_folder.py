"""The files of a run. Each is replaced whole or not at all, and none is ever executed."""

import dataclasses
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from scorpion_env._core import InputError

from .._support.text_files import decode_text
from .array_files import read_arrays, write_arrays
from .curve_files import Curves, Row, read_curve, write_curve
from .documents import read_document, write_document
from .weights import WEIGHTS_FILE, Weights, check_arrays, read_weights

RUN_FORMAT = "scorpion-run"
CHECKPOINT_FORMAT = "scorpion-checkpoint"
RUN_VERSION = 1
CHECKPOINT_VERSION = 2  # 1 has only the optimisers' arrays, and no tree `kept`

RUN_FILE = "run.json"
CONFIG_FILE = "config.yaml"
DEALS_FILE = "deals.txt"
CURVE_FILE = "curve.csv"
CHECKPOINT_FILE = "checkpoint.safetensors"
TENSORBOARD_FOLDER = "tensorboard"

# Playing needs no YAML library, and a run writes its config one setting to a line.
_SETTING = re.compile(r"(?m)^( *)([^:\n]+):(.*)")
MAY_CHANGE = ("steps", "device", "threads", "checkpoint_every")  # from one start to the next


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


@dataclass(frozen=True)
class RunFolder:
    """The folder of one run, or of several seeds with a run's folder for each."""

    path: Path

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open the run at `path`, or raise `ValueError` if this release can read none there."""
        folder = cls(path)
        if (path / RUN_FILE).is_file():
            folder.record()
        elif not folder.seed_folders():
            raise InputError(f"{path} is not a run folder: it has no {RUN_FILE}")
        return folder

    def record(self) -> dict[str, Any]:
        return read_document(self.path / RUN_FILE, RUN_FORMAT, RUN_VERSION)

    def write_record(self, content: dict[str, Any]) -> None:
        write_document(self.path / RUN_FILE, RUN_FORMAT, RUN_VERSION, content)

    def for_seed(self, seed: int) -> "RunFolder":
        return RunFolder(self.path / f"seed-{seed}")

    def seed_folders(self) -> dict[int, "RunFolder"]:
        """Return the runs in it that have begun, by seed, if it holds several."""
        names = [file.parent.name for file in self.path.glob(f"seed-*/{RUN_FILE}")]
        seeds = sorted(int(name[5:]) for name in names if re.fullmatch(r"seed-(0|[1-9]\d*)", name))
        return {seed: RunFolder.open(self.for_seed(seed).path) for seed in seeds}

    def study(self) -> dict[int, "RunFolder"]:
        """Return `seed_folders`, and warn of seeds that are not like the others."""
        runs = self.seed_folders()
        for seed, run in runs.items():
            if (trained := run.record().get("seed")) != seed:
                raise InputError(f"{run.path} was trained with seed {trained}, not {seed}")
        named = self.record().get("seeds", []) if runs and (self.path / RUN_FILE).exists() else []
        steps = dict.fromkeys(named, 0) | {seed: run.logged_steps() for seed, run in runs.items()}
        if len(set(steps.values())) > 1:
            listed = ", ".join(f"seed {seed}: {count:,}" for seed, count in steps.items())
            warnings.warn(
                f"the seeds in {self.path} have trained for different numbers of steps ({listed})",
                stacklevel=2,
            )
        settings = [run._settings() for run in runs.values()]
        keys = {key for some in settings for key in some} - {"seed", *MAY_CHANGE}
        if mixed := sorted(key for key in keys if len({s[key] for s in settings if key in s}) > 1):
            warnings.warn(
                f"the seeds in {self.path} have different settings of {', '.join(mixed)}",
                stacklevel=2,
            )
        return runs

    def check_single(self) -> None:
        for first in self.seed_folders().values():
            raise InputError(f"{self.path} holds several seeds; name one, such as {first.path}")

    def has_weights(self) -> bool:
        return (self.path / WEIGHTS_FILE).exists()

    def weights(self) -> Weights:
        """Return the weights that did best in validation."""
        if self.has_weights():
            return read_weights(self.path / WEIGHTS_FILE)
        self.check_single()
        raise InputError(f"{self.path} has no {WEIGHTS_FILE}; a run writes it when it validates")

    def final_weights(self) -> Weights:
        """Return the weights at the end of training, as they played in the last validation."""
        best, checkpoint = self.weights(), self.checkpoint()
        if checkpoint is None:
            raise InputError(f"{self.path} has no final weights: it has no {CHECKPOINT_FILE}")
        rate = checkpoint.curve[-1].get("validation_win_rate")
        if rate is None or not self.is_finished_at(checkpoint.steps):
            raise InputError(
                f"{self.path} has no final weights yet: it was last saved at step "
                f"{checkpoint.steps:,}; go on with --resume, or take its best weights"
            )
        arrays = arrays_under("network/", checkpoint.state)
        check_arrays(arrays, best.architecture)
        wins = round(rate * best.deals)
        return dataclasses.replace(
            best, arrays=arrays, steps=checkpoint.steps, wins=wins
        ).as_stored()

    def is_finished_at(self, steps: int) -> bool:
        """Return whether `steps` are all that its config asks for."""
        planned = self._settings().get("steps", "")
        if not planned.isdecimal():
            raise InputError(f"{self.path} has no {CONFIG_FILE} that gives its steps in digits")
        return steps >= int(planned)

    def _settings(self) -> dict[str, str]:
        """Return the text of each setting in its config, by its dotted key."""
        path, settings = self.path / CONFIG_FILE, {}
        keys: list[str] = []
        text = decode_text(path.read_bytes()) if path.exists() else ""
        for indent, key, value in _SETTING.findall(text):
            keys[len(indent) // 2 :] = [key]
            settings[".".join(keys)] = value.strip()
        return settings

    def checkpoint(self) -> Checkpoint | None:
        """Return the latest checkpoint, if the run has got as far as one."""
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return None
        state, content = read_arrays(path, CHECKPOINT_FORMAT, CHECKPOINT_VERSION)
        if type(content.get("steps")) is not int or not isinstance(content.get("curve"), list):
            raise InputError(f"{path} is damaged: it lacks its steps or its curve")
        return Checkpoint(content["steps"], state, content["curve"], content.get("kept"))

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        path = self.path / CHECKPOINT_FILE
        content = {"steps": checkpoint.steps, "curve": checkpoint.curve, "kept": checkpoint.kept}
        write_arrays(path, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, checkpoint.state, content)

    def curve(self) -> Curves:
        if not (self.path / CURVE_FILE).is_file():
            raise InputError(f"{self.path} has no {CURVE_FILE} yet")
        return read_curve(self.path / CURVE_FILE)

    def write_curve(self, rows: list[Row]) -> None:
        write_curve(self.path / CURVE_FILE, rows)

    def logged_steps(self) -> int:
        """Return how far the curve goes. That may be past the checkpoint."""
        exists = (self.path / CURVE_FILE).is_file()
        return int(self.curve()["steps"].max(initial=0)) if exists else 0


def arrays_under(prefix: str, state: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the part of a checkpoint's state whose names begin with `prefix`, without it."""
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
