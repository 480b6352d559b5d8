"""An evaluation as people read it: its tables, its notes and its chart."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._agents.solver import SOLVER
from .._support.figures import BLUE, GREY, INK, ORANGE, new_figure
from .._support.statistics import Interval, paired_interval, percent_range
from .._support.text_table import counted, text_table
from .bracket import ShippedCeiling, best_honest
from .outcomes import EntryResult, SeedsResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SEEDS_NOTE = """\
The interval of a mean over seeds covers both seeds and deals. It assumes that the seeds' rates are
roughly normal, and is too narrow if a seed sometimes collapses: report each seed's rate."""


def pairs(agents: Sequence[EntryResult]) -> list[tuple[EntryResult, EntryResult]]:
    """Pair each agent with each that was named before it."""
    return [(later, earlier) for earlier, later in itertools.combinations(agents, 2)]


def difference(first: EntryResult, second: EntryResult) -> tuple[float, Interval]:
    """Return the win rate of `first` less that of `second`, and its paired interval."""
    return first.win_rate - second.win_rate, paired_interval(first.won, second.won)


def label(agent: EntryResult) -> str:
    """Return its name, and how many seeds it stands for."""
    several = isinstance(agent, SeedsResult)
    return f"{agent.name} ({counted(len(agent.seeds), 'seed')})" if several else agent.name


def rates_table(
    entries: Sequence[EntryResult], share: float | None, ceiling: ShippedCeiling | None
) -> str:
    """Format a row for each agent and seed. `share` is the winnable share of all deals."""

    def cells(name: str, agent: EntryResult) -> dict[str, str]:
        row = {
            "agent": name + "*" * agent.sees_hidden,
            "wins": "" if len(agent.seeds) > 1 else f"{agent.wins:,}",
            "of winnable" if share else "of these": f"{agent.win_rate:.1%}",
            "95% interval": percent_range(agent.interval),
        }
        if ceiling:
            below = 100 * (ceiling.bound - agent.win_rate)
            row["below ceiling"] = "" if agent.sees_hidden else f"{below:.1f}"
        if share:
            row["of all deals"] = f"{agent.win_rate * share:.2%}"
        if any(entry.illegal for entry in entries):
            row["illegal"] = f"{agent.illegal:,}"
        return row | {"CPU s/game": f"{agent.seconds_per_game:.4f}"}

    rows = []
    for entry in entries:
        rows.append(cells(label(entry), entry))
        rows += [cells(f"  seed {seed.seed}", seed) for seed in entry.seeds if entry.seeds[1:]]
    lines = [text_table([list(rows[0]), *(list(row.values()) for row in rows)])]
    if any(entry.sees_hidden for entry in entries):
        bound = "; the solver is the upper bound" * any(map(_is_solver, entries))
        lines.append(f"* sees the hidden cards{bound}")
    return "\n".join(lines + [SEEDS_NOTE] * (len(rows) > len(entries)))


def bracket_note(agents: Sequence[EntryResult], ceiling: ShippedCeiling) -> str:
    """Put the ceiling and the bracket in words, and point out an agent above the ceiling."""
    (low, high, reached_by), best = ceiling.bracket(agents), best_honest(agents)
    note = (
        f"Ceiling without seeing hidden cards: {ceiling.bound:.1%} "
        f"({percent_range(ceiling.interval)}), measured on "
        f"{counted(ceiling.deals, f'winnable {ceiling.split} deal')}.\n"
        f"The best possible play wins between {low:.1%} and {high:.1%}: the outer ends of the "
        f"intervals\nof {reached_by} and of the ceiling."
    )
    if best is None or best.win_rate <= ceiling.bound:
        return note
    note += f"\n{best.name} is above the ceiling "
    if not ceiling.is_exceeded_by(best):
        return note + "on these deals, by no more than chance explains."
    return note + "by more than chance explains. Does it know these deals? Try the split fresh."


def differences_table(agents: Sequence[EntryResult]) -> str:
    """Format a row for each pair but the solver's, or return no text if there is none."""
    rows = [["paired difference", "points", "95% interval"]]
    for first, second in pairs(agents):
        if not _is_solver(first):
            points, (low, high) = difference(first, second)
            interval = f"{100 * low:+.1f} to {100 * high:+.1f}"
            rows.append([f"{first.name} - {second.name}", f"{100 * points:+.1f}", interval])
    return text_table(rows) if rows[1:] else ""


def rates_chart(
    agents: Sequence[EntryResult], ceiling: ShippedCeiling | None, title: str, games: str
) -> "Figure":
    """Draw a bar for each agent, and the ceiling with the bracket."""
    figure = new_figure(8, 1.3 + 0.45 * len(agents) + 0.35 * bool(ceiling), title)
    axes, height = figure.subplots(), (len(agents) - 0.5, -0.5)
    for row, agent in enumerate(agents):
        rates = [seed.win_rate for seed in agent.seeds]
        draw_bar(axes, row, rates, agent.interval, GREY if agent.sees_hidden else BLUE)
        figures = f"{agent.win_rate:.1%}"
        if ceiling and not agent.sees_hidden:
            gap = 100 * (ceiling.bound - agent.win_rate)
            figures += f", {abs(gap):.1f} points {'below' if gap >= 0 else 'above'}"
        axes.text(1.02, row, figures, va="center")
    if ceiling:
        low, high, _ = ceiling.bracket(agents)
        words = "the best possible play lies here"
        axes.fill_betweenx(height, low, high, label=words, color=BLUE, alpha=0.12, lw=0, zorder=0)
        axes.fill_betweenx(height, *ceiling.interval, color=ORANGE, alpha=0.25, lw=0)
        words = f"ceiling without seeing hidden cards, {ceiling.bound:.1%}"
        axes.axvline(ceiling.bound, color=ORANGE, label=words)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    names = [label(agent) + "\n(sees hidden cards)" * agent.sees_hidden for agent in agents]
    axes.set_yticks(range(len(agents)), names, parse_math=False)
    axes.set(xlim=(0, 1), ylim=height, xlabel=f"{games} won, with 95% intervals")
    axes.xaxis.set_major_formatter("{x:.0%}")
    return figure


def draw_bar(axes: "Axes", row: int, seeds: list[float], interval: Interval, colour: str) -> None:
    """Draw the mean of `seeds` as a bar with its interval, and a dot for each of several."""
    axes.barh(row, sum(seeds) / len(seeds), 0.65, color=colour)
    axes.plot(interval, [row, row], "|-", color=INK, linewidth=1.2, clip_on=False)
    if len(seeds) > 1:
        axes.plot(seeds, [row] * len(seeds), "o", color=INK, markerfacecolor="white", ms=4)


def _is_solver(agent: EntryResult) -> bool:
    return agent.name == SOLVER and agent.sees_hidden
