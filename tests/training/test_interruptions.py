import errno
import os
import signal
import subprocess
import sys
import time

import filelock
import pytest
from click.testing import CliRunner

from scorpion_agents import load_agent, read_curves, train
from scorpion_agents._cli import main
from scorpion_agents._storage.run_folder import RunFolder
from scorpion_agents._support.stopping import Terminated
from scorpion_agents._training.algorithms import sb3_ppo

KILLED_IN_THE_THIRD_CHECKPOINT = """
import os, pathlib, signal, sys
from scorpion_agents import train

rename, checkpoints = pathlib.Path.replace, []

def leave_half_and_die(path, target):
    checkpoints.extend([path] * ("checkpoint" in path.name))
    if len(checkpoints) == 3:
        os.truncate(path, path.stat().st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)
    return rename(path, target)

pathlib.Path.replace = leave_half_and_die
train(*sys.argv[1:])
"""


def command(config, out, *options):
    return CliRunner().invoke(main, ["train", str(config), "--out", str(out), *options])


def before_round(monkeypatch, steps, action):
    learn = sb3_ppo.learn

    def disturbed(model, run, count):
        if run.steps == steps:
            action(run)
        return learn(model, run, count)

    monkeypatch.setattr(sb3_ppo, "learn", disturbed)


def assert_resumes_to_the_end(run):
    train(run, resume=True)
    assert read_curves(run)["steps"].tolist() == [0, 64, 128, 192, 256]


@pytest.mark.slow
def test_a_run_killed_while_it_writes_a_checkpoint_resumes_from_the_one_before(
    tiny_config, tmp_path
):
    script = [sys.executable, "-c", KILLED_IN_THE_THIRD_CHECKPOINT, tiny_config(), tmp_path]
    assert subprocess.run(script).returncode == -signal.SIGKILL
    assert len(list(tmp_path.glob(".checkpoint.*"))) == 1
    assert RunFolder(tmp_path).checkpoint().steps == 128
    assert_resumes_to_the_end(tmp_path)
    assert list(tmp_path.glob(".checkpoint.*")) == []


