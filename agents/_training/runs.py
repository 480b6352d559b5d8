"""`train`: from a config to a run folder."""

import os
import shlex
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._storage.run_folder import CHECKPOINT_FILE, CONFIG_FILE, RUN_FILE, RunFolder
from .._support.extras import require
from .._support.statistics import percent_range, wilson_interval
from .._support.text_table import text_table

if TYPE_CHECKING:
    from .config import Config


@dataclass(frozen=True)
class TrainingResult:
    """How the best weights of each seed did in validation. `print` it for a table.

    They were chosen by these same deals, so a figure to report comes from `evaluate`.

    Attributes:
        folder: What was written. With several seeds it holds a run folder for each.
        runs: The run folder of each seed, for `load_agent` and `evaluate`.
        win_rates: For each seed, the share of the winnable validation deals won.
        deals: How many deals those are.
    """

    folder: Path
    runs: dict[int, Path]
    win_rates: dict[int, float]
    deals: int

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
        lines = [f"Best weights, on the first {self.deals:,} winnable validation deals:"]
        lines.append(text_table(rows))
        if self.spread is not None:
            rates = self.win_rates.values()
            lines.append(
                f"Mean {self.mean:.1%}, standard deviation {100 * self.spread:.1f} points, "
                f"range {percent_range((min(rates), max(rates)))}, over {len(rates)} seeds."
            )
        return "\n".join(lines)


def train(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    progress: bool = True,
) -> TrainingResult:
    """Train an agent. Needs the extra `train`.

    Args:
        config: A YAML file, a shipped config's name such as "quickstart", or a run folder.
        out: A new or empty folder for the run. By default `runs/NAME`, numbered if that is taken.
        overrides: Settings that replace the config's, such as `{"steps": 1e5, "ppo.epochs": 4}`.
        resume: Go on from the checkpoint in `out`; by default in the run folder given as `config`,
            or in this config's latest under `runs`.
        progress: Show a progress bar on standard error.

    Raises:
        ValueError: The config or the folder is bad. Both are checked before anything is written.
        KeyboardInterrupt: Ctrl-C was pressed. The run was saved first, and can be used or resumed.
    """
    for module in ("yaml", "pydantic"):
        require(module, "train")
    from .config_file import find_config, load_config

    file = find_config(config)
    settings = load_config(file, overrides)
    _check_machine(settings, resume)
    from .claim import check_folder, claim

    path = _default_folder(file, resume) if out is None else Path(out)
    check_folder(path, settings, resume)
    try:
        with claim(path, settings, resume) as folder:
            return _train_seeds(settings, folder, progress)
    except (KeyboardInterrupt, OSError) as error:
        if next(path.rglob(CHECKPOINT_FILE), None):
            error.add_note(f"To go on: scorpion train {shlex.quote(str(path))} --resume")
        raise


def _check_machine(config: "Config", resume: bool) -> None:
    sb3 = ("stable_baselines3", "sb3_contrib") if config.algorithm in ("ppo", "dqn") else ()
    for module in ("torch", "tensorboard", "filelock", *sb3):
        require(module, "train")
    from .setup import choose_device, first_weights
    from .validation import validation_deals

    choose_device(config.device)
    validation_deals(config)
    if not resume:
        first_weights(config)


def _default_folder(file: Path, resume: bool) -> Path:
    from .claim import default_folder

    if file.name == CONFIG_FILE and (file.parent / RUN_FILE).exists():
        return file.parent if resume else default_folder(file.resolve().parent.name, resume)
    return default_folder(file.stem, resume)


def _train_seeds(config: "Config", folder: RunFolder, progress: bool) -> TrainingResult:
    from .claim import claim
    from .loop import Loop

    if config.seeds is None:
        runs = {config.seed: folder}
        Loop(config, folder).run(str(folder.path), progress)
    else:
        runs = {seed: folder.for_seed(seed) for seed in config.seeds}
        for seed, run in runs.items():
            own = config.model_copy(update={"seed": seed, "seeds": None})
            with claim(run.path, own, resume=(run.path / RUN_FILE).exists()):
                Loop(own, run).run(str(run.path), progress)
    best = {seed: run.weights() for seed, run in runs.items()}
    return TrainingResult(
        folder.path,
        {seed: run.path for seed, run in runs.items()},
        {seed: weights.wins / weights.deals for seed, weights in best.items()},
        config.validation.deals,
    )
