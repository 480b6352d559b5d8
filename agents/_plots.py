"""Charts of results. They need the extra `plot`, and never open a window."""

import functools
import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env._files import atomic_path

from ._extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ._results import AgentResult

FilePath = str | os.PathLike[str]

_FORMATS = (".png", ".svg", ".pdf", ".jpg")
_BLUE, _GREY, _INK = "#2b6cb0", "#b4bcc6", "#1a202c"
_CAUSE_COLOURS = ("#c05621", _BLUE, "#805ad5", _INK, _GREY)


def check_plot_path(path: FilePath) -> None:
    """Fail now, not after a long job, if a chart could not be drawn in that format."""
    require("matplotlib", "plot")
    if Path(path).suffix.lower() not in _FORMATS:
        raise ValueError(f"a plot's name must end in one of {', '.join(_FORMATS)}, not '{path}'")


def plot_win_rates(agents: Sequence["AgentResult"], title: str, path: FilePath | None) -> "Figure":
    """A bar for each agent, with its interval."""
    figure = new_figure(7.5, 1.3 + 0.45 * len(agents), title)
    axes = figure.subplots()
    for row, agent in enumerate(agents):
        axes.barh(row, agent.win_rate, 0.65, color=_GREY if agent.sees_hidden else _BLUE)
        axes.plot(agent.interval, [row, row], "|-", color=_INK, linewidth=1.2, clip_on=False)
        axes.text(agent.interval[1] + 0.015, row, f"{agent.win_rate:.1%}", va="center")
    names = [agent.name + "\n(sees hidden cards)" * agent.sees_hidden for agent in agents]
    axes.set_yticks(range(len(agents)), names, parse_math=False)
    axes.set(xlim=(0, 1), xlabel="Winnable deals won, with 95% intervals")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.invert_yaxis()
    return finish(figure, path)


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
    left.step(moves, proved, where="post", color=_BLUE, label="proved")
    if undecided.any():
        possible = proved + undecided
        left.fill_between(moves, proved, possible, step="post", color=_GREY, label="undecided")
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


def new_figure(width: float, height: float, title: str) -> "Figure":
    """An empty figure of that size in inches."""
    figure = require("matplotlib.figure", "plot").Figure((width, height), 110, layout="constrained")
    figure.suptitle(title, parse_math=False)
    # A notebook shows a figure made without pyplot only if it can draw itself.
    figure._repr_png_ = functools.partial(_as_png, figure)
    return figure


def _as_png(figure: Any) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def finish(figure: "Figure", path: FilePath | None) -> "Figure":
    """Tidy `figure`, and save it if given a `path`."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    if path is not None:
        check_plot_path(path)
        with atomic_path(path) as temporary:
            figure.savefig(temporary, dpi=150)
    return figure
