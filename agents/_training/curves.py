"""A run's learning curves, as arrays and as a chart. Neither needs torch."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from scorpion_env._support.checks import InputError

from .._storage.run_folder import RunFolder
from .._support.figures import FilePath, finish, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curves = dict[str, NDArray[np.float64]]

_WIN_RATES = {
    "validation_win_rate": "Winnable validation deals won",
    "win_rate": "Training games won, exploring",
}


def read_curves(run: FilePath) -> Curves:
    """Each figure that a run has logged, by name, with a value for each entry of `"steps"`.

    A figure is NaN where it was not measured. `pandas.DataFrame` takes the result as it is.
    """
    folder = RunFolder.open(Path(run))
    folder.check_single()
    return folder.curve()


def plot_curves(
    *runs: FilePath, figures: tuple[str, ...] = tuple(_WIN_RATES), path: FilePath | None = None
) -> "Figure":
    """Chart runs against their steps. Needs the extra `plot`.

    Args:
        *runs: Run folders. A folder of several seeds gives a line for each, in one colour.
        figures: The names of the figures to chart, side by side. By default the win rates.
        path: Where to save the chart, if anywhere.
    """
    names = [figures] if isinstance(figures, str) else list(figures)
    if not runs or not names:
        raise InputError("plot_curves needs at least one run folder and one figure")
    groups = {str(run): _all_seeds(Path(run)) for run in runs}
    logged = {name: None for group in groups.values() for curves in group for name in curves}
    for name in names:
        if name not in logged and name not in _WIN_RATES:
            raise InputError(f"no figure {name!r} was logged; there are {', '.join(logged)}")
    figure = new_figure(1 + 4 * len(names), 3.6, "")
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for colour, (label, group) in enumerate(
            zip(_labels(list(groups)), groups.values(), strict=True)
        ):
            for seed, curves in enumerate(group):
                steps, values = _measured(curves, name)
                style = {"color": f"C{colour}", "marker": "." if len(steps) < 40 else None}
                axes.plot(steps, values, label=None if seed else label, **style)
        axes.set(xlabel="Steps", title=_WIN_RATES.get(name, name))
        axes.xaxis.set_major_formatter(_short_count)
        axes.locator_params("x", nbins=5)
        if name in _WIN_RATES:
            axes.yaxis.set_major_formatter("{x:.0%}")
    figure.axes[0].legend(frameon=False)
    return finish(figure, path)


def _all_seeds(path: Path) -> list[Curves]:
    folder = RunFolder.open(path)
    return [run.curve() for run in folder.seed_folders() or [folder]]


def _labels(paths: list[str]) -> list[str]:
    names = [Path(path).resolve().name for path in paths]
    return names if len(set(names)) == len(names) else paths


def _measured(curves: Curves, name: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    values = curves.get(name, np.full_like(curves["steps"], np.nan))
    measured = ~np.isnan(values)
    return curves["steps"][measured], values[measured]


def _short_count(count: float, _: object) -> str:
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if count >= size:
            return f"{count / size:g}{letter}"
    return f"{count:g}"
