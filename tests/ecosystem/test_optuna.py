"""The manual's sweep runs with the real Optuna."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.ecosystem
PAGE = Path(__file__).parents[2] / "docs" / "training.md"


def test_the_sweep_trains_a_run_for_each_trial(tmp_path, monkeypatch):
    pytest.importorskip("optuna")
    (code,) = re.findall(r"```python\n(import optuna\n.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.sub(r'"steps": [\d_]+', '"steps": 1', code), names)
    trials = names["study"].trials
    assert len(list(tmp_path.glob("runs/sweep/*"))) == len(trials) > 1
    assert all(0 < trial.value < 1 for trial in trials)
