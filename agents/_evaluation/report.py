"""An evaluation's tables, for people."""

import itertools
from collections.abc import Sequence

from .._support.statistics import Interval, paired_interval, percent_range
from .._support.text_table import counted, text_table
from .bracket import ShippedCeiling, best_honest
from .outcomes import EntryResult, SeedsResult
from .players import SOLVER


def pairs(agents: Sequence[EntryResult]) -> list[tuple[EntryResult, EntryResult]]:
    """Each agent with each that was named before it."""
    return [(later, earlier) for earlier, later in itertools.combinations(agents, 2)]


def difference(first: EntryResult, second: EntryResult) -> tuple[float, Interval]:
    """The win rate of `first` less that of `second`, and its paired interval."""
    return first.win_rate - second.win_rate, paired_interval(first.won, second.won)


def label(agent: EntryResult) -> str:
    """Its name, and how many seeds it stands for."""
    several = isinstance(agent, SeedsResult)
    return f"{agent.name} ({counted(len(agent.seeds), 'seed')})" if several else agent.name


def rates_table(
    agents: Sequence[EntryResult], share: float | None, ceiling: ShippedCeiling | None
) -> str:
    """A row for each agent. `share` is that of all deals that are winnable, if these all are."""
    columns = {
        "agent": [label(agent) + "*" * agent.sees_hidden for agent in agents],
        "wins": [_wins(agent) for agent in agents],
        "of winnable" if share else "of these": [f"{agent.win_rate:.1%}" for agent in agents],
        "95% interval": [percent_range(agent.interval) for agent in agents],
    }
    if ceiling:
        columns["below ceiling"] = [
            "" if agent.sees_hidden else f"{100 * ceiling.distance(agent)[0]:.1f}"
            for agent in agents
        ]
    if share:
        columns["of all deals"] = [f"{agent.win_rate * share:.2%}" for agent in agents]
    if any(agent.illegal for agent in agents):
        columns["illegal"] = [f"{agent.illegal:,}" for agent in agents]
    columns["CPU s/game"] = [f"{agent.seconds_per_game:.4f}" for agent in agents]
    lines = [text_table([list(columns), *zip(*columns.values(), strict=True)])]
    if any(agent.sees_hidden for agent in agents):
        bound = "; the solver is the upper bound" if any(map(_is_solver, agents)) else ""
        lines.append(f"* sees the hidden cards{bound}")
    if any(len(agent.seeds) > 1 for agent in agents):
        lines.append("With seeds, wins go from the fewest to the most, and the interval covers")
        lines.append("both seeds and deals.")
    return "\n".join(lines)


def bracket_note(agents: Sequence[EntryResult], ceiling: ShippedCeiling) -> str:
    """Where the best possible play without hidden cards lies."""
    lines = [
        f"Ceiling without seeing hidden cards: {ceiling.bound:.1%} "
        f"({percent_range(ceiling.interval)}), measured on "
        f"{counted(ceiling.deals, f'winnable {ceiling.split} deal')}."
    ]
    best = best_honest(agents)
    if best and best.win_rate <= ceiling.bound:
        lines.append(
            f"The best possible play wins between {best.win_rate:.1%} ({best.name}) "
            f"and {ceiling.bound:.1%}."
        )
    elif best and ceiling.distance(best)[1][1] < 0:
        lines.append(
            f"{best.name} is above it by more than chance explains. Does it know these deals? "
            "Try the split fresh, with a new seed."
        )
    elif best:
        lines.append(f"{best.name} is above it on these deals, by no more than chance explains.")
    return "\n".join(lines)


def differences_table(agents: Sequence[EntryResult]) -> str:
    """A row for each pair but the solver's; empty if there is none."""
    rows = [["paired difference", "points", "95% interval"]]
    for first, second in pairs(agents):
        if not _is_solver(first):
            points, (low, high) = difference(first, second)
            interval = f"{100 * low:+.1f} to {100 * high:+.1f}"
            rows.append([f"{first.name} - {second.name}", f"{100 * points:+.1f}", interval])
    return text_table(rows) if rows[1:] else ""


def _wins(agent: EntryResult) -> str:
    wins = [seed.wins for seed in agent.seeds]
    return f"{min(wins):,}-{max(wins):,}" if wins[1:] else f"{agent.wins:,}"


def _is_solver(agent: EntryResult) -> bool:
    return agent.name == SOLVER and agent.sees_hidden
