"""The files of a run. Each is replaced whole or not at all, and none is ever executed."""

import csv
import dataclasses
import json
import re
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import InputError

from .._support.text_files import unescape
from .documents import read_arrays, read_document, write_arrays, write_document
from .weights import WEIGHTS_FILE, Weights, check_arrays, read_weights

RUNS = Path("runs")  # where run folders go by default
RUN_FILE = "run.json"
CONFIG_FILE = "config.yaml"
DEALS_FILE = "deals.txt"
CURVE_FILE = "curve.csv"
CHECKPOINT_FILE = "checkpoint.safetensors"
TENSORBOARD_FOLDER = "tensorboard"
HOW_IT_RUNS = ("device", "threads", "checkpoint_every")  # and not what it learns
_FORMAT = "scorpion-run", 1
# Version 1 has only the optimisers' arrays. Version 2 has `kept` in the header, which is limited.
_CHECKPOINT_FORMAT = "scorpion-checkpoint", 3

Row = dict[str, float]
Curves = dict[str, NDArray[np.float64]]


@dataclasses.dataclass(frozen=True)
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


@dataclasses.dataclass(frozen=True)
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
        return read_document(self.path / RUN_FILE, *_FORMAT)

    def write_record(self, content: dict[str, Any]) -> None:
        write_document(self.path / RUN_FILE, *_FORMAT, content)

    def settings(self) -> dict[str, Any]:
        """Return its config's values by their dotted keys, unchecked and mostly as text."""
        from .yaml_files import flatten, read_yaml  # Playing a run's best weights needs no YAML.

        return dict(flatten(read_yaml(self.path / CONFIG_FILE)[0]))

    def planned_steps(self) -> int:
        if not (steps := str(self.settings().get("steps"))).isdecimal():
            raise InputError(f"{self.path / CONFIG_FILE} does not give its steps in digits")
        return int(steps)

    def logged_steps(self) -> int:
        """Return how far the curve goes. That may be past the checkpoint."""
        exists = (self.path / CURVE_FILE).is_file()
        return int(self.curve()["steps"].max(initial=0)) if exists else 0

    def curve(self) -> Curves:
        if not (self.path / CURVE_FILE).is_file():
            raise InputError(f"{self.path} has no {CURVE_FILE} yet")
        return read_curve(self.path / CURVE_FILE)

    def checkpoint(self) -> Checkpoint | None:
        """Return the latest checkpoint, if the run has got as far as one."""
        if not (path := self.path / CHECKPOINT_FILE).exists():
            return None
        state, content = read_arrays(path, *_CHECKPOINT_FORMAT)
        if type(content.get("steps")) is not int or not isinstance(content.get("curve"), list):
            raise InputError(f"{path} is damaged: it lacks its steps or its curve")
        kept = json.loads(state.pop("kept").tobytes()) if "kept" in state else content.get("kept")
        return Checkpoint(content["steps"], state, content["curve"], kept)

    def saved_steps(self) -> int:
        return checkpoint.steps if (checkpoint := self.checkpoint()) else 0

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        kept = json.dumps(checkpoint.kept, separators=(",", ":")).encode()
        arrays = checkpoint.state | {"kept": np.frombuffer(kept, np.uint8)}
        content = {"steps": checkpoint.steps, "curve": checkpoint.curve}
        write_arrays(self.path / CHECKPOINT_FILE, *_CHECKPOINT_FORMAT, arrays, content)

    def has_weights(self) -> bool:
        return (self.path / WEIGHTS_FILE).exists()

    def weights(self) -> Weights:
        """Return the weights that did best in validation."""
        if self.has_weights():
            return read_weights(self.path / WEIGHTS_FILE)
        for first in self.seed_folders().values():
            raise InputError(f"{self.path} holds several seeds; name one, such as {first.path}")
        raise InputError(f"{self.path} has no {WEIGHTS_FILE}; a run writes it when it validates")

    def final_weights(self) -> Weights:
        """Return the weights at the end of training, as they played in the last validation."""
        best, checkpoint = self.weights(), self.checkpoint()
        if checkpoint is None:
            raise InputError(f"{self.path} has no final weights: it has no {CHECKPOINT_FILE}")
        rate = checkpoint.curve[-1].get("validation_win_rate")
        if rate is None or checkpoint.steps < self.planned_steps():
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

    def for_seed(self, seed: int) -> "RunFolder":
        return RunFolder(self.path / f"seed-{seed}")

    def seed_folders(self) -> dict[int, "RunFolder"]:
        """Return the runs in it that have begun, by seed, if it holds several."""
        names = [file.parent.name for file in self.path.glob(f"seed-*/{RUN_FILE}")]
        seeds = sorted(int(name[5:]) for name in names if re.fullmatch(r"seed-(0|[1-9]\d*)", name))
        return {seed: RunFolder.open(self.for_seed(seed).path) for seed in seeds}

    def study(self, equally_far: bool = True) -> dict[int, "RunFolder"]:
        """Return `seed_folders`, or raise `ValueError` if their mean would be of unlike runs.

        They must have the same settings and, if `equally_far`, have trained for as many steps.
        """
        runs = self.seed_folders()
        settings = [run._shared_settings(seed) for seed, run in runs.items()]
        # A key of ours that only some have is one that a later release added.
        keys = {key for one in settings for key in one if key.startswith("settings.")}
        keys |= {key for one in settings[:1] for key in one if all(key in s for s in settings)}
        if mixed := sorted(key for key in keys if len({repr(s.get(key)) for s in settings}) > 1):
            raise InputError(
                f"the seeds in {self.path} have different settings of {', '.join(mixed)}, so they "
                "are not one entry; name each seed's folder, or move them apart"
            )
        if runs and equally_far:
            named = self.record().get("seeds", []) if (self.path / RUN_FILE).exists() else []
            steps = dict.fromkeys(named, 0)
            steps |= {seed: min(r.logged_steps(), r.planned_steps()) for seed, r in runs.items()}
            if len(set(steps.values())) > 1:
                listed = ", ".join(f"seed {seed}: {count:,}" for seed, count in steps.items())
                raise InputError(
                    f"the seeds in {self.path} have trained for different numbers of steps "
                    f"({listed}); finish them with --resume, or name one seed's folder"
                )
        return runs

    def _shared_settings(self, seed: int) -> dict[str, Any]:
        """Return the settings that this run of `seed` must share with the other seeds."""
        if (trained := self.record().get("seed")) != seed:
            raise InputError(f"{self.path} was trained with seed {trained}, not {seed}")
        settings = {k: v for k, v in self.settings().items() if k not in ("seed", *HOW_IT_RUNS)}
        if settings.get("env.deals") == DEALS_FILE:
            settings["env.deals"] = (self.path / DEALS_FILE).read_bytes().split()
        # Each seed may go on from its own run of an earlier stage.
        settings["start_from"] = re.sub(r"seed-\d+", "seed", str(settings.get("start_from")))
        return settings


def read_curve(path: Path) -> Curves:
    """Return the curve by column, with NaN where a row lacks a metric."""
    try:
        names, *rows = filter(any, csv.reader(path.read_text("utf-8-sig").splitlines()))
        columns = zip(names, *rows, strict=True)
        curve = {
            unescape(name): np.array([float(x or "nan") for x in cells]) for name, *cells in columns
        }
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path} is damaged ({error})") from None
    if "steps" not in curve:
        raise InputError(f"{path} is damaged: it has no column 'steps'")
    return curve


def arrays_under(prefix: str, state: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the part of a checkpoint's state whose names begin with `prefix`, without it."""
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
