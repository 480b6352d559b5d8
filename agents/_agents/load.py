"""Agents by name."""

import contextlib
import difflib
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorpion_env import Rules
from scorpion_env._core import InputError, check_rules, whole_number

from .._storage.run_folder import RUN_FILE, RunFolder
from .._support.numbers import read_number, read_whole
from .agent import Agent

if TYPE_CHECKING:
    from .._networks.custom import NetworkFactory

BUILT_IN = ("random", "stock-last", "greedy", "network", "search")


def load_agent(
    name: str | os.PathLike[str],
    seed: int = 0,
    rules: Rules | None = None,
    *,
    network: "NetworkFactory | None" = None,
    **options: Any,
) -> Agent:
    """Make one of the shipped agents, or load a trained one.

    Args:
        name: "random", "stock-last", "greedy", "network", "search", or the path of a run folder.
            Options may follow either: "search:effort=2" is "search" with `effort=2`.
        seed: Fixes the play of an agent that uses random numbers.
        rules: The rules to play by. By default a run folder's own, and else the standard ones.
        network: For a run that was trained with a network of your own, the function that makes it.
            Other agents ignore it.
        **options: The agent's settings, such as `effort` for `search`. A run has `weights`: "best"
            in validation, which is the default, or "final".

    Raises:
        ValueError: The name, an option or the run folder is bad, or weights are for other rules.
    """
    seed = whole_number("seed", seed, 0)
    if not is_built_in(name):
        return _from_folder(name, rules, seed, network, options)
    kind, _, written = str(name).partition(":")
    options = _parse_options(written) | options
    make = _agent_class(kind)
    parameters = inspect.signature(make).parameters
    _check_options(kind, options, [key for key in parameters if key not in ("rules", "seed")])
    if "seed" in parameters:
        options["seed"] = seed
    return make(rules=check_rules(rules), **options)


def is_built_in(name: object) -> bool:
    """Whether `name` stands for a shipped agent. A folder of the same name is `./name`."""
    return isinstance(name, str) and name.partition(":")[0] in BUILT_IN


def seed_runs(name: object) -> dict[int, str]:
    """For a folder of seeds, the name of each seed's run, with the same options. Else nothing."""
    if (found := _find_folder(name)) is None:
        return {}
    path, written = found
    runs = RunFolder(path).study()
    return {seed: f"{run.path}{':' * bool(written)}{written}" for seed, run in runs.items()}


def run_seed(name: object) -> int | None:
    """The seed that trained it, if `name` is a single run."""
    if (found := _find_folder(name)) is None or not (found[0] / RUN_FILE).is_file():
        return None
    return RunFolder(found[0]).record().get("seed")


def _find_folder(name: object) -> tuple[Path, str] | None:
    """The folder that `name` stands for, and the options written after it."""
    if is_built_in(name) or not isinstance(name, str | os.PathLike):
        return None
    text = os.fspath(name)
    before, _, after = text.rpartition(":")
    for folder, written in ((text, ""), (before, after)):
        if folder and ("=" in written or not written) and Path(folder).is_dir():
            return Path(folder), written
    return None


def _agent_class(kind: str) -> Callable[..., Agent]:
    if kind in ("random", "stock-last"):
        from .random import RandomAgent, StockLastAgent

        return RandomAgent if kind == "random" else StockLastAgent
    if kind == "greedy":
        from .greedy import GreedyAgent

        return GreedyAgent
    if kind == "search":
        from .search import SearchAgent

        return SearchAgent
    from .trained import NetworkAgent

    return NetworkAgent


def _from_folder(
    name: object,
    rules: Rules | None,
    seed: int,
    network: "NetworkFactory | None",
    options: dict[str, Any],
) -> Agent:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent's name must be text or a path, not {name!r}")
    if (found := _find_folder(name)) is None:
        close = difflib.get_close_matches(str(name).partition(":")[0].lower(), BUILT_IN, n=1)
        raise InputError(
            f"'{name}' is neither an agent ({', '.join(BUILT_IN)}) nor a run folder"
            + (f"; did you mean '{close[0]}'?" if close else "")
        )
    path, written = found
    options = _parse_options(written) | options
    _check_options("a run folder", options, ["weights"])
    from .trained import load_run

    return load_run(path, None if rules is None else check_rules(rules), seed, network, **options)


def _parse_options(text: str) -> dict[str, Any]:
    """Read `key=value,key=value`."""
    options: dict[str, Any] = {}
    for item in text.split(",") if text else ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise InputError(f"an agent's option is written KEY=VALUE, not '{item}'")
        if key in options:
            raise InputError(f"the option '{key}' is given twice")
        options[key] = _parse_value(value)
    return options


def _parse_value(text: str) -> bool | int | float | str:
    for read in (read_whole, read_number):
        with contextlib.suppress(InputError):
            return read(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _check_options(owner: str, options: dict[str, Any], known: list[str]) -> None:
    for key in options:
        if key not in known:
            raise InputError(f"{owner} has no option '{key}'; it has {', '.join(known) or 'none'}")
