"""The chart of win rates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._support.figures import BLUE, GREY, INK, ORANGE, FilePath, finish, new_figure
from .bracket import ShippedCeiling
from .outcomes import EntryResult
from .report import label

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_win_rates(
    agents: Sequence[EntryResult],
    ceiling: ShippedCeiling | None,
    title: str,
    games: str,
    path: FilePath | None,
) -> "Figure":
    """Draw a bar for each agent, with its interval and a dot for each seed, and the ceiling."""
    figure = new_figure(8, 1.3 + 0.45 * len(agents) + 0.35 * bool(ceiling), title)
    axes = figure.subplots()
    for row, agent in enumerate(agents):
        axes.barh(row, agent.win_rate, 0.65, color=GREY if agent.sees_hidden else BLUE)
        axes.plot(agent.interval, [row, row], "|-", color=INK, linewidth=1.2, clip_on=False)
        if len(agent.seeds) > 1:
            rates = [seed.win_rate for seed in agent.seeds]
            axes.plot(rates, [row] * len(rates), "o", color=INK, markerfacecolor="white", ms=4)
        figures = f"{agent.win_rate:.1%}"
        if ceiling and not agent.sees_hidden:
            gap = 100 * ceiling.distance(agent)[0]
            figures += f", {abs(gap):.1f} points {'below' if gap >= 0 else 'above'}"
        axes.text(1.02, row, figures, va="center")
    if ceiling:
        _draw_ceiling(axes, agents, ceiling)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    names = [label(agent) + "\n(sees hidden cards)" * agent.sees_hidden for agent in agents]
    axes.set_yticks(range(len(agents)), names, parse_math=False)
    axes.set(xlim=(0, 1), ylim=(len(agents) - 0.5, -0.5))
    axes.set(xlabel=f"{games} won, with 95% intervals")
    axes.xaxis.set_major_formatter("{x:.0%}")
    return finish(figure, path)


def _draw_ceiling(axes: Any, agents: Sequence[EntryResult], ceiling: ShippedCeiling) -> None:
    height = -0.5, len(agents) - 0.5
    if bracket := ceiling.bracket(agents):
        style = {"color": BLUE, "alpha": 0.12, "linewidth": 0, "zorder": 0}
        words = "the best possible play lies here"
        axes.fill_betweenx(height, bracket.low, bracket.high, label=words, **style)
    axes.fill_betweenx(height, *ceiling.interval, color=ORANGE, alpha=0.25, linewidth=0)
    words = f"ceiling without seeing hidden cards, {ceiling.bound:.1%}"
    axes.axvline(ceiling.bound, color=ORANGE, label=words)
