"""What the package holds of training: `network`, and each baseline's curves and final weights."""

import dataclasses
import re
from pathlib import Path

from scorpion_env import Rules
from scorpion_env._core import IDS, check_face_down, game_of, shipped

from .weights import Weights, read_weights

DATA = Path(__file__).parents[1] / "data"
CURVES, WEIGHTS = "curves", "seeds"  # Each folder holds NAME/seed-N.csv or NAME/seed-N.safetensors.
BASELINE = r"[\w-]+(?:/\w+-v\d+)?"  # NAME, which is for the standard game, or NAME/ID


def baseline_names(part: str) -> list[str]:
    """Return the baselines that have `CURVES`, or that have `WEIGHTS`."""
    return sorted(folder.name for folder in (DATA / part).glob("*/"))


def baseline_files(part: str, name: object) -> dict[int, Path]:
    """Return a baseline's `CURVES` or `WEIGHTS` by seed; nothing if `name` is not a baseline."""
    if not (isinstance(name, str) and re.fullmatch(BASELINE, name)):
        return {}
    files = (shipped(DATA) / part / name.removesuffix("/Scorpion-v0")).glob("seed-*")
    return dict(sorted((int(file.stem.removeprefix("seed-")), file) for file in files))


def baseline_for(name: str, rules: Rules, face_down: object) -> str:
    """Return `name/ID` for the ID that is nearest to this game, if there is one; or else `name`."""
    for wanted in check_face_down(face_down), check_face_down(None):
        for env in IDS:
            fits = game_of(env) == (Rules(rules.any_card_fills_gap), wanted)
            if fits and baseline_files(WEIGHTS, f"{name}/{env}"):
                return f"{name}/{env}"
    return name


def shipped_weights(rules: Rules, small: bool = False) -> Weights:
    """Return the weights of `network` that play by `rules`.

    The `small` ones have four layers and no knots. Stored configs of that shape start from them.
    """
    name = ("wasp" if rules.any_card_fills_gap else "scorpion") + "-small" * small
    return for_dealing(read_weights(shipped(DATA / f"{name}.safetensors")), rules)


def for_dealing(weights: Weights, rules: Rules) -> Weights:
    """Let shipped weights play under `deal_only_when_stuck` too, which only takes a choice away."""
    own = Rules(weights.architecture.rules.any_card_fills_gap, rules.deal_only_when_stuck)
    return dataclasses.replace(
        weights, architecture=dataclasses.replace(weights.architecture, rules=own)
    )
