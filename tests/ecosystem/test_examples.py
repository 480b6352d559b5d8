"""Each example, run as it stands against its real library, learns to beat `stock-last`."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.ecosystem
EXAMPLES = Path(__file__).parents[2] / "examples"

# Ray gets a network with nothing but loopback, and its processes end with the test's.
ISOLATED = [
    *("unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"),
    *("sh", "-c", 'ip link set lo up && "$@"', "sh"),
]


def need(*modules):
    for module in modules:
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"{module} is not installed: see docs/libraries.md")


def run_example(example, folder, prefix=(), arguments=(), **variables):
    run = subprocess.run(
        [*prefix, sys.executable, EXAMPLES / example, *arguments],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=1800,
    )
    assert run.returncode == 0, run.stderr[-5000:]
    print(run.stdout)
    return run.stdout


def assert_learns(example, folder, prefix=(), **variables):
    printed = run_example(example, folder, prefix, **variables)
    rows = re.findall(r"^((?:un)?trained|stock-last) .*?([\d.]+)-([\d.]+)%", printed, re.MULTILINE)
    (name, least_trained, _), *others = rows
    assert (name, others[-1][0]) == ("trained", "stock-last")
    assert float(least_trained) > max(float(most) for _, _, most in others)


def test_jax(tmp_path):
    """It must also beat its own network untrained, which can be as good as `stock-last`."""
    need("jax", "optax")
    assert_learns("jax_ppo.py", tmp_path)


def test_transformer(tmp_path):
    need("torch")
    assert_learns("transformer.py", tmp_path)


def test_fit_to_move_values(tmp_path):
    need("torch")
    printed = run_example("fit_move_values.py", tmp_path)
    rows = re.findall(r"^(?:trained on|stock-last) .*?([\d.]+)-([\d.]+)%", printed, re.MULTILINE)
    *trained, (_, most_for_stock_last) = rows
    assert len(trained) == 2
    assert min(float(least) for least, _ in trained) > float(most_for_stock_last)


def test_alphazero(tmp_path):
    need("torch", "tensorboard")
    assert_learns("alphazero.py", tmp_path, arguments=["--seeds", "0", "--steps", "25000"])


def test_torchrl(tmp_path):
    need("torchrl")
    assert_learns("torchrl_ppo.py", tmp_path)


def test_tianshou(tmp_path):
    need("tianshou")
    assert_learns("tianshou_dqn.py", tmp_path)


def test_rllib(tmp_path):
    need("ray", "tree", "torch")  # `tree` comes with ray[rllib].
    # Without a cluster's config in the home folder, Ray would ask which cloud it is in.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    on_loopback = {"HOME": str(tmp_path), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    assert_learns("rllib_ppo.py", tmp_path, ISOLATED, RAY_USAGE_STATS_ENABLED="0", **on_loopback)
