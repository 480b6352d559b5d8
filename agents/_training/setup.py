"""Setting a run up: its code, device, network and first weights, all checked before it writes."""

import platform
import random
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from scorpion_env import Positions
from scorpion_env._core import SPLITS, InputError, check_decidable

from .._networks.architecture import CUSTOM
from .._networks.custom import NetworkFactory, check_factory, load_arrays, make_network
from .._storage.baselines import shipped_weights
from .._storage.run_folder import CHECKPOINT_FILE, CONFIG_FILE, RUNS, RunFolder
from .._storage.weights import Weights
from .algorithms import ALGORITHMS, imported
from .config import Config, Env
from .config_file import shipped_configs
from .deals import WASP_NODES, validation_deals
from .interface import Algorithm, check_algorithm

_PACKAGES = "scorpion-env numpy numba gymnasium torch stable-baselines3 sb3-contrib"


@dataclass(frozen=True)
class Code:
    """What a run needs besides its config: its algorithm, and any function for its network."""

    algorithm: Algorithm
    network: NetworkFactory | None


def choose_code(config: Config, algorithm: Any, network: Any) -> Code:
    """Return the algorithm and the network that the user gave, or those that the config names."""
    if entry := ALGORITHMS.get(config.algorithm):
        if entry.network and (network or config.network.kind != CUSTOM):
            raise InputError(
                f"{config.algorithm} trains a network of its own: set network.kind to {CUSTOM}, "
                "and pass no other"
            )
        algorithm = imported(entry.function)
        network = imported(entry.network) if entry.network else network
    if algorithm is None or (network is None and config.network.kind == CUSTOM):
        name = "network" if algorithm else "algorithm"
        raise InputError(
            f"this config needs your own {name}; pass it as {name}=, or as --{name} module:name "
            "on the command line"
        )
    check_algorithm(algorithm)
    return Code(algorithm, network)


def check_run(config: Config, folder: RunFolder, code: Code) -> None:
    """Raise `ValueError` unless the device, the deals, the network and its first weights fit."""
    runs = [folder.for_seed(seed) for seed in config.seeds or ()] or [folder]
    begun = [run for run in runs if (run.path / CHECKPOINT_FILE).exists()]
    choose_device(config.device)
    _check_deals(config.env, is_new=not begun)
    validation_deals(config.validation.deals, config.env.rules, config.env.face_down)
    weights = first_weights(config) if len(begun) < len(runs) else None
    if code.network is not None:
        with torch.random.fork_rng([]):
            network = check_factory(config.architecture, code.network)
        if begun and begun[0].has_weights():
            weights = begun[0].weights()
        if weights:
            load_arrays(network, config.architecture, weights.arrays)


def choose_device(name: str) -> torch.device:
    """Return the device that the setting `device` stands for here."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device, count = torch.device(name), torch.cuda.device_count()
    if device.type == "cuda" and (device.index or 0) >= count:
        raise InputError(f"device is {name}, but torch finds {count} CUDA devices here; use auto")
    return device


def seed_libraries(seed: int) -> None:
    """Seed the global generators of Python, NumPy and torch."""
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def new_network(config: Config, factory: NetworkFactory | None = None) -> nn.Module:
    """Make a network whose first weights follow from the config's seed."""
    seed_libraries(config.seed)
    return make_network(config.architecture, factory)


def first_weights(config: Config) -> Weights | None:
    """Return the weights that `start_from` names, if it is set."""
    source = config.start_from
    if source is None:
        return None
    try:
        if source == "network":
            weights = shipped_weights(config.env.rules)
            if not config.architecture.can_start_from(weights.architecture):
                weights = shipped_weights(config.env.rules, small=True)
        else:
            weights = _finished_run(Path(source).expanduser()).weights()
    except InputError as error:
        raise InputError(f"start_from: {error}") from None
    if not config.architecture.can_start_from(weights.architecture):
        raise InputError(
            f"start_from: {source} has {weights.architecture}, "
            f"but the config has {config.architecture}"
        )
    return weights


def machine(config: Config) -> dict[str, object]:
    """Return what a run's result may depend on, besides its config."""
    device = choose_device(config.device)
    versions = {"python": platform.python_version()}
    versions |= {name: _version(name) for name in _PACKAGES.split()}
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine()
    return {"device": f"{device.type} ({name})", "versions": versions}


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _finished_run(path: Path) -> RunFolder:
    """Open the run to start from, or say what to run first."""
    if not path.exists() and path.parent == RUNS and path.name in shipped_configs():
        raise InputError(
            f"there is no {path}; run `scorpion train {path.name}` first, or name another run with "
            "--set start_from=FOLDER"
        )
    run = RunFolder.open(path)
    if run.has_weights() and (path / CONFIG_FILE).exists():
        done, planned = run.logged_steps(), run.planned_steps()
        if done < planned:
            raise InputError(
                f"{path} is at step {done:,} of {planned:,}; finish it with `scorpion train {path} "
                f"--resume`, or end it there by adding --set steps={max(done, 1)}"
            )
    return run


def _check_deals(env: Env, is_new: bool) -> None:
    if (deals := env.keywords.get("deals")) is None:
        if env.winnable_only:
            check_decidable(env.rules, env.face_down)
        return
    if is_new and (seen := [deal for deal in deals if deal in SPLITS["validation"]]):
        raise InputError(
            f"env.deals holds deal {seen[0]}, which is a validation deal, and validation must not "
            f"play what was trained on: the train split begins at {SPLITS['train'].start}"
        )
    if env.lists_deals and env.winnable_only and "winnable_only" in env.model_fields_set:
        nodes = WASP_NODES if env.any_card_fills_gap else None
        lost = Positions.from_deals(deals, env.rules, env.face_down).solve(nodes) == 0
        if lost.any():
            raise InputError(
                f"env.winnable_only is true, but env.deals lists deal {deals[lost.argmax()]}, "
                "which cannot be won; set it to false, or choose from winnable_deals"
            )
