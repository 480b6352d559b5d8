"""The guards on Numba's cache, tried on a small package of their own and on the project."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scorpion_env._support.jit import source_hash

ROOT = Path(__file__).parents[2]
KERNEL = "from scorpion_env._support.jit import kernel\n"
CALLEE = KERNEL + "from .constants import ANSWER\n@kernel\ndef answer():\n    return ANSWER\n"
CALLER = f"""{KERNEL}
from .callee import answer

def times(factor, other):
    @kernel
    def product():
        return factor * other()
    return product

twice = times(1, times(2, answer))
"""
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's fork and folders")


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "sample"
    folder.mkdir()
    (folder / "constants.py").write_text("ANSWER = 21")
    (folder / "callee.py").write_text(CALLEE)
    (folder / "caller.py").write_text(CALLER)
    return folder


def python(program, folder, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command, variables = [sys.executable, "-c", program], inherited | variables
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


def run(package, before="", **variables):
    """What the caller returns in a new process, and how often that says that it compiles."""
    program = f"{before}\nfrom sample.caller import twice; print(twice())"
    done = python(program, package.parent, **variables)
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr.count("compiling")


def test_a_change_two_imports_away_compiles_anew_and_the_old_files_go(package):
    assert run(package) == (42, 1)
    (old,) = package.glob("__pycache__/*.nbc")
    (package / "unrelated.py").write_text("ANSWER = 0")
    assert run(package) == (42, 0)
    (package / "constants.py").write_text("ANSWER = 500")
    assert run(package) == (1000, 1)
    assert len(list(package.glob("__pycache__/*.nbc"))) == 1
    assert not old.exists()


@pytest.mark.parametrize(
    "statement", ["from . import other, constants as c", "from . import (\n  constants,\n)"]
)
def test_a_module_imported_from_its_package_is_followed_and_its_neighbours_are_not(
    package, statement, monkeypatch
):
    (user := package / "user.py").write_text(statement)

    def hash_with(changed):
        def source(path):
            return path.read_bytes() + b"#" * path.match(changed)

        monkeypatch.setattr("scorpion_env._support.jit._source", source)
        return source_hash.__wrapped__(user)

    assert hash_with("nothing") == hash_with("callee.py") != hash_with("constants.py")


@pytest.mark.slow
def test_closures_of_one_function_that_other_processes_compiled_do_not_mix(package):
    make = "from sample.caller import *\nthree, five = times(3, answer), times(5, answer)\n"
    for name in ("three", "five"):
        python(f"{make}{name}()", package.parent)
    done = python(f"{make}print(three(), five())", package.parent)
    assert (done.stdout, done.stderr) == ("63 105\n", "")


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_that_is_cut_short_is_replaced(package, suffix):
    run(package)
    (path,) = package.glob(f"__pycache__/*.{suffix}")
    path.write_bytes(path.read_bytes()[:100])
    assert [run(package), run(package)] == [(42, 1), (42, 0)]


@pytest.mark.slow
@needs_linux
def test_kernels_work_on_a_full_disk(package):
    limit = "import resource as r, sys; r.setrlimit(r.RLIMIT_FSIZE, (0, 0))"
    assert run(package, limit, PYTHONDONTWRITEBYTECODE="1") == (42, 1)
    assert [run(package), run(package)] == [(42, 1), (42, 0)]


@pytest.mark.slow
@needs_linux
def test_a_read_only_install_keeps_its_cache_elsewhere_or_says_how_to(package, tmp_path):
    blocked = package / "__pycache__"
    blocked.touch()  # No folder can be made in a file, not even by root.
    nowhere = {"XDG_CACHE_HOME": str(blocked), "HOME": str(blocked)}
    done = python("from sample.caller import twice; print(twice())", tmp_path, **nowhere)
    assert (done.stdout, done.stderr.count("set NUMBA_CACHE_DIR")) == ("42\n", 1)
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        variables = nowhere | {variable: str(tmp_path / variable)}
        assert [run(package, **variables), run(package, **variables)] == [(42, 1), (42, 0)]
        assert list((tmp_path / variable).rglob("*.nbc"))


@needs_linux
def test_of_workers_that_start_together_one_compiles_and_the_others_load(package):
    workers = """
