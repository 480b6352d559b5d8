"""A closed pipe, a full disk, a read-only folder, Ctrl-C and a killed process."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from scorpion_agents._cli import main

SCORPION = [sys.executable, "-m", "scorpion_agents"]
EVALUATE = ["evaluate", "greedy", "--deals", "10", "--split", "validation"]
IN_WORKERS = ["evaluate", "random", "--deals", "1e5", "--split", "train", "--workers", "2"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and devices")


def messages(stderr):
    """Standard error without progress bars and notices of compiling."""
    lines = [line.strip() for line in stderr.splitlines()]
    return [line for line in lines if line and "%|" not in line and "compiling" not in line]


def stop_midway(arguments, folder, stop):
    """Start a job, call `stop(pid)` once it has a shard, and wait for all of its processes."""
    job = subprocess.Popen(
        [*SCORPION, *arguments, "--shards", folder],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while job.poll() is None and not list(folder.glob("[as]*.json")):
        time.sleep(0.01)
    stop(job.pid)
    stdout, stderr = job.communicate(timeout=120)  # Workers hold the pipes open while they live.
    return job.returncode, stdout, messages(stderr)


def test_a_closed_pipe_ends_with_one_message():
    reader, writer = os.pipe()
    os.close(reader)
    job = subprocess.run(
        [*SCORPION, "solve", "37"], stdout=writer, stderr=subprocess.PIPE, text=True
    )
    os.close(writer)
    assert job.returncode == 141
    assert messages(job.stderr) == ["Error: the pipe was closed before all output was written"]


def test_output_to_a_full_disk_ends_with_one_message():
    with Path("/dev/full").open("w") as full:
        job = subprocess.run(
            [*SCORPION, "--version"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (job.returncode, job.stderr) == (1, "Error: No space left on device\n")


def test_a_full_disk_keeps_the_earlier_file_and_still_prints_the_figures(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    out = tmp_path / "results.json"
    out.write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    result = CliRunner().invoke(main, [*EVALUATE, "--out", str(out)])
    assert result.exit_code == 1
    assert messages(result.stderr) == [f"Error: {out}: No space left on device"]
    assert "greedy" in result.stdout
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_read_only_folder_is_reported_before_any_work(tmp_path, monkeypatch):
    def read_only(**keywords):  # Permissions would not stop a test that runs as root.
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr("tempfile.TemporaryFile", read_only)
    result = CliRunner().invoke(main, [*EVALUATE, "--out", str(tmp_path / "results.json")])
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr == f"Error: {tmp_path / 'results.json'}: Read-only file system\n"


@pytest.mark.slow
def test_ctrl_c_stops_the_workers_and_says_how_to_resume(tmp_path):
    status, stdout, said = stop_midway(IN_WORKERS, tmp_path, lambda p: os.killpg(p, signal.SIGINT))
    assert (status, stdout) == (130, "")
    assert said == [
        "Interrupted.",
        f"The finished shards are in {tmp_path}; run the same again to resume.",
    ]


@pytest.mark.slow
def test_workers_do_not_outlive_a_killed_job(tmp_path):
    status, _, _ = stop_midway(IN_WORKERS, tmp_path, lambda pid: os.kill(pid, signal.SIGKILL))
    assert status == -signal.SIGKILL


@pytest.mark.slow
def test_a_killed_census_resumes_to_the_known_count(tmp_path):
    arguments = ["census", "1", "100000", "--shard-size", "1000", "--json"]
    stop_midway(arguments, tmp_path, lambda pid: os.kill(pid, signal.SIGKILL))
    kept = {file: file.read_bytes() for file in tmp_path.glob("shard-*.json")}
    assert 0 < len(kept) < 100

    census = json.loads(CliRunner().invoke(main, [*arguments, "--shards", str(tmp_path)]).stdout)

    assert (census["winnable"], census["unwinnable"]) == (12_480, 87_520)
    assert all(file.read_bytes() == data for file, data in kept.items())
