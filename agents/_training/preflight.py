"""All that is checked before a run writes anything, besides its config and its folder."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from scorpion_env import Positions
from scorpion_env._core import SPLITS, InputError, check_decidable

from .._agents.load import PASS_THE_NETWORK
from .._networks.custom import NetworkFactory, check_factory, load_arrays
from .._storage.run_folder import CHECKPOINT_FILE, CONFIG_FILE, RUN_FILE, RunFolder
from .._storage.weights import CUSTOM
from .config import Config, Env
from .config_file import load_config, shipped_configs
from .setup import choose_device, first_weights
from .validation import validation_deals

_PROOF_NODES = 20_000  # for the verdict of a listed deal under Wasp
# Up to release 0.2, these shipped configs started from an earlier stage of their chain.
_SHORT_CUTS = {"network": "runs/teacher", "wasp": "runs/network"}


def choose_start(
    config: Config,
    source: Path | Mapping[str, Any],
    overrides: Mapping[str, Any] | None,
    resumed: Path | None,
) -> Config:
    """Return `config` with the run that its `start_from` means.

    A second `scorpion train teacher` goes to runs/teacher-2. A shipped config, which cannot know
    that, means the latest such run. A user's own setting means the folder that it names.
    """
    if config.start_from in (None, "network"):
        return config
    shipped = source in shipped_configs().values() and "start_from" not in (overrides or {})
    if resumed and (resumed / CONFIG_FILE).exists():
        stored = load_config(resumed / CONFIG_FILE).start_from
        return config.model_copy(update={"start_from": stored}) if shipped else config
    named = Path(str(config.start_from)).expanduser()
    latest = _latest_run(named)
    short_cut = _SHORT_CUTS.get(Path(str(source)).stem) if shipped else None
    if short_cut and not latest.exists() and (earlier := _latest_run(Path(short_cut))).exists():
        warnings.warn(f"starting from {earlier}, as there is no {named}", stacklevel=3)
        return config.model_copy(update={"start_from": str(earlier)})
    if latest == named:
        return config
    if shipped:
        warnings.warn(f"starting from {latest}, the latest run of {named.name}", stacklevel=3)
        return config.model_copy(update={"start_from": str(latest)})
    warnings.warn(f"start_from is {named}, although {latest} is newer", stacklevel=3)
    return config


def _latest_run(path: Path) -> Path:
    """Return, of NAME, NAME-2, NAME-3 and so on, the run that began last."""
    pattern = re.compile(re.escape(path.name) + r"(?:-(\d+))?")
    runs = [
        (file.stat().st_mtime_ns, int(match[1] or 1), file.parent)
        for file in path.parent.glob(f"*/{RUN_FILE}")
        if (match := pattern.fullmatch(file.parent.name))
    ]
    return max(runs)[2] if runs else path


def check_run(config: Config, folder: RunFolder, factory: NetworkFactory | None) -> None:
    """Raise `ValueError` unless the device, the deals, the network and its first weights fit."""
    if config.network.kind == CUSTOM and factory is None:
        raise InputError(f"this config is for a network of your own; {PASS_THE_NETWORK}")
    choose_device(config.device)
    _check_deals(config.env)
    validation_deals(config)
    runs = [folder.for_seed(seed) for seed in config.seeds or ()] or [folder]
    begun = [run for run in runs if (run.path / CHECKPOINT_FILE).exists()]
    weights = first_weights(config) if len(begun) < len(runs) else None
    if weights and config.start_from != "network":
        _warn_if_unfinished(Path(str(config.start_from)).expanduser())
    if factory is not None:
        with torch.random.fork_rng([]):
            network = check_factory(config.architecture, factory)
        if begun and begun[0].has_weights():
            weights = begun[0].weights()
        if weights:
            load_arrays(network, config.architecture, weights.arrays)


def _warn_if_unfinished(path: Path) -> None:
    folder = RunFolder(path)
    if (path / CONFIG_FILE).exists() and not folder.is_finished_at(steps := folder.logged_steps()):
        warnings.warn(f"start_from: {path} is unfinished, at step {steps:,}", stacklevel=4)


def _check_deals(env: Env) -> None:
    deals = env.keywords.get("deals")
    if deals is None:
        if env.winnable_only:
            check_decidable(env.rules, env.face_down)
        return
    if seen := sum(deal in SPLITS["validation"] for deal in deals):
        warnings.warn(
            f"{seen:,} of env.deals are validation deals, so validation may flatter this run",
            stacklevel=4,
        )
    if env.lists_deals and env.winnable_only and "winnable_only" in env.model_fields_set:
        nodes = _PROOF_NODES if env.any_card_fills_gap else None
        lost = Positions.from_deals(deals, env.rules, env.face_down).solve(nodes) == 0
        if lost.any():
            raise InputError(
                f"env.winnable_only is true, but env.deals lists deal {deals[lost.argmax()]}, "
                "which cannot be won; set it to false, or choose from winnable_deals"
            )
