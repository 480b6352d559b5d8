"""The benchmarks run and report. What they measure is not tested: no test is timed."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from scorpion_env import Game, solve

CHECKOUT = Path(__file__).parents[2]


def benchmarks(*arguments):
    command = [sys.executable, "-m", "benchmarks", "--scale", "0.001", *map(str, arguments)]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, timeout=600)


def stand_in(folder, verdicts):
    """A baseline that gives these verdicts, and says that it took three seconds."""
    lines = "".join("win 1\\n" if winnable else "loss 1\\n" for winnable in verdicts)
    path = folder / "baseline"
    path.write_text(f"#!/bin/sh\ncat > /dev/null\nprintf '{lines}'\necho 3.000 >&2\n")
    path.chmod(0o755)
    return path


def test_rows_are_printed_as_a_table_and_skips_are_explained():
    run = benchmarks("single", "moves", "positions", "solver")
    assert run.returncode == 0, run.stderr
    assert "\n| Single environment | " in run.stdout
    assert " steps/s | `CartPole-v1`: " in run.stdout
    assert "\n| `masks` with `play`, 1,024 positions | " in run.stdout
    assert "\n| Batch of 1,024, `moves` | " in run.stdout
    assert "Skipped solver: it needs --baseline" in run.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_the_solver_is_compared_only_with_a_baseline_that_agrees(tmp_path):
    verdicts = [solve(Game.from_deal(deal)).winnable for deal in range(1, 31)]
    run = benchmarks("solver", "--baseline", stand_in(tmp_path, verdicts))
    assert "| the baseline: 100,000 µs a deal |" in run.stdout, run.stderr
    verdicts[4] = not verdicts[4]
    run = benchmarks("solver", "--baseline", stand_in(tmp_path, verdicts))
    assert "disagree on deal 5" in run.stderr


def test_the_batchs_player_chooses_evenly_among_the_legal_actions(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT)
    from benchmarks.players import choose_legal

    for legal in ([48], [0, 47], [49, 76], [3, 20, 48, 63, 64, 76]):
        masks = np.zeros((len(legal), 77), np.int8)
        masks[:, legal] = 1
        assert choose_legal(masks, (np.arange(len(legal)) + 0.5) / len(legal)).tolist() == legal
