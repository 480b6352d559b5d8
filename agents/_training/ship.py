"""For maintainers: `python -m scorpion_agents._training.ship runs/NAME` puts a run in the package.

A folder of seeds becomes the baseline NAME; one at NAME/ID holds its seeds for that ID. Any
other NAME is that of the config that was trained.
"""

import sys
from pathlib import Path

from scorpion_env._core import IDS, InputError, write_atomically

from .._agents.search import VALUE_FILE, VALUE_FORMAT
from .._storage import baselines
from .._storage.documents import write_arrays
from .._storage.run_folder import CURVE_FILE, RunFolder
from .._storage.weights import write_weights

_NETWORKS = {"network": "scorpion.safetensors", "wasp": "wasp.safetensors"}


def ship(path: Path) -> None:
    """Replace the package's files by the weights of the run at `path`."""
    folder = RunFolder.open(path)
    if runs := folder.study():
        _ship_baseline(f"{path.parent.name}/{path.name}" if path.name in IDS else path.name, runs)
    elif path.name in _NETWORKS:
        write_weights(baselines.DATA / _NETWORKS[path.name], folder.weights())
    elif path.name == "wasp-value":
        weights = folder.final_weights().arrays["weights"].astype("float16")
        write_arrays(VALUE_FILE, *VALUE_FORMAT, {"weights": weights}, {})
    else:
        raise InputError(f"{path} has no seeds, and the package has no weights named {path.name}")


def _ship_baseline(name: str, runs: dict[int, RunFolder]) -> None:
    name = name.removesuffix("/Scorpion-v0")
    final = {seed: run.final_weights() for seed, run in runs.items()}
    curves, weights = (
        baselines.DATA / part / name for part in (baselines.CURVES, baselines.WEIGHTS)
    )
    for target in curves, weights:
        target.mkdir(parents=True, exist_ok=True)
    for seed, run in runs.items():
        write_atomically(curves / f"seed-{seed}.csv", (run.path / CURVE_FILE).read_bytes())
        write_weights(weights / f"seed-{seed}.safetensors", final[seed])


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        ship(Path(argument))
