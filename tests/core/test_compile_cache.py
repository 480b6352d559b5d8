"""The compile cache, tried on a small package of its own and on a copy of the project."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from scorpion_env._support.stamps import stamp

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


def run(package, before="", **variables):
    """What the caller returns in a new process, and what that process says."""
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    program = f"{before}\nfrom sample.caller import twice; print(twice())"
    command = [sys.executable, "-B", "-c", program]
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


def test_a_block_of_zeros_in_the_machine_code_compiles_anew(package):
    run(package)
    (path,) = package.glob("__pycache__/caller.*.nbc")
    data = bytearray(path.read_bytes())
    start = max(data.find(b"\x7fELF"), 0) + 64
    data[start : start + 512] = bytes(512)
    path.write_bytes(data)
    result, message = run(package)
    assert (result, message.count("compiling")) == (42, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_workers_that_compile_say_so_once_between_them(package):
    workers = """
import multiprocessing, scorpion_env
fork = multiprocessing.get_context("fork")
both_begun = fork.Barrier(2)
def work():
    from sample.caller import twice
    both_begun.wait()
    twice()
processes = [fork.Process(target=work) for _ in range(2)]
for process in processes:
    process.start()
for process in processes:
    process.join()
"""
    result, message = run(package, workers)
    assert (result, message.count("compiling")) == (42, 1)


@pytest.mark.parametrize("part", ["caching.Cache.cache_path", "codegen.JITCodeLibrary"])
def test_kernels_compile_as_usual_where_a_private_part_of_numba_is_gone(package, part):
    assert run(package, f"from numba.core import caching, codegen; del {part}")[0] == 42
    assert not list(package.glob("__pycache__/*.nbc"))


def test_disabling_the_compiler_is_named_as_the_cause(package):
    with pytest.raises(subprocess.CalledProcessError) as caught:
        run(package, NUMBA_DISABLE_JIT="1")
    assert "NUMBA_DISABLE_JIT is set" in caught.value.stderr.splitlines()[-1]


STAMPS = """
import importlib, json, pathlib, re
stamps = {}
for path in sorted(pathlib.Path().rglob("*.py")):
    if re.search("^@kernel", path.read_text(encoding="utf-8"), re.MULTILINE):
        if "_training" not in path.parts and "_networks" not in path.parts:  # torch is slow to load
            module = importlib.import_module(".".join(path.with_suffix("").parts))
            assert pathlib.Path(module.__file__).samefile(path)
            for value in vars(module).values():
                if hasattr(value, "py_func"):
                    stamps[f"{value.__module__}.{value.__name__}"] = value._stamp
print(json.dumps(stamps))
"""


def test_a_change_to_the_rules_and_nothing_else_recompiles_the_agents_kernels(tmp_path):
    root, compiled = Path(__file__).parents[2], shutil.ignore_patterns("__pycache__")
    shutil.copytree(root / "scorpion_env", tmp_path / "scorpion_env", ignore=compiled)
    shutil.copytree(root / "agents", tmp_path / "scorpion_agents", ignore=compiled)

    def stamps(hash_seed):
        """What each kernel's cache files are named for, in a new process."""
        variables = os.environ | {"PYTHONHASHSEED": hash_seed}
        command = [sys.executable, "-c", STAMPS]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=variables))

    before = stamps("1")
    assert stamps("2") == before
    rules = tmp_path / "scorpion_env" / "_game" / "moves.py"
    source = rules.read_text(encoding="utf-8")
    rules.write_text(source.replace("state.hidden | KINGS", "KINGS"), encoding="utf-8")
    changed = {name for name, value in stamps("1").items() if value != before[name]}
    assert "scorpion_env._game.moves.joinable" in changed
    assert any(name.startswith("scorpion_agents._agents.search") for name in changed)
    assert "scorpion_env._support.random.mix" not in changed


def stamp_of(source, **values):
    namespace = {"__name__": "sample", **values}
    exec(source, namespace)
    return stamp(namespace["first"])


def test_a_stamp_follows_kernels_that_call_each_other():
    source = "def first(n): return second(n)\ndef second(n): return n and first(n - STEP)"
    assert stamp_of(source, STEP=1) == stamp_of(source, STEP=1) != stamp_of(source, STEP=2)


def test_a_stamp_sees_each_number_of_a_long_table():
    source, table = "def first(n): return TABLE[n]", np.zeros(5_000)
    before = stamp_of(source, TABLE=table)
    table[2_500] = 1
    assert stamp_of(source, TABLE=table) != before


def test_a_stamp_ignores_a_global_that_only_shares_its_name_with_a_field():
    source, one, another = "def first(state): return state.end", object(), object()
    assert stamp_of(source, end=one) == stamp_of(source, end=another)
