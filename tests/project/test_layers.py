"""The folders are the layers, and imports point one way: also those inside functions."""

import ast
import graphlib
import importlib.util
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PRIVATE_DOOR = "scorpion_env._core"

# From the bottom up. Those on one line do not import each other.
LAYERS = {
    "scorpion_env": [
        "_support _version _released",
        "_game",
        "_solver _render",
        "_positions",
        "_envs _search",
        "envs wrappers _core __init__",
    ],
    "scorpion_agents": [
        "_support",
        "_networks",
        "_storage",
        "_jobs _agents",
        "_evaluation nn sb3",
        "_training",
        "_analysis _puzzles",
        "_play __init__",
        "_cli",
        "__main__",
    ],
}
FILES = {
    ".".join((package, *path.relative_to(folder).with_suffix("").parts)): path
    for package, folder in [
        ("scorpion_env", ROOT / "scorpion_env"),
        ("scorpion_agents", ROOT / "agents"),
    ]
    for path in folder.rglob("*.py")
}


def imported(module):
    """Our modules that `module` imports. A package's own file is `package.__init__`."""
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            choices = [(alias.name, f"{alias.name}.__init__") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            name = "." * node.level + (node.module or "")
            name = importlib.util.resolve_name(name, module.rpartition(".")[0])
            inner = [f"{name}.{alias.name}" for alias in node.names]
            choices = [(one, f"{one}.__init__", name, f"{name}.__init__") for one in inner]
        else:
            continue
        for names in choices:
            yield from [name for name in names if name in FILES][:1]


IMPORTS = {module: set(imported(module)) for module in FILES}


def within(package):
    return [module for module in FILES if module.startswith(f"{package}.")]


@pytest.mark.parametrize("package", LAYERS)
def test_a_layer_imports_only_from_those_below_it(package):
    height = {name: n for n, line in enumerate(LAYERS[package]) for name in line.split()}
    assert {module.split(".")[1] for module in within(package)} == set(height)
    for module in within(package):
        for other in IMPORTS[module].intersection(within(package)):
            layer, other_layer = module.split(".")[1], other.split(".")[1]
            assert layer == other_layer or height[other_layer] < height[layer], (module, other)


def test_no_modules_import_each_other():
    assert len(list(graphlib.TopologicalSorter(IMPORTS).static_order())) == len(FILES)


def test_the_core_does_not_import_the_agents():
    for module in within("scorpion_env"):
        assert not IMPORTS[module].intersection(within("scorpion_agents")), module


def test_the_agents_use_one_private_module_of_the_core():
    allowed = {f"scorpion_env.{name}" for name in ("__init__", "envs", "wrappers")}
    for module in within("scorpion_agents"):
        assert IMPORTS[module].intersection(within("scorpion_env")) <= {*allowed, PRIVATE_DOOR}, (
            module
        )


def test_that_module_passes_on_only_what_the_agents_use():
    def names(module, source=None):
        nodes = ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8")))
        imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
        return {a.name for node in imports if source in (None, node.module) for a in node.names}

    used = [names(module, PRIVATE_DOOR) for module in within("scorpion_agents")]
    assert names(PRIVATE_DOOR) == set().union(*used)
