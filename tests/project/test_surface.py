"""What is public stays public, and the core stays light."""

import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import scorpion_env

ROOT = Path(__file__).parents[2]
LISTED = re.findall(r"(?m)^\| `(scorpion_[\w.]+)` \| (.*?) \|", (ROOT / "docs/api.md").read_text())


def test_only_the_listed_modules_are_public():
    public = set()
    for name in ("scorpion_env", "scorpion_agents"):
        inside = pkgutil.iter_modules(importlib.import_module(name).__path__)
        public |= {name, *(f"{name}.{found.name}" for found in inside if found.name[0] != "_")}
    assert public - {"scorpion_agents.configs"} == {module for module, _ in LISTED}


@pytest.mark.parametrize("name", sorted({module for module, _ in LISTED}))
def test_a_module_offers_just_the_listed_names(name):
    module = importlib.import_module(name)
    listed = [n for owner, cell in LISTED if owner == name for n in re.findall(r"`(\w+)`", cell)]
    assert sorted(module.__all__) == sorted(listed)
    assert all(getattr(module, public).__doc__ for public in listed)


def test_the_core_imports_neither_the_agents_nor_their_libraries():
    program = "import sys, scorpion_env, scorpion_env.wrappers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"scorpion_agents", "torch", "stable_baselines3", "matplotlib", "PIL"} & set(loaded)


def test_the_citation_names_this_release():
    assert f"\nversion: {scorpion_env.__version__}\n" in (ROOT / "CITATION.cff").read_text()
