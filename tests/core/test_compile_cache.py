"""The compile cache, tried on a small package of its own."""

import os
import subprocess
import sys

import pytest

CALLEE = "from scorpion_env._support.jit import kernel\n\n@kernel\ndef answer():\n    return {}\n"
CALLER = """\
from scorpion_env._support.jit import kernel
from .callee import answer

@kernel
def twice():
    return 2 * answer()
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "sample"
    folder.mkdir()
    (folder / "__init__.py").touch()
    (folder / "callee.py").write_text(CALLEE.format(21))
    (folder / "caller.py").write_text(CALLER)
    return folder


def run(package, **variables):
    """What the caller returns in a new process, and what that process says."""
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", "from sample.caller import twice; print(twice())"]
    done = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True, check=True
    )
    return int(done.stdout), done.stderr


def test_a_change_to_a_callee_or_damage_to_the_cache_compiles_anew(package):
    result, message = run(package)
    assert (result, message.count("compiling")) == (42, 1)
    assert run(package) == (42, "")
    (package / "callee.py").write_text(CALLEE.format(50))
    assert run(package)[0] == 100
    files = list(package.glob("__pycache__/*.nbc"))
    assert len(files) == 2
    for path in files:
        path.write_bytes(path.read_bytes()[:100])
    assert run(package)[0] == 100


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep a user's cache elsewhere")
def test_kernels_work_where_no_cache_can_be_written(package):
    blocked = package / "__pycache__"
    blocked.touch()  # No folder can be made in a file, not even by root.
    result, message = run(package, XDG_CACHE_HOME=str(blocked), HOME=str(blocked))
    assert result == 42
    assert "NUMBA_CACHE_DIR" in message
