"""Set the checkout up in .venv, and run the main job or the checks. Needs only Python 3.11.

python3 dev.py quickstart    train an agent, and compare it with the solver
python3 dev.py test [ARGS]   run the tests; ARGS go to pytest
python3 dev.py lint          run ruff and mypy
python3 dev.py lowest        run the tests on the lowest versions that pyproject.toml admits
python3 dev.py pin           write constraints.txt anew from the newest versions that fit
"""

import contextlib
import hashlib
import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PINS = ROOT / "constraints.txt"
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def run(*command: str | Path) -> None:
    process = subprocess.Popen(command, cwd=ROOT)
    while process.returncode is None:
        with contextlib.suppress(KeyboardInterrupt):  # The command gets Ctrl-C too, and may save.
            process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def set_up(extra: str, folder: Path = ROOT / ".venv", pins: Path = PINS) -> Path:
    """Install the project with `extra`, unless that is done already. Return the interpreter."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = hashlib.sha256(pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = folder / f"installed-{extra}"
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing scorpion-env[{extra}] in {folder.name} ...", file=sys.stderr, flush=True)
        if not python.exists():
            venv.create(folder, with_pip=True)
        run(python, "-m", "pip", "install", "--quiet", "-c", pins, "-e", f".[{extra}]")
        stamp.write_text(wanted)
    return python


def install_browser(python: Path) -> None:
    """Make sure that the tests of `scorpion play` will find a Chromium."""
    if os.environ.get("SCORPION_CHROMIUM") or any(map(shutil.which, BROWSERS)):
        return
    print("Installing Chromium ...", file=sys.stderr, flush=True)
    if shutil.which("apt-get") and os.geteuid() == 0 and "ID=debian" in _os_release():
        run("apt-get", "update", "-qq")
        packages = ("chromium", "fonts-dejavu-core", "fonts-liberation")
        run("apt-get", "install", "-qq", "-y", "--no-install-recommends", *packages)
    else:
        run(python, "-m", "playwright", "install", "chromium")


def _os_release() -> list[str]:
    return Path("/etc/os-release").read_text().splitlines()


def quickstart() -> None:
    scorpion: tuple[str | Path, ...] = (set_up("train"), "-m", "scorpion_agents")
    names = itertools.chain(["quickstart"], (f"quickstart-{n}" for n in itertools.count(2)))
    folder = next(f"runs/{name}" for name in names if not (ROOT / "runs" / name).exists())
    run(*scorpion, "train", "quickstart", "--out", folder)
    outputs = ("--plot", f"{folder}/win-rates.png", "--out", f"{folder}/win-rates.json")
    run(*scorpion, "evaluate", "random", "greedy", folder, *outputs)


def run_tests(python: Path, arguments: tuple[str, ...]) -> None:
    install_browser(python)
    workers = str(min(os.cpu_count() or 1, 4))
    run(python, "-m", "pytest", "-n", workers, "--dist", "loadfile", *arguments)


def test(*arguments: str) -> None:
    run_tests(set_up("dev"), arguments)


def lint() -> None:
    python = set_up("dev")
    run(python, "-m", "ruff", "check")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "mypy")


def lowest(*arguments: str) -> None:
    import tomllib  # Not at the top, so that an older Python gets as far as the message below.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [project["optional-dependencies"][extra] for extra in ("plot", "train", "play")]
    floors = re.findall(
        r"([\w-]+)>=([\d.]+)", " ".join(itertools.chain(project["dependencies"], *extras))
    )
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "lowest.txt")
        pins.write_text("".join(f"{name}=={version}\n" for name, version in floors))
        python = set_up("dev", ROOT / ".venv-lowest", pins)
    run_tests(python, arguments)


def pin(*kept: str) -> None:
    """`kept` are versions to hold, such as torch==2.13.0."""
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "kept.txt")
        pins.write_text("\n".join(kept))
        python = set_up("dev", Path(folder, "venv"), pins)
        frozen = subprocess.check_output([python, "-m", "pip", "freeze", "--exclude-editable"])
    versions = re.sub(r"\+\w+", "", frozen.decode())  # torch 2.13.0+cpu is pinned as 2.13.0
    PINS.write_text(f"# The versions that dev.py and CI install. Made by dev.py pin.\n{versions}")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("scorpion-env needs Python 3.11 or later")
    name, *rest = sys.argv[1:] or [""]
    if name in ("test", "lowest", "pin") or (name in ("quickstart", "lint") and not rest):
        globals()[name](*rest)
    else:
        print(__doc__, file=sys.stderr)
        sys.exit(0 if name in ("-h", "--help") else 2)