import multiprocessing
from sample.caller import twice
fork = multiprocessing.get_context("fork")
all_begun = fork.Barrier(3)
def work():
    all_begun.wait()
    assert twice() == 42
processes = [fork.Process(target=work) for _ in range(3)]
for process in processes:
    process.start()
for process in processes:
    process.join()
    assert process.exitcode == 0
"""
    assert run(package, workers) == (42, 1)


@pytest.mark.slow
def test_a_users_own_functions_allocate_raise_and_are_cached_as_ever(package):
    (package / "own.py").write_text(
        "import numba, numpy as np\n"
        "@numba.njit(cache=True)\n"
        "def share(n):\n"
        "    return max(np.ones(n).sum(), 1) // n\n"
    )
    program = """
from sample.caller import twice; twice()
from sample.own import share; print(share(3)); share(0)
"""
    done = python(program, package.parent)
    assert done.stdout == "1.0\n"
    assert done.stderr.splitlines()[-1].startswith("ZeroDivisionError")
    assert list(package.glob("__pycache__/own.share-*.nbc"))


def test_disabling_the_compiler_is_named_as_the_cause(package):
    done = python("from sample.caller import twice; twice()", package.parent, NUMBA_DISABLE_JIT="1")
    assert "NUMBA_DISABLE_JIT is set" in done.stderr.splitlines()[-1]


def test_the_agents_kernels_follow_a_change_to_the_rules_and_not_the_reverse(monkeypatch):
    def hashes(changed):
        def source(path):
            return path.read_bytes() + b"#" * path.match(changed)

        monkeypatch.setattr("scorpion_env._support.jit._source", source)
        paths = ROOT / "scorpion_env/_solver/batch.py", ROOT / "agents/_networks/layers.py"
        return [source_hash.__wrapped__(path) for path in paths]

    def recompiled(changed):
        return [new != old for new, old in zip(hashes(changed), hashes("nothing"), strict=True)]

    assert recompiled("_game/cards.py") == [True, True]
    assert recompiled("_networks/vectors.py") == [False, True]
    assert recompiled("_cli/*.py") == [False, False]


def test_imports_are_those_that_numba_documents_and_that_the_hash_can_follow():
    documented = r"numba(\.(types|extending(\.\w+)?|core\.(cgutils|event)))?|llvmlite\.ir"
    for path in [*ROOT.glob("scorpion_env/**/*.py"), *ROOT.glob("agents/**/*.py")]:
        if path.name == "native_ppo.py":  # Users copy it, and no kernel depends on it.
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in (start + alias.name for alias in node.names):
                    if name.startswith(("numba", "llvmlite", "scorpion_agents")):
                        assert re.fullmatch(documented, name), (path, name)


USES = """
import gymnasium as gym, scorpion_env
from scorpion_env import Game, Positions, solve
for observation in ("cards", "compact", "moves"):
    env = gym.make("Scorpion-v0", observation=observation)
    env.reset(seed=0), env.step(0)
    batch = gym.make_vec("Scorpion-v0", 2, observation=observation)
    batch.reset(seed=0), batch.step([0, 0])
    Positions.from_deals([1, 40_000]).observe(observation)
Positions.from_observations(Positions.from_deals([1]).observe("cards"))
solve(Game.from_deal(37))
"""


@pytest.mark.slow
def test_a_second_run_compiles_nothing(tmp_path):
    for seed in "12":
        variables = os.environ | {"PYTHONHASHSEED": seed, "NUMBA_DEBUG_CACHE": "1"}
        done = python(USES, tmp_path, **variables)
    assert (done.returncode, done.stderr) == (0, "")
    assert "data loaded" in done.stdout
    assert "data saved" not in done.stdout
