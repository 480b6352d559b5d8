"""All that is checked before a run writes anything, besides its config and its folder."""

from pathlib import Path
from typing import Any

import torch

from scorpion_env import Positions
from scorpion_env._core import SPLITS, InputError, check_decidable

from .._networks.architecture import CUSTOM
from .._networks.custom import check_factory, load_arrays
from .._storage.run_folder import CHECKPOINT_FILE, CONFIG_FILE, RunFolder
from .algorithms import ALGORITHMS
from .config import Config, Env
from .config_file import shipped_configs
from .folders import RUNS
from .interface import check_algorithm
from .loop import Code
from .setup import choose_device, first_weights
from .validation import validation_deals

_PROOF_NODES = 20_000  # for the verdict of a listed deal under Wasp


def choose_code(config: Config, algorithm: Any, network: Any) -> Code:
    """Return the algorithm and the network that the user gave, or those that the config names."""
    if config.algorithm in ALGORITHMS:
        algorithm, its_network = ALGORITHMS[config.algorithm].load()
        if its_network and (network or config.network.kind != CUSTOM):
            raise InputError(
                f"{config.algorithm} trains a network of its own: set network.kind to {CUSTOM}, "
                "and pass no other"
            )
        network = its_network or network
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
    validation_deals(config)
    weights = None
    if len(begun) < len(runs):
        if config.start_from and config.start_from != "network":
            _check_start(Path(config.start_from).expanduser())
        weights = first_weights(config)
    if code.network is not None:
        with torch.random.fork_rng([]):
            network = check_factory(config.architecture, code.network)
        if begun and begun[0].has_weights():
            weights = begun[0].weights()
        if weights:
            load_arrays(network, config.architecture, weights.arrays)


def _check_start(path: Path) -> None:
    """Say what to run first, if the run to start from is missing or unfinished."""
    if not path.exists() and path.parent == RUNS and path.name in shipped_configs():
        raise InputError(
            f"start_from: there is no {path}; run `scorpion train {path.name}` first, or name "
            "another run with --set start_from=FOLDER"
        )
    run = RunFolder(path)
    if run.has_weights() and (path / CONFIG_FILE).exists():
        done, planned = run.logged_steps(), run.planned_steps()
        if done < planned:
            raise InputError(
                f"start_from: {path} is at step {done:,} of {planned:,}; finish it with `scorpion "
                f"train {path} --resume`, or end it there by adding --set steps={max(done, 1)}"
            )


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
        nodes = _PROOF_NODES if env.any_card_fills_gap else None
        lost = Positions.from_deals(deals, env.rules, env.face_down).solve(nodes) == 0
        if lost.any():
            raise InputError(
                f"env.winnable_only is true, but env.deals lists deal {deals[lost.argmax()]}, "
                "which cannot be won; set it to false, or choose from winnable_deals"
            )
