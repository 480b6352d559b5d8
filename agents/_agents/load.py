"""Agents by name."""

import contextlib
import difflib
import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorpion_env import Rules
from scorpion_env._core import InputError, check_rules, whole_number

from .._storage.baselines import WEIGHTS, baseline_files, baseline_names
from .._storage.run_folder import RUN_FILE, RunFolder
from .._storage.weights import read_weights
from .._support.numbers import read_number, read_whole
from .agent import Agent

if TYPE_CHECKING:
    from .._networks.custom import NetworkFactory

BUILT_IN = ("random", "stock-last", "greedy", "network", "search")
_BASELINE = re.compile(r"([\w-]+)(?:/seed-(\d{1,10}))?(?::(.*))?")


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
        name: "random", "stock-last", "greedy", "network", "search", the path of a run folder,
            or a seed of a shipped baseline, such as "quickstart/seed-0". Options may follow any:
            "search:effort=2" is "search" with `effort=2`.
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
    if baseline := _find_baseline(name):
        return _from_baseline(*baseline, rules, seed, options)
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
    """Return whether `name` stands for a shipped agent. A folder of the same name is `./name`."""
    return isinstance(name, str) and name.partition(":")[0] in BUILT_IN


def seed_runs(name: object) -> dict[int, str]:
    """Return the name of each seed's run, if `name` is a folder of seeds or a shipped baseline."""
    if baseline := _find_baseline(name):
        title, seed, written = baseline
        seeds = baseline_files(WEIGHTS, title) if seed is None else ()
        return {seed: f"{title}/seed-{seed}{':' * bool(written)}{written}" for seed in seeds}
    if (found := _find_folder(name)) is None:
        return {}
    path, written = found
    runs = RunFolder(path).study()
    return {seed: f"{run.path}{':' * bool(written)}{written}" for seed, run in runs.items()}


def run_seed(name: object) -> int | None:
    """Return the seed that trained `name`, if it is a single run."""
    if baseline := _find_baseline(name):
        return baseline[1]
    if (found := _find_folder(name)) is None or not (found[0] / RUN_FILE).is_file():
        return None
    return RunFolder(found[0]).record().get("seed")


def _find_baseline(name: object) -> tuple[str, int | None, str] | None:
    """Split `NAME/seed-N:OPTIONS`, if NAME is a shipped baseline and no run has that path."""
    match = _BASELINE.fullmatch(name) if isinstance(name, str) else None
    if not match or not baseline_files(WEIGHTS, match[1]):
        return None
    if Path(match[1], RUN_FILE).exists() or RunFolder(Path(match[1])).seed_folders():
        return None
    return match[1], None if match[2] is None else int(match[2]), match[3] or ""


def _find_folder(name: object) -> tuple[Path, str] | None:
    """Return the folder that `name` stands for, and the options written after it."""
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


def _from_baseline(
    name: str,
    trained_by: int | None,
    written: str,
    rules: Rules | None,
    seed: int,
    options: dict[str, Any],
) -> Agent:
    files, options = baseline_files(WEIGHTS, name), _parse_options(written) | options
    if trained_by not in files:
        seeds = ", ".join(f"{name}/seed-{number}" for number in files)
        raise InputError(f"the baseline {name} holds several seeds; name one of {seeds}")
    if options not in ({}, {"weights": "final"}):
        raise InputError(f"the baseline {name} has only its final weights, and no other option")
    from .trained import trained_agent

    return trained_agent(name, read_weights(files[trained_by]), rules and check_rules(rules), seed)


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
        known = [*BUILT_IN, *baseline_names(WEIGHTS)]
        close = difflib.get_close_matches(str(name).partition(":")[0].lower(), known, n=1)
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
