"""Setting a run up: its device, its network and the weights that it starts from."""

import platform
import random
from importlib import metadata
from pathlib import Path

import numpy as np
import torch
from torch import nn

from scorpion_env._core import InputError

from .._networks.custom import NetworkFactory, make_network
from .._storage.baselines import shipped_weights
from .._storage.run_folder import RunFolder
from .._storage.weights import Weights
from .config import Config

_PACKAGES = "scorpion-env numpy numba gymnasium torch stable-baselines3 sb3-contrib"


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
            weights = RunFolder.open(Path(source).expanduser()).weights()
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
