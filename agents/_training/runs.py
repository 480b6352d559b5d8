"""`train`: from a config to a run folder."""

import os
import shlex
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorpion_env._core import InputError

from .._jobs import checked_workers
from .._storage.run_folder import CHECKPOINT_FILE, CONFIG_FILE, RUN_FILE, RunFolder
from .._support.imports import require
from .._support.statistics import percent_range, wilson_interval
from .._support.text_table import text_table

if TYPE_CHECKING:
    from .._networks.custom import NetworkFactory
    from .interface import Algorithm


@dataclass(frozen=True)
class TrainingResult:
    """How the best weights of each seed did in validation. `print` it for a table.

    They were chosen by these same deals, so a win rate to report comes from `evaluate`.

    Attributes:
        folder: What was written. With several seeds it holds a run folder for each.
        runs: The run folder of each seed, for `load_agent` and `evaluate`.
        win_rates: For each seed, the share of the winnable validation deals won.
        deals: How many deals those are.
        sees_hidden: Whether the network was shown the hidden cards.
    """

    folder: Path
    runs: dict[int, Path]
    win_rates: dict[int, float]
    deals: int
    sees_hidden: bool = False

    @property
    def mean(self) -> float:
        """The mean win rate over the seeds."""
        return statistics.fmean(self.win_rates.values())

    @property
    def spread(self) -> float | None:
        """The standard deviation of the win rate between seeds; None for a single seed."""
        return statistics.stdev(self.win_rates.values()) if len(self.win_rates) > 1 else None

    def __str__(self) -> str:
        rows = [["Run", "Seed", "Won", "95% interval"]]
        for seed, rate in self.win_rates.items():
            interval = wilson_interval(round(rate * self.deals), self.deals)
            rows.append([str(self.runs[seed]), str(seed), f"{rate:.1%}", percent_range(interval)])
        seeing = ", seeing the hidden cards" * self.sees_hidden
        lines = [f"Best weights, on the first {self.deals:,} winnable validation deals{seeing}:"]
        lines.append(text_table(rows))
        if self.spread is not None:
            rates = self.win_rates.values()
            lines.append(
                f"Mean {self.mean:.1%}, standard deviation {100 * self.spread:.1f} points, "
                f"range {percent_range((min(rates), max(rates)))}, over {len(rates)} seeds."
            )
        return "\n".join(lines)


def train(
    config: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    env: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    progress: bool = True,
    network: "NetworkFactory | None" = None,
    algorithm: "Algorithm | None" = None,
    workers: int | None = None,
) -> TrainingResult:
    """Train an agent. Needs the extra `train`.

    Args:
        config: A YAML file, a shipped config's name such as "quickstart", a run folder, or a
            dictionary with the keys of a file.
        out: A new or empty folder for the run. By default `runs/NAME`, numbered if that is taken;
            a dictionary's name is its algorithm.
        env: The ID of the game to learn, such as "Wasp-v0", in place of the config's rules and
            `face_down`. On Wasp, the name "quickstart" stands for "quickstart-wasp".
        overrides: Settings that replace the config's, such as `{"steps": 1e5, "ppo.epochs": 4}`.
        resume: Go on from the checkpoint in `out`; by default in the run folder given as `config`,
            or in this config's latest under `runs`. Any new `seeds` are added to the folder's.
        progress: Show a progress bar on standard error.
        network: Your own network, in place of the config's: a function of the observation space
            and the action space that makes a torch module. The module takes a batch of
            observations as float32, and returns logits `(n, actions)` and values `(n,)`.
        algorithm: Your own algorithm, in place of the config's: a generator function of `run`,
            which yields the steps that it played and a dictionary of metrics after each round.
            `run` has `network`, `device`, `envs`, `config`, `settings`, `seed`, `steps`,
            `progress`, `learning_rate` and `keep(name, thing)`.
        workers: How many seeds train at once; by default as many as the cores have room for. With
            1, they train in this process. The results are the same either way.

    Raises:
        ValueError: The config, the network or the folder is bad, which is checked before anything
            is written; or the algorithm stops early, diverges or yields something unusable.
        KeyboardInterrupt: Ctrl-C was pressed, or SIGTERM arrived. The run was saved first, and can
            be used or resumed.
    """
    require("pydantic", "train")
    from .config_file import find_config, load_config

    if not isinstance(overrides, Mapping | None):
        raise InputError(f"overrides must be a dictionary, not a {type(overrides).__name__}")
    overrides = {**(overrides or {}), **({} if env is None else {"env.id": env})}
    game = overrides.get("env.id", overrides.get("env"))
    source = config if isinstance(config, Mapping) else find_config(config, game)
    settings = load_config(source, overrides, network is not None, algorithm is not None)
    if workers is None:
        workers = max(checked_workers(None) // settings.threads, 1)
    workers = checked_workers(workers)

    for module in ("torch", "tensorboard"):  # Only now, so that a bad config is refused at once.
        require(module, "train")
    from .folders import check_folder, default_folder, lock_folder
    from .seeds import train_seeds
    from .setup import check_run, choose_code

    code = choose_code(settings, algorithm, network)
    if out is not None:
        path = Path(out)
    elif not isinstance(source, Path):
        path = default_folder(settings.algorithm, resume)
    elif source.name == CONFIG_FILE and (source.parent / RUN_FILE).exists():
        path = source.parent if resume else default_folder(source.resolve().parent.name, resume)
    else:
        path = default_folder(source.stem, resume)
    settings = check_folder(path, settings, resume)
    check_run(settings, RunFolder(path), code)
    try:
        with lock_folder(path, settings, resume) as folder:
            runs = train_seeds(settings, folder, code, workers, progress)
    except (KeyboardInterrupt, OSError) as error:
        if next(path.rglob(CHECKPOINT_FILE), None):
            own = {"network": network, "algorithm": algorithm}
            flags = "".join(f" --{name} module:name" for name in own if own[name])
            error.add_note(f"To go on: scorpion train {shlex.quote(str(path))} --resume{flags}")
        raise
    best = {seed: run.weights() for seed, run in runs.items()}
    return TrainingResult(
        path,
        {seed: run.path for seed, run in runs.items()},
        {seed: weights.wins / weights.deals for seed, weights in best.items()},
        settings.validation.deals,
        settings.env.reveal_hidden,
    )
