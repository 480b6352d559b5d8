"""The files of a run. Each is replaced whole or not at all, and none is ever executed."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from scorpion_env._support.checks import InputError
from scorpion_env._support.files import write_atomically

from .array_files import read_arrays, write_arrays
from .documents import read_document, write_document
from .weights import WEIGHTS_FILE, Weights, read_weights

RUN_FORMAT = "scorpion-run"
CHECKPOINT_FORMAT = "scorpion-checkpoint"
VERSION = 1

RUN_FILE = "run.json"
CONFIG_FILE = "config.yaml"
CURVE_FILE = "curve.csv"
CHECKPOINT_FILE = "checkpoint.safetensors"
TENSORBOARD_FOLDER = "tensorboard"

Row = dict[str, float]


@dataclass(frozen=True)
class Checkpoint:
    """All that a run needs to go on: the learner's arrays, and the curve up to them."""

    steps: int
    state: dict[str, np.ndarray]
    curve: list[Row]


@dataclass(frozen=True)
class RunFolder:
    """The folder of one run, or of several seeds with a run's folder for each."""

    path: Path

    @classmethod
    def open(cls, path: Path) -> Self:
        """The run at `path`, or `ValueError` if there is none that this release can read."""
        if not (path / RUN_FILE).is_file():
            raise InputError(f"{path} is not a run folder: it has no {RUN_FILE}")
        folder = cls(path)
        folder.record()
        return folder

    def record(self) -> dict[str, Any]:
        return read_document(self.path / RUN_FILE, RUN_FORMAT, VERSION)

    def write_record(self, content: dict[str, Any]) -> None:
        write_document(self.path / RUN_FILE, RUN_FORMAT, VERSION, content)

    def for_seed(self, seed: int) -> "RunFolder":
        return RunFolder(self.path / f"seed-{seed}")

    def seed_folders(self) -> list["RunFolder"]:
        """The runs in it that have begun, if it holds several seeds."""
        paths = [file.parent for file in self.path.glob(f"seed-*/{RUN_FILE}")]
        return [RunFolder.open(path) for path in sorted(paths, key=lambda p: (len(p.name), p.name))]

    def check_single(self) -> None:
        if seeds := self.seed_folders():
            raise InputError(f"{self.path} holds several seeds; name one, such as {seeds[0].path}")

    def has_weights(self) -> bool:
        return (self.path / WEIGHTS_FILE).exists()

    def weights(self) -> Weights:
        """The weights that did best in validation."""
        if self.has_weights():
            return read_weights(self.path / WEIGHTS_FILE)
        self.check_single()
        raise InputError(f"{self.path} has no {WEIGHTS_FILE}; a run writes it when it validates")

    def checkpoint(self) -> Checkpoint | None:
        """The latest checkpoint, if the run has got as far as one."""
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return None
        state, content = read_arrays(path, CHECKPOINT_FORMAT, VERSION)
        if type(content.get("steps")) is not int or not isinstance(content.get("curve"), list):
            raise InputError(f"{path} is damaged: it lacks its steps or its curve")
        return Checkpoint(content["steps"], state, content["curve"])

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        path = self.path / CHECKPOINT_FILE
        content = {"steps": checkpoint.steps, "curve": checkpoint.curve}
        write_arrays(path, CHECKPOINT_FORMAT, VERSION, checkpoint.state, content)

    def curve(self) -> dict[str, np.ndarray]:
        """The learning curve by column, with NaN where a row has no figure."""
        path = self.path / CURVE_FILE
        if not path.is_file():
            raise InputError(f"{self.path} has no {CURVE_FILE} yet")
        try:
            names, *rows = filter(None, csv.reader(path.read_text("utf-8-sig").splitlines()))
            columns = zip(names, *rows, strict=True)
            curve = {name: np.array([float(x or "nan") for x in cells]) for name, *cells in columns}
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path} is damaged ({error})") from None
        if "steps" not in curve:
            raise InputError(f"{path} is damaged: it has no column 'steps'")
        return curve

    def write_curve(self, rows: list[Row]) -> None:
        text = io.StringIO()
        names = dict.fromkeys(name for row in rows for name in row)
        writer = csv.DictWriter(text, list(names), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_atomically(self.path / CURVE_FILE, text.getvalue())
