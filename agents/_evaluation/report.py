"""An evaluation as printed text: its tables and notes."""

import itertools
from collections.abc import Sequence

from .._support.statistics import Interval, paired_interval, percent_range
from .._support.text_table import counted, text_table
from .bracket import ShippedCeiling, best_honest
from .outcomes import EntryResult, SeedsResult
from .._agents.solver import SOLVER

_SEEDS_NOTE = """\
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
    names, agents = zip(*(row for entry in entries for row in _named_rows(entry)), strict=True)
    columns = {
        "agent": list(names),
        "wins": ["" if len(agent.seeds) > 1 else f"{agent.wins:,}" for agent in agents],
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
        lines.append(_SEEDS_NOTE)
    return "\n".join(lines)


def bracket_note(agents: Sequence[EntryResult], ceiling: ShippedCeiling) -> str:
    """Put the ceiling and the bracket in words, and point out an agent above the ceiling."""
    lines = [
        f"Ceiling without seeing hidden cards: {ceiling.bound:.1%} "
        f"({percent_range(ceiling.interval)}), measured on "
        f"{counted(ceiling.deals, f'winnable {ceiling.split} deal')}."
    ]
    if bracket := ceiling.bracket(agents):
        lines.append(
            f"The best possible play wins between {bracket.low:.1%} and {bracket.high:.1%}: the "
            f"outer ends of the intervals\nof {bracket.agent} and of the ceiling."
        )
    best = best_honest(agents)
    if best and ceiling.is_exceeded_by(best):
        lines.append(
            f"{best.name} is above the ceiling by more than chance explains. Does it know these "
            "deals? Try the split fresh, with a new seed."
        )
    elif best and best.win_rate > ceiling.bound:
        lines.append(
            f"{best.name} is above the ceiling on these deals, by no more than chance explains."
        )
    return "\n".join(lines)


def differences_table(agents: Sequence[EntryResult]) -> str:
    """Format a row for each pair but the solver's, or return no text if there is none."""
    rows = [["paired difference", "points", "95% interval"]]
    for first, second in pairs(agents):
        if not _is_solver(first):
            points, (low, high) = difference(first, second)
            interval = f"{100 * low:+.1f} to {100 * high:+.1f}"
            rows.append([f"{first.name} - {second.name}", f"{100 * points:+.1f}", interval])
    return text_table(rows) if rows[1:] else ""


def _named_rows(entry: EntryResult) -> list[tuple[str, EntryResult]]:
    seeds = entry.seeds if len(entry.seeds) > 1 else ()
    rows = [(label(entry), entry), *((f"  seed {seed.seed}", seed) for seed in seeds)]
    return [(name + "*" * result.sees_hidden, result) for name, result in rows]


def _is_solver(agent: EntryResult) -> bool:
    return agent.name == SOLVER and agent.sees_hidden
