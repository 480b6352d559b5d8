"""Beside the first release, which is taken from the checkout's history."""

import compileall
import contextlib
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .commands import FIRST_STEP, processor_seconds
from .measuring import Options, Row, Skipped, need, rounded, use_cores

COMMIT = "d873e87"
CHECKOUT = Path(__file__).parents[1]
_SCORPION = ("-m", "scorpion_agents")
_QUICKSTART = {"steps": 400_000, "validation.every": 50_000, "validation.deals": 1_000}


@contextlib.contextmanager
def unpacked() -> Iterator[Path]:
    """A folder with the release. Python that is started there imports it in place of ours."""
    try:
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=CHECKOUT)
    except (OSError, subprocess.CalledProcessError):
        raise Skipped(f"it needs git, and commit {COMMIT} in the checkout's history") from None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        (folder / "agents").rename(folder / "scorpion_agents")
        (folder / "configs").rename(folder / "scorpion_agents" / "configs")
        for package in "scorpion_env", "scorpion_agents":
            compileall.compile_dir(folder / package, quiet=1)
        yield folder


def first_run(options: Options) -> Iterator[Row]:
    """Whole processes that start with an empty compile cache."""
    use_cores(1)
    commands = {"`scorpion solve 37`": (*_SCORPION, "solve", "37"), "step": ("-c", FIRST_STEP)}
    with unpacked() as release:
        for name, command in commands.items():
            rounds = [
                [_seconds_with_empty_cache(command, folder) for folder in (CHECKOUT, release)]
                for _ in range(options.scaled(3))
            ]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            other = f"`{COMMIT}`: {theirs:.1f} s"
            yield Row(f"First {name}, cache empty", f"{ours:.1f} s", other, ours / theirs)


def _seconds_with_empty_cache(command: tuple[str, ...], folder: Path) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return processor_seconds(command, cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": cache})


def training(options: Options) -> Iterator[Row]:
    """The whole `scorpion train` command on the release's `quickstart.yaml`, by the clock."""
    need("sb3_contrib", "train")
    use_cores(2)
    settings = {key: options.scaled(value) for key, value in _QUICKSTART.items()}
    with unpacked() as release:
        config, rates = release / "scorpion_agents" / "configs" / "quickstart.yaml", []
        for folder in CHECKOUT, release:
            _training_seconds(config, folder, {"steps": 1, "validation.deals": 1})  # It compiles.
            rates.append(settings["steps"] / _training_seconds(config, folder, settings))
    ours, theirs = (f"{rounded(rate)} steps/s" for rate in rates)
    measure = f"Training, {settings['steps']:,} steps of the `quickstart.yaml` of `{COMMIT}`"
    yield Row(measure, ours, f"`{COMMIT}`: {theirs}", rates[0] / rates[1])


def _training_seconds(config: Path, folder: Path, settings: dict[str, int]) -> float:
    overrides = [f"--set={key}={value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, *_SCORPION, "train", str(config), "--out", out, *overrides]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start


def own_rows(release: Path, name: str, options: Options) -> list[str]:
    """The rows that the release's own benchmark of that name prints; none if it has no such one."""
    command = [sys.executable, "-m", "benchmarks", name, "--scale", str(options.scale)]
    command += ["--baseline", str(options.baseline)] if options.baseline else []
    run = subprocess.run(command, cwd=release, capture_output=True, text=True)
    if run.returncode not in (0, 2):  # 2 is for a name that it does not know.
        raise RuntimeError(run.stderr)
    rows = [line.split(" | ")[:4] for line in run.stdout.splitlines() if line.startswith("| ")]
    return [" | ".join([f"{first}, in `{COMMIT}`", *rest]) + " |" for first, *rest in rows[2:]]
