"""How fast `quickstart` trains, beside the README's MaskablePPO."""

import tempfile
import time
from collections.abc import Iterator

import numpy as np

from .measuring import Options, Row, need, use_cores

_GOAL = 0.6


def quickstart(options: Options) -> Iterator[Row]:
    """Three seeds of `quickstart` on one core, taking turns with the peer."""
    need("sb3_contrib", "train")
    use_cores(1)
    from scorpion_agents import read_curves, train

    def ours(seed: int, steps: int, deals: int) -> tuple[float, dict[str, np.ndarray]]:
        with tempfile.TemporaryDirectory() as folder:
            overrides = {"seed": seed, "steps": steps, "validation.deals": deals}
            start = time.perf_counter()
            train("quickstart", folder, overrides=overrides, progress=False)
            return time.perf_counter() - start, read_curves(folder)

    ours(0, 1, 1), _peers_rate(1)  # Importing and loading compiled code are costs of starting.
    runs, peers = [], []
    for seed in range(3):
        runs.append(ours(seed, options.scaled(2_000_000), options.scaled(1_000)))
        peers.append(_peers_rate(options.scaled(20_480)))
    rate = sum(curves["steps"][-1] for _, curves in runs) / sum(seconds for seconds, _ in runs)
    peer = float(np.mean(peers))
    other = f"MaskablePPO: {peer:,.0f} steps/s"
    yield Row("Training `quickstart`", f"{rate:,.0f} steps/s", other, rate / peer)

    reached = [c["seconds"][c["validation_win_rate"] >= _GOAL].min(initial=np.inf) for _, c in runs]
    seconds, peers_seconds = float(np.median(reached)), 200_000 / peer
    yield Row(
        f"`quickstart` until it wins {_GOAL:.0%}",
        f"{seconds:.1f} s ({', '.join(f'{each:.1f}' for each in reached)})",
        f"MaskablePPO's 200,000 steps: {peers_seconds:.0f} s",
        seconds / peers_seconds,
    )


def _peers_rate(steps: int) -> float:
    from sb3_contrib import MaskablePPO

    from scorpion_agents.sb3 import ScorpionVecEnv

    model = MaskablePPO("MlpPolicy", ScorpionVecEnv(64, observation="moves"), n_steps=32)
    start = time.perf_counter()
    return model.learn(steps).num_timesteps / (time.perf_counter() - start)
