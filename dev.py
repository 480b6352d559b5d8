"""Set the checkout up in .venv, and run the main job or the checks. Needs only Python 3.11.

python3 dev.py quickstart    train an agent, and compare it with the solver
python3 dev.py test [ARGS]   run the tests; ARGS go to pytest
python3 dev.py ecosystem     run the tests of other libraries, Ray and the examples
python3 dev.py lint          run ruff and mypy
python3 dev.py lowest        run the tests on the lowest versions that pyproject.toml admits
python3 dev.py pin           write the constraints files anew from the newest versions that fit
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
ECOSYSTEM_PINS = ROOT / "constraints-ecosystem.txt"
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
    if not install_from_debian("chromium", "fonts-dejavu-core", "fonts-liberation"):
        run(python, "-m", "playwright", "install", "chromium")


def install_from_debian(*packages: str) -> bool:
    """Install system packages if this is root on Debian, as in CI. Return whether it is."""
    if not shutil.which("apt-get") or os.geteuid() != 0:
        return False
    if "ID=debian" not in Path("/etc/os-release").read_text().splitlines():
        return False
    run("apt-get", "update", "-qq")
    run("apt-get", "install", "-qq", "-y", "--no-install-recommends", *packages)
    return True


def quickstart() -> None:
    scorpion: tuple[str | Path, ...] = (set_up("train"), "-m", "scorpion_agents")
    names = itertools.chain(["quickstart"], (f"quickstart-{n}" for n in itertools.count(2)))
    folder = next(f"runs/{name}" for name in names if not (ROOT / "runs" / name).exists())
    run(*scorpion, "train", "quickstart", "--out", folder)
    outputs = ("--plot", f"{folder}/win-rates.png", "--out", f"{folder}/win-rates.json")
    run(*scorpion, "evaluate", "random", "stock-last", "greedy", folder, *outputs)


def run_tests(python: Path, *arguments: str | Path) -> None:
    workers = str(min(os.cpu_count() or 1, 4))
    run(python, "-m", "pytest", "-n", workers, "--dist", "loadfile", *arguments)


def test(*arguments: str) -> None:
    python = set_up("dev")
    install_browser(python)
    run_tests(python, *arguments)


def ecosystem(*arguments: str) -> None:
    python = set_up("ecosystem", ROOT / ".venv-ecosystem", ECOSYSTEM_PINS)
    # Ray's tests give it a network of its own.
    found = shutil.which("ip") and shutil.which("unshare")
    if not found and not install_from_debian("iproute2", "util-linux"):
        sys.exit("The tests of Ray need Linux, with the commands ip and unshare")
    # The other files of tests import what only the extra `dev` has.
    files = sorted((ROOT / "tests").rglob("test_*.py"))
    marked = [path for path in files if b"mark.ecosystem" in path.read_bytes()]
    run_tests(python, "-m", "ecosystem", "--no-skips", "--dist", "load", *marked, *arguments)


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
    install_browser(python)
    run_tests(python, "-m", "not ecosystem and not install", *arguments)


def pin(*kept: str) -> None:
    """`kept` are versions to hold, such as torch==2.13.0."""
    for extra, path in ("dev", PINS), ("ecosystem", ECOSYSTEM_PINS):
        with tempfile.TemporaryDirectory() as folder:
            pins = Path(folder, "kept.txt")
            pins.write_text("\n".join(kept))
            write_pins(set_up(extra, Path(folder, "venv"), pins), path)


def write_pins(python: Path, path: Path) -> None:
    frozen = subprocess.check_output([python, "-m", "pip", "freeze", "--exclude-editable"])
    versions = re.sub(r"\+\w+", "", frozen.decode())  # torch 2.13.0+cpu is pinned as 2.13.0
    path.write_text(f"# The versions that dev.py and CI install. Made by dev.py pin.\n{versions}")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("scorpion-env needs Python 3.11 or later")
    name, *rest = sys.argv[1:] or [""]
    if name in ("test", "ecosystem", "lowest", "pin") or (
        name in ("quickstart", "lint") and not rest
    ):
        globals()[name](*rest)
    else:
        print(__doc__, file=sys.stderr)
        sys.exit(0 if name in ("-h", "--help") else 2)
