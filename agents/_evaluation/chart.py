"""The chart of win rates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._support.figures import BLUE, GREY, INK, FilePath, finish, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_win_rates(agents: Sequence[Any], title: str, path: FilePath | None) -> "Figure":
    """A bar for each agent, with its interval."""
    figure = new_figure(7.5, 1.3 + 0.45 * len(agents), title)
    axes = figure.subplots()
    for row, agent in enumerate(agents):
        axes.barh(row, agent.win_rate, 0.65, color=GREY if agent.sees_hidden else BLUE)
        axes.plot(agent.interval, [row, row], "|-", color=INK, linewidth=1.2, clip_on=False)
        axes.text(agent.interval[1] + 0.015, row, f"{agent.win_rate:.1%}", va="center")
    names = [agent.name + "\n(sees hidden cards)" * agent.sees_hidden for agent in agents]
    axes.set_yticks(range(len(agents)), names, parse_math=False)
    axes.set(xlim=(0, 1), xlabel="Winnable deals won, with 95% intervals")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.invert_yaxis()
    return finish(figure, path)
