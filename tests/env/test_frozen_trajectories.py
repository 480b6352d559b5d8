"""What `v0` means. If one of these fails, the change needs a new version of the ID."""

import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from env.playing import IDS

FILES = sorted((Path(__file__).parents[1] / "data").glob("trajectories-*.json"))
FROZEN = [frozen for file in FILES for frozen in json.loads(file.read_text())]


def replay(env, actions, seed=None):
    """An episode's deal, return and ending, and a digest of every number that it showed."""
    observation, info = env.reset(seed=seed)
    steps = [(observation, 0.0, False, False, info), *map(env.step, actions)]
    digest = hashlib.sha256()
    for observation, *outcome, info in steps:
        for numbers in (observation, outcome, *(info[key] for key in sorted(info))):
            digest.update(np.asarray(numbers, "<f8").tobytes())
    return {
        "deal": info["deal"],
        "actions": actions,
        "return": sum(step[1] for step in steps),
        "ending": "won" if info["is_success"] else "lost" if steps[-1][2] else "truncated",
        "digest": digest.hexdigest()[:16],
    }


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda frozen: frozen["name"])
def test_a_seed_gives_the_same_episodes_as_at_release(frozen):
    env, seed = gym.make(f"scorpion_env:{frozen['id']}", **frozen["keywords"]), frozen["seed"]
    for episode in frozen["episodes"]:
        assert replay(env, episode["actions"], seed) == episode
        seed = None


def test_every_id_is_frozen():
    ours = {name for name, spec in gym.registry.items() if "scorpion_env" in str(spec.entry_point)}
    assert {frozen["id"] for frozen in FROZEN} == ours == set(IDS)
