"""The reward track's baselines, of which the package holds each seed's curve and final weights."""

import re
from pathlib import Path

from scorpion_env._core import shipped

DATA = Path(__file__).parents[1] / "data"
CURVES, WEIGHTS = "curves", "seeds"  # Each folder holds NAME/seed-N.csv or NAME/seed-N.safetensors.


def baseline_names(part: str) -> list[str]:
    """Return the baselines that have `CURVES`, or that have `WEIGHTS`."""
    return sorted(folder.name for folder in (DATA / part).glob("*/"))


def baseline_files(part: str, name: object) -> dict[int, Path]:
    """Return a baseline's `CURVES` or `WEIGHTS` by seed; nothing if `name` is not a baseline."""
    if not (isinstance(name, str) and re.fullmatch(r"[\w-]+", name)):
        return {}
    files = (shipped(DATA) / part / name).glob("seed-*")
    return dict(sorted((int(file.stem.removeprefix("seed-")), file) for file in files))
