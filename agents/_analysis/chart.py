"""The chart of where and why games were lost."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._support.figures import BLUE, GREY, INK, FilePath, finish, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CAUSE_COLOURS = ("#c05621", BLUE, "#805ad5", INK, GREY)


def plot_losses(
    proved: NDArray[np.float64],
    undecided: NDArray[np.float64],
    causes: Mapping[str, Mapping[str, int]],
    title: str,
    path: FilePath | None,
) -> "Figure":
    """The share of games still winnable, beside the losses by cause and by kind of fatal move."""
    figure = new_figure(10, 3.8, title)
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    moves = np.arange(len(proved))
    left.step(moves, proved, where="post", color=BLUE, label="proved")
    if undecided.any():
        possible = proved + undecided
        left.fill_between(moves, proved, possible, step="post", color=GREY, label="undecided")
        left.legend(frameon=False)
    left.set(ylim=(0, 1.02), xlabel="Moves played", ylabel="Games won or still winnable")
    left.margins(x=0)
    left.yaxis.set_major_formatter("{x:.0%}")
    _draw_causes(right, causes)
    return finish(figure, path)


def _draw_causes(axes: "Axes", causes: Mapping[str, Mapping[str, int]]) -> None:
    moves = list(next(iter(causes.values())))
    starts = [0] * len(moves)
    for (cause, counts), colour in zip(causes.items(), _CAUSE_COLOURS, strict=True):
        if any(widths := list(counts.values())):
            axes.barh(moves, widths, 0.65, starts, color=colour, label=cause)
            starts = [start + width for start, width in zip(starts, widths, strict=True)]
    axes.set(xlabel="Games lost", ylabel="Fatal move", xlim=(0, 1.05 * max(1, *starts)))
    axes.locator_params("x", integer=True)
    axes.invert_yaxis()
    if any(starts):
        axes.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
