"""The charts of where and why games were lost, and of one game's move values."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._support.figures import BLUE, GREY, INK, ORANGE, FilePath, finish, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CAUSE_COLOURS = (ORANGE, BLUE, "#805ad5", INK, GREY)


def plot_losses(
    proved: NDArray[np.float64],
    undecided: NDArray[np.float64],
    causes: Mapping[str, Mapping[str, int]],
    title: str,
    path: FilePath | None,
) -> "Figure":
    """Draw the share of games still winnable, beside the losses by cause and kind of move."""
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


def plot_values(
    values: Sequence[tuple[float, float]], fatal: int | None, title: str, path: FilePath | None
) -> "Figure":
    """Draw the value of the best move and of the move made, with the regret between them."""
    figure = new_figure(8, 3.8, title)
    axes = figure.subplots()
    best, made = np.reshape(values, (-1, 2)).T
    moves = np.arange(1, len(values) + 1)
    axes.vlines(moves, made, best, color=ORANGE, linewidth=3, label="regret")
    axes.plot(moves, best, color=GREY, marker="o", zorder=3, label="best move")
    axes.plot(moves, made, ".", color=BLUE, zorder=4, label="move made")
    if fatal is not None:
        axes.axvspan(fatal - 0.5, fatal + 0.5, color=INK, alpha=0.12, lw=0, label="fatal move")
    axes.set(ylim=(-0.03, 1.03), xlabel="Move", ylabel="Value (share of winnable layouts)")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.yaxis.set_major_formatter("{x:.0%}")
    figure.legend(frameon=False, ncols=4, loc="outside lower center")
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
