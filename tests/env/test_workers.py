"""The environments in worker processes, forked and spawned."""

import functools
import multiprocessing
import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from env.playing import assert_same, random_legal
from stable_baselines3.common.vec_env import SubprocVecEnv

from scorpion_env import solve_many

ENV_ID = "scorpion_env:Scorpion-v0"
METHODS = [name for name in ("fork", "spawn") if name in multiprocessing.get_all_start_methods()]
needs_fork = pytest.mark.skipif("fork" not in METHODS, reason="this system cannot fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

COLD_START = f"""
import sys
import gymnasium as gym

if __name__ == "__main__":
    workers = [gym.make_vec("{ENV_ID}", 1, "async", {{"context": name}}) for name in sys.argv[1:]]
    for worker in workers:
        worker.reset_async(seed=0)
    for worker in workers:
        worker.reset_wait()
        worker.step_async([48])
    for worker in workers:
        print(worker.step_wait()[0].sum())
        worker.close()
"""


def use_threads():
    """Run the solver and a large batch on the thread pool, and return what they found."""
    verdicts = [solution.winnable for solution in solve_many(range(120_001, 120_200), threads=2)]
    envs = gym.make_vec(ENV_ID, 4096, threads=2)
    return verdicts, envs.reset(options={"deal": 37})[0].sum()


@pytest.fixture
def expected():
    """Actions with their results from the native batch, in a parent that has used its threads."""
    use_threads()
    envs, random = gym.make_vec(ENV_ID, 2, autoreset_mode="SameStep"), np.random.default_rng(0)
    envs.reset(seed=0)
    steps = []
    for _ in range(80):
        actions = random_legal(envs.action_masks(), random)
        steps.append((actions, envs.step(actions)))
    return steps


@pytest.mark.parametrize("method", METHODS)
def test_async_vector_env_plays_the_same_games(method, expected):
    envs = gym.make_vec(ENV_ID, 2, "async", {"context": method, "autoreset_mode": "SameStep"})
    try:
        envs.reset(seed=0)
        for actions, result in expected:
            assert_same(envs.step(actions), result)
    finally:
        envs.close(terminate=True)


@pytest.mark.parametrize("method", METHODS)
def test_subproc_vec_env_plays_the_same_games(method, expected):
    envs = SubprocVecEnv([functools.partial(gym.make, ENV_ID)] * 2, start_method=method)
    try:
        envs.seed(0)
        envs.reset()
        for actions, (observations, rewards, terminated, _, infos) in expected:
            assert_same(envs.step(actions)[:3], (observations, rewards, terminated))
            assert np.array_equal(envs.env_method("action_masks"), infos["action_mask"])
    finally:
        envs.close()


@needs_fork
def test_a_forked_child_has_threads_of_its_own():
    in_parent = use_threads()
    results = multiprocessing.get_context("fork").Queue()
    child = multiprocessing.get_context("fork").Process(target=lambda: results.put(use_threads()))
    child.start()
    try:
        assert results.get(timeout=120) == in_parent
    finally:
        child.kill()


def test_a_forked_and_a_spawned_worker_fill_a_cold_compile_cache_at_once(tmp_path):
    script = tmp_path / "cold_start.py"
    script.write_text(COLD_START)
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run(*methods):
        command = [sys.executable, script, *methods]
        return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=600)

    env = gym.make(ENV_ID)
    env.reset(seed=0)
    expected = f"{env.step(48)[0].sum()!s}\n"
    cold = run(METHODS[0], "spawn")
    assert cold.stdout == 2 * expected, cold.stderr
    assert cold.stderr.count("compiling") == 1
    warm = run(METHODS[0])
    assert (warm.stdout, warm.stderr) == (expected, "")