@pytest.fixture
def ctrl_c():
    """Press Ctrl-C, also where the tests were started with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_ctrl_c_leaves_a_usable_run(tiny_config, tmp_path, monkeypatch, ctrl_c):
    before_round(monkeypatch, 128, lambda _: ctrl_c())
    result = command(tiny_config(), tmp_path, "--set", "checkpoint_every=1e6")
    assert result.exit_code == 130
    assert "Stopped and saved at step 192" in result.stderr
    assert f"scorpion train {tmp_path} --resume" in result.stderr
    assert load_agent(tmp_path).observation == "cards"
    assert RunFolder(tmp_path).checkpoint().steps == 192
    assert_resumes_to_the_end(tmp_path)


def test_sigterm_saves_too_even_if_it_comes_twice(tiny_config, tmp_path, monkeypatch):
    before_round(monkeypatch, 128, lambda _: [signal.raise_signal(signal.SIGTERM) for _ in "12"])
    result = command(tiny_config(), tmp_path, "--set", "checkpoint_every=1e6")
    assert result.exit_code == 143
    assert "Stopped and saved at step 192" in result.stderr
    assert RunFolder(tmp_path).checkpoint().steps == 192
    assert_resumes_to_the_end(tmp_path)


@pytest.mark.parametrize("resume", [False, True])
def test_a_run_killed_in_its_first_write_starts_again(tiny_config, tmp_path, resume):
    (tmp_path / ".lock").touch()
    (tmp_path / ".run.0123abcd.partial.json").write_text('{"form')
    train(tiny_config(), tmp_path, overrides={"steps": 64}, resume=resume)
    assert read_curves(tmp_path)["steps"].tolist() == [0, 64]
    assert list(tmp_path.glob(".run.*")) == []


@pytest.mark.parametrize("seeds", [None, [3, 4]])
@pytest.mark.parametrize("resume", [False, True])
def test_a_run_out_of_memory_before_its_first_step_starts_again_smaller(
    tiny_config, tmp_path, monkeypatch, resume, seeds
):
    def run_out(run):
        raise MemoryError

    large = {"network.width": 12, "seeds": seeds, "steps": 64}
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        before_round(patch, 0, run_out)
        train(tiny_config(), tmp_path, overrides=large, workers=1)
    source, small = tmp_path if resume else tiny_config(), large | {"network.width": 6}
    result = train(source, tmp_path, overrides=small, resume=resume, workers=1)
    assert {RunFolder(run).weights().architecture.width for run in result.runs.values()} == {6}


def test_a_second_ctrl_c_stops_at_once(tiny_config, tmp_path, monkeypatch, ctrl_c):
    before_round(monkeypatch, 128, lambda _: (ctrl_c(), ctrl_c()))
    assert command(tiny_config(), tmp_path).exit_code == 130
    assert RunFolder(tmp_path).checkpoint().steps == 128


def test_several_seeds_resume_where_they_stopped(tiny_config, tmp_path, monkeypatch, ctrl_c):
    options = "--set", "seeds=[0,1,2]", "--workers", "1"
    with monkeypatch.context() as patch:
        before_round(patch, 64, lambda run: run.seed == 1 and ctrl_c())
        assert command(tiny_config(), tmp_path, *options).exit_code == 130
    finished = (tmp_path / "seed-0" / "checkpoint.safetensors").read_bytes()
    result = train(tmp_path, resume=True, workers=1)
    assert [read_curves(run)["steps"][-1] for run in result.runs.values()] == [256] * 3
    assert (tmp_path / "seed-0" / "checkpoint.safetensors").read_bytes() == finished


@pytest.mark.slow
@pytest.mark.parametrize("error", [Terminated, ZeroDivisionError])
def test_when_one_worker_ends_every_seed_is_saved(tiny_config, tmp_path, error):
    def algorithm(run):
        while True:
            if run.seed == 1 and run.steps and (tmp_path / "seed-0/curve.csv").exists():
                if error is ZeroDivisionError:
                    raise error
                signal.raise_signal(signal.SIGTERM)
            time.sleep(0.05)
            yield 1, {}

    overrides = {"seeds": [0, 1], "steps": 5000, "checkpoint_every": 5000}
    with pytest.raises(error):
        train(tiny_config(), tmp_path, overrides=overrides, algorithm=algorithm, workers=2)
    assert 0 < RunFolder(tmp_path / "seed-0").checkpoint().steps < 5000
    assert (RunFolder(tmp_path / "seed-1").checkpoint() is None) == (error is ZeroDivisionError)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_takes_no_more_leaves_the_run_whole(tiny_config, tmp_path, monkeypatch, code):
    def write_a_little(file):
        os.ftruncate(file, 10)
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch:
        before_round(patch, 128, lambda _: patch.setattr(os, "fsync", write_a_little))
        result = command(tiny_config(), tmp_path)
    assert result.exit_code == 1
    assert f"{tmp_path / 'curve.csv'}: {os.strerror(code)}" in result.stderr
    assert read_curves(tmp_path)["steps"][-1] == RunFolder(tmp_path).checkpoint().steps == 128
    assert_resumes_to_the_end(tmp_path)


def test_two_processes_cannot_train_in_one_folder(tiny_config, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(ValueError, match="another process"):
        train(tiny_config(), tmp_path)


def test_diverged_weights_are_never_saved(tiny_config, tmp_path, monkeypatch):
    def blow_up(run):
        run.network.weights["table_bias"].data[0] = -1e9

    before_round(monkeypatch, 128, blow_up)
    with pytest.raises(ValueError, match="training diverged at step 192"):
        train(tiny_config(), tmp_path)
    assert RunFolder(tmp_path).checkpoint().steps == 128
