"""The suite: one normalised score over the five IDs."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scorpion_env._core import InputError, whole_number

from .._support.figures import BLUE, GREY, INK, ORANGE, FilePath, finish, new_figure
from .._support.statistics import Interval, mean_interval, percent_range, wilson_interval
from .._support.text_table import counted, text_table
from .evaluate import evaluate
from .lineup import line_up
from .outcomes import EntryResult
from .report import SEEDS_NOTE, draw_bar, label
from .results import Evaluation, Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUITE_VERSION = 1
ANCHORS = {
    "Scorpion-v0": (654 / 2000, 1528 / 2000),
    "Wasp-v0": (0 / 1000, 699 / 1000),
    "ScorpionEasy-v0": (700 / 1000, 996 / 1000),
    "ScorpionMedium-v0": (549 / 1000, 940 / 1000),
    "ScorpionII-v0": (408 / 1000, 876 / 1000),
}
"""The win rates that score 0 and 1: those of release 0.3.0's `stock-last` and `search`, on the
first winnable test deals. They are never edited, as other anchors would be another suite."""


@dataclass(frozen=True, repr=False)
class Suite(Results):
    """One agent's results on the five IDs. Print it for a table.

    On each ID, `stock-last` scores 0 and `search` scores 1. `suite["Wasp-v0"]` is that game's
    `Evaluation`.

    Attributes:
        evaluations: For each ID, the evaluation of the agent that played it.
    """

    _FORMAT = "scorpion-suite", 1

    evaluations: dict[str, Evaluation]

    def __getitem__(self, env: str) -> Evaluation:
        return self.evaluations[env]

    @property
    def scores(self) -> dict[str, float]:
        """The score on each ID. It can lie below 0 or above 1."""
        return {env: float(_scored(env, agent.win_rate)) for env, agent in self._agents.items()}

    @property
    def score(self) -> float:
        """The mean of `scores`."""
        return sum(self.scores.values()) / len(ANCHORS)

    @property
    def interval(self) -> Interval:
        """The 95% interval of `score`, over both deals and seeds."""
        (down, up), over_seeds = self._reach_over_deals(), self._reach_over_seeds()
        return self.score - math.hypot(down, over_seeds), self.score + math.hypot(up, over_seeds)

    def rows(self) -> list[dict[str, Any]]:
        """Return a dictionary for each ID and seed, as for `pandas.DataFrame`."""
        return [
            {"env": env, **row, "score": float(_scored(env, row["win_rate"]))}
            for env, evaluation in self.evaluations.items()
            for row in evaluation.rows()
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the scores and the five evaluations, as `scorpion suite --json` prints them."""
        return {
            "format": self._FORMAT[0],
            "version": self._FORMAT[1],
            "suite_version": SUITE_VERSION,
            "score": self.score,
            "interval": list(self.interval),
            "scores": self.scores,
            "anchors": {env: list(rates) for env, rates in ANCHORS.items()},
            "evaluations": {env: self[env].to_dict() for env in ANCHORS},
        }

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw the scores with their intervals, and save the picture if given a `path`."""
        names = ", ".join(dict.fromkeys(map(label, self._agents.values())))
        figure = new_figure(8, 4.4, f"{textwrap.fill(names, 80)}\n{self._title()}")
        axes, scores = figure.subplots(), self.scores | {"the suite": self.score}
        axes.use_sticky_edges = False  # or the line at 0 would hide in the axis
        for row, (env, agent) in enumerate(self._agents.items()):
            low, high = _scored(env, agent.interval)
            draw_bar(axes, row, _seed_scores(env, agent).tolist(), (low, high), GREY)
        draw_bar(axes, len(ANCHORS), [self.score], self.interval, BLUE)
        for row, score in enumerate(scores.values()):
            axes.text(1.02, row, f"{score:.2f}", va="center", transform=axes.get_yaxis_transform())
        axes.axvline(0, color=INK, linewidth=1, label="stock-last")
        axes.axvline(1, color=ORANGE, label="search")
        axes.set_yticks(range(len(scores)), list(scores))
        axes.set(ylim=(len(scores) - 0.5, -0.5), xlabel="Normalised score, with 95% intervals")
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        return finish(figure, path)

    def __repr__(self) -> str:
        def scored(score: float, interval: Any) -> list[str]:
            return [f"{score:.3f}", "{:.3f} to {:.3f}".format(*interval)]

        agents = self._agents.values()
        rows = [["game", "agent", "of winnable", "95% interval", "score", "95% interval"]]
        for env, agent in self._agents.items():
            seeds = [("", f"seed {seed.seed}", seed) for seed in agent.seeds if agent.seeds[1:]]
            for game, name, result in [(env, label(agent), agent), *seeds]:
                rate, interval = result.win_rate, result.interval
                played = game, name + "*" * result.sees_hidden, f"{rate:.1%}"
                score = scored(float(_scored(env, rate)), _scored(env, interval))
                rows.append([*played, percent_range(interval), *score])
        rows.append(["the suite", "", "", "", *scored(self.score, self.interval)])
        notes = ["On each game, stock-last scores 0 and search scores 1."]
        notes += ["* sees the hidden cards"] * any(agent.sees_hidden for agent in agents)
        notes += [SEEDS_NOTE] * any(agent.seeds[1:] for agent in agents)
        return "\n".join([self._title(), "", text_table(rows), *notes])

    @classmethod
    def _from_dict(cls, stored: dict[str, Any]) -> Self:
        if stored["suite_version"] != SUITE_VERSION:
            raise InputError(f"its suite_version is not {SUITE_VERSION}")
        return cls({env: Evaluation._from_dict(stored["evaluations"][env]) for env in ANCHORS})

    @property
    def _agents(self) -> dict[str, EntryResult]:
        return {env: evaluation.agents[0] for env, evaluation in self.evaluations.items()}

    def _title(self) -> str:
        first = self["Scorpion-v0"]
        deals = counted(len(first.deals), f"winnable {first.split} deal")
        deals = f"{deals} (seed {first.seed})" if first.split == "fresh" else f"the first {deals}"
        return f"The suite, version {SUITE_VERSION}, on {deals} of each game"

    def _reach_over_deals(self) -> tuple[float, float]:
        """Return how far the interval reaches down and up, from each ID's Wilson interval.

        The IDs share many deal numbers, and a shuffle that is hard in one is often hard in another.
        So the five reaches add up as standard deviations do, with the correlations of the results.
        """
        deals = np.array([evaluation.deals for evaluation in self.evaluations.values()])
        numbers = np.unique(deals)
        surprises, reaches = np.zeros((len(ANCHORS), len(numbers))), []
        for row, (env, agent) in enumerate(self._agents.items()):
            shares = np.atleast_2d(agent.won).mean(axis=0)
            surprises[row, np.searchsorted(numbers, deals[row])] = shares - shares.mean()
            ends = _scored(env, wilson_interval(shares.sum(), len(shares)))
            reaches.append(abs(ends - self.scores[env]) / len(ANCHORS))
        surprises /= np.linalg.norm(surprises, axis=1, keepdims=True).clip(1e-9)
        correlations = surprises @ surprises.T
        np.fill_diagonal(correlations, 1)
        down, up = (math.sqrt(side @ correlations @ side) for side in np.transpose(reaches))
        return down, up

    def _reach_over_seeds(self) -> float:
        """Return half of Student's interval over the seeds.

        One seed's weights may play several IDs, so IDs with as many seeds are summed seed by seed.
        """
        sums: dict[int, Any] = {}
        for env, agent in self._agents.items():
            if (count := len(agent.seeds)) > 1:
                sums[count] = sums.get(count, 0) + _seed_scores(env, agent) / len(ANCHORS)
        return math.hypot(*(mean_interval(part)[1] - part.mean() for part in sums.values()))


def evaluate_suite(
    agent: Any, deals: int = 1_000, *, shards: FilePath | None = None, **options: Any
) -> Suite:
    """Play the five IDs, and give the mean of the agent's normalised scores on them.

    Args:
        agent: Any one agent that `evaluate` takes, or a list of seeds; or a dictionary that gives
            one for each ID, since weights are trained for one set of rules.
        deals: How many of the split's first winnable deals are played of each ID.
        shards: A folder that keeps the finished shards, so that the same call resumes the job.
        **options: Other keywords of `evaluate`, such as `split`, `seed`, `network` and `workers`.

    Raises:
        ValueError: A setting is bad, or an agent cannot play its ID. Nothing is played then.
    """
    deals = whole_number("deals", deals, 1)
    for keyword in {"env", "rules", "face_down", "solver"} & set(options):
        raise InputError(f"the suite plays its own five games with one agent; leave {keyword} out")
    agents = agent if isinstance(agent, Mapping) else dict.fromkeys(ANCHORS, agent)
    if set(agents) != set(ANCHORS):
        raise InputError(
            f"the suite needs an agent for each of {', '.join(ANCHORS)}, and got one for "
            f"{', '.join(map(str, agents)) or 'none'}"
        )
    entries = {env: _entry(env, agents[env], options.get("network")) for env in ANCHORS}
    evaluations = {}
    for env, entry in entries.items():
        folder = None if shards is None else Path(shards, env)
        played = evaluate(entry, deals=deals, env=env, solver=False, shards=folder, **options)
        evaluations[env], options["seed"] = played, played.seed  # Fresh deals draw only one seed.
    return Suite(evaluations)


def _entry(env: str, agent: Any, network: Any) -> Any:
    """Return `agent` as one entry for `evaluate`, and fail now if it cannot play `env`."""
    if isinstance(agent, Mapping):
        raise InputError(f"{env} takes one agent or a list of seeds, not a dictionary")
    entry = {"agent": agent} if isinstance(agent, list | tuple) else agent
    try:
        line_up([entry], [1], None, None, None, 0, env=env, network=network)
    except InputError as error:
        error.add_note(f"The game was {env}. The suite takes another agent for any of its IDs.")
        raise
    return entry


def _scored(env: str, rates: ArrayLike) -> NDArray[np.float64]:
    floor, top = ANCHORS[env]
    return (np.asarray(rates) - floor) / (top - floor)


def _seed_scores(env: str, agent: EntryResult) -> NDArray[np.float64]:
    return _scored(env, [seed.win_rate for seed in agent.seeds])
