"""Agents by name."""

import contextlib
import difflib
import functools
import inspect
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorpion_env import Rules
from scorpion_env._core import InputError, check_rules, game_of, one_of, whole_number

from .._storage import baselines
from .._storage.baselines import BASELINE, WEIGHTS, baseline_files
from .._storage.run_folder import RUN_FILE, RunFolder
from .._storage.weights import Weights, read_weights
from .._support.imports import require
from .._support.numbers import read_number
from .agent import Agent
from .greedy import GreedyAgent
from .random import RandomAgent, StockLastAgent
from .search import WASP_VALUE, SearchAgent, WaspValueAgent
from .trained import TrainedAgent, network_agent

if TYPE_CHECKING:
    from .._networks.custom import NetworkFactory

BUILT_IN: dict[str, Callable[..., Agent]] = {
    "random": RandomAgent,
    "stock-last": StockLastAgent,
    "greedy": GreedyAgent,
    "network": network_agent,
    "search": SearchAgent,
}
"""What makes each shipped agent from `rules` and `seed`. Any further parameters are its options."""

_BASELINE = re.compile(rf"({BASELINE})(?:/seed-(\d{{1,10}}))?(?::(.*))?")


def load_agent(
    name: str | os.PathLike[str],
    seed: int = 0,
    rules: Rules | None = None,
    *,
    face_down: Sequence[int] | None = None,
    env: str | None = None,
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
        face_down: With `rules`, it chooses the weights of a baseline that has some for each ID.
        env: An ID such as "Wasp-v0", in place of `rules` and `face_down`.
        network: For a run that was trained with a network of your own, the function that makes it.
            Other agents ignore it.
        **options: The agent's settings, such as `effort` for `search`. A run has `weights`: "best"
            in validation, which is the default, or "final".

    Raises:
        ValueError: The name, an option or the run folder is bad, or weights are for other rules.
    """
    seed, (rules, face_down) = whole_number("seed", seed, 0), game_of(env, rules, face_down)
    if is_built_in(name):
        kind, _, written = str(name).partition(":")
        known = list(inspect.signature(BUILT_IN[kind]).parameters)[2:]
        return BUILT_IN[kind](rules, seed, **_options(kind, written, options, known))
    if baseline := _find_baseline(name):
        weights = _baseline_weights(*baseline, options, check_rules(rules), face_down)
    else:
        weights = _run_weights(name, options)
    if rules is not None and check_rules(rules) != weights.architecture.rules:
        raise InputError(
            f"{name} was trained under {weights.architecture.rules}, and cannot play under {rules}"
        )
    return _trained_agent(name, weights, seed, network)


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


def _baseline_weights(
    name: str,
    trained_by: int | None,
    written: str,
    options: dict[str, Any],
    rules: Rules,
    face_down: object,
) -> Weights:
    files = baseline_files(WEIGHTS, baselines.baseline_for(name, rules, face_down))
    if trained_by not in files:
        seeds = ", ".join(f"{name}/seed-{number}" for number in files)
        raise InputError(f"the baseline {name} holds several seeds; name one of {seeds}")
    if _options(name, written, options, ["weights"]).get("weights", "final") != "final":
        raise InputError(f"the baseline {name} has only its final weights")
    return baselines.for_dealing(read_weights(files[trained_by]), rules)


def _run_weights(name: object, options: dict[str, Any]) -> Weights:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent's name must be text or a path, not {name!r}")
    if (found := _find_folder(name)) is None:
        known = [*BUILT_IN, *baselines.baseline_names(WEIGHTS)]
        close = difflib.get_close_matches(str(name).partition(":")[0].lower(), known, n=1)
        raise InputError(
            f"'{name}' is neither an agent ({', '.join(BUILT_IN)}) nor a run folder"
            + (f"; did you mean '{close[0]}'?" if close else "")
        )
    which = _options("a run folder", found[1], options, ["weights"]).get("weights", "best")
    final, folder = one_of("weights", which, ("best", "final")) == "final", RunFolder.open(found[0])
    return folder.final_weights() if final else folder.weights()


def _trained_agent(name: object, weights: Weights, seed: int, network: Any) -> Agent:
    if not weights.is_custom:
        return TrainedAgent(weights, seed)
    if weights.algorithm == WASP_VALUE:
        return WaspValueAgent(weights, seed)
    if network is None:
        raise InputError(
            f"{name} was trained with a network of your own; pass the function that makes it as "
            "network=, or as --network module:name on the command line"
        )
    require("torch", "train")
    from .modules import TorchAgent, module_of

    try:
        return TorchAgent(weights, functools.partial(module_of, weights, network), seed)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__


def _options(owner: str, text: str, given: dict[str, Any], known: list[str]) -> dict[str, Any]:
    """Read `key=value,key=value`, add the options `given` as keywords, and check their names."""
    options: dict[str, Any] = {}
    for item in text.split(",") if text else ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise InputError(f"an agent's option is written KEY=VALUE, not '{item}'")
        if key in options:
            raise InputError(f"the option '{key}' is given twice")
        options[key] = value
        with contextlib.suppress(InputError):
            options[key] = read_number(value)
    for key in options | given:
        if key not in known:
            raise InputError(f"{owner} has no option '{key}'; it has {', '.join(known) or 'none'}")
    return options | given
