"""Learning curves, as arrays and as a chart. Neither needs torch."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scorpion_env._core import InputError

from .._storage.baselines import CURVES, baseline_files, baseline_names
from .._storage.run_folder import RUN_FILE, Curves, RunFolder, read_curve
from .._support.figures import FilePath, finish, new_figure
from .._support.imports import require
from .._support.statistics import mean_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIN_RATES = {
    "validation_win_rate": "Winnable validation deals won",
    "win_rate": "Training games won, exploring",
}
_BAND = ("_low", "_high")


def read_curves(run: FilePath) -> Curves:
    """Return each metric that a run has logged, by name, with a value for each entry of `"steps"`.

    A metric is NaN where it was not measured. `pandas.DataFrame` takes the result as it is.

    Args:
        run: A run folder, a curve's CSV file, a folder of seeds, or the name of a shipped baseline
            such as "quickstart". For the last two, each metric is the mean over the seeds, at the
            steps of the one that has trained least; the others are interpolated there. `NAME_low`
            and `NAME_high` are then its 95% interval, and `"seeds"` is their number.
    """
    path = Path(run)
    if path.is_file():
        return read_curve(path)
    if folders := RunFolder(path).study(equally_far=False):
        return _mean_curves([folder.curve() for folder in folders.values()])
    files = sorted(path.glob("seed-*.csv")) or baseline_files(CURVES, run).values()
    if files and not (path / RUN_FILE).exists():
        return _mean_curves([read_curve(file) for file in files])
    if not path.exists() and (names := baseline_names(CURVES)):
        raise InputError(f"{run} is not a run folder, nor a baseline ({', '.join(names)})")
    return RunFolder.open(path).curve()


def plot_curves(
    *runs: FilePath | Mapping[str, FilePath],
    figures: tuple[str, ...] = tuple(_WIN_RATES),
    path: FilePath | None = None,
) -> "Figure":
    """Chart runs against their steps. Needs the extra `plot`.

    Args:
        *runs: Whatever `read_curves` takes, or a dictionary of those by the names to show. Several
            seeds give their mean, in a band that is its 95% interval.
        figures: The names of the metrics to chart, side by side. By default the win rates.
        path: Where to save the chart, if anywhere.
    """
    names = [figures] if isinstance(figures, str) else list(figures)
    entries = [(label, read_curves(run)) for label, run in _labelled(runs)]
    if not entries or not names:
        raise InputError("plot_curves needs at least one run folder and one metric")
    logged = {name: None for _, curves in entries for name in _metric_names(curves)}
    for name in names:
        if name not in logged and name not in _WIN_RATES:
            raise InputError(f"no metric {name!r} was logged; there are {', '.join(logged)}")
    figure, ticker = new_figure(1 + 4 * len(names), 3.6, ""), require("matplotlib.ticker", "plot")
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for colour, (_, curves) in enumerate(entries):
            _draw(axes, curves, name, f"C{colour}")
        axes.set(xlabel="Steps", title=_WIN_RATES.get(name, name))
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
        axes.locator_params("x", nbins=5)
        if name in _WIN_RATES:
            axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    labels = [label + _seeds_in_words(curves) for label, curves in entries]
    # The labels go in afterwards, since Matplotlib 3.9 leaves out any that start with "_".
    legend = figure.axes[0].legend(figure.axes[0].lines, [""] * len(labels), frameon=False)
    for text, label in zip(legend.get_texts(), labels, strict=False):
        text.set(text=label, parse_math=False)
    return finish(figure, path)


def _mean_curves(seeds: list[Curves]) -> Curves:
    shortest = min(seeds, key=lambda curves: (curves["steps"].max(initial=0), len(curves["steps"])))
    steps = shortest["steps"]
    mean = {"steps": steps, "seeds": np.full_like(steps, len(seeds))}
    for name in {name: None for curves in seeds for name in curves if name != "steps"}:
        values = np.array([_interpolated(curves, name, steps) for curves in seeds])
        values[:, np.isnan(_metric(shortest, name))] = np.nan
        mean[name] = values.mean(axis=0)
        limits = (0, 1) if name in _WIN_RATES else (-np.inf, np.inf)
        for suffix, end in zip(_BAND, mean_interval(values), strict=True):
            mean.setdefault(name + suffix, np.clip(end, *limits))
    return mean


def _interpolated(curves: Curves, name: str, steps: np.ndarray) -> np.ndarray:
    """Return a metric at `steps`: NaN a row or more before its first value, or after its last."""
    own, values = curves["steps"], _metric(curves, name)
    if not (measured := ~np.isnan(values)).any():
        return np.full_like(steps, np.nan)
    row = np.median(np.diff(np.union1d(own, [0]))) if own.any() else 1
    near = (own[measured][0] - row < steps) & (steps < own[measured][-1] + row)
    return np.where(near, np.interp(steps, own[measured], values[measured]), np.nan)


def _metric_names(curves: Curves) -> list[str]:
    bands = {name + suffix for name in curves for suffix in _BAND} if "seeds" in curves else set()
    return [name for name in curves if name not in bands]


def _metric(curves: Curves, name: str) -> np.ndarray:
    return curves.get(name, np.full_like(curves["steps"], np.nan))


def _draw(axes: "Axes", curves: Curves, name: str, colour: str) -> None:
    measured = ~np.isnan(values := _metric(curves, name))
    steps = curves["steps"][measured]
    axes.plot(steps, values[measured], color=colour, marker="." if len(steps) < 40 else None)
    if "seeds" in curves:
        low, high = (_metric(curves, name + suffix)[measured] for suffix in _BAND)
        axes.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)


def _labelled(
    runs: tuple[FilePath | Mapping[str, FilePath], ...],
) -> Iterator[tuple[str, FilePath]]:
    """Yield each run under its folder's name or, where two are named alike, under its path."""
    names = [Path(run).resolve().name for run in runs if not isinstance(run, Mapping)]
    for run in runs:
        if isinstance(run, Mapping):
            yield from ((str(label), source) for label, source in run.items())
        else:
            distinct = len(set(names)) == len(names)
            yield Path(run).resolve().name if distinct else os.fspath(run), run


def _seeds_in_words(curves: Curves) -> str:
    count = int(curves.get("seeds", np.zeros(1)).max(initial=0))
    return f" ({count} seeds)" if count > 1 else ""
