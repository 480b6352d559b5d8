"""The ceiling: a win rate that no player can beat without seeing the hidden cards."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._core import check_rules, deal_bounds, game_of

from .. import _jobs
from .._agents.move_values import check_listable
from .._agents.search import checked_effort
from .._evaluation.deals import Deals, DealsLike, choose_deals, choose_seed
from .._support.figures import FilePath
from .._support.statistics import Interval, percent_range, share_interval


@dataclass(frozen=True, repr=False, eq=False)
class Ceiling:
    """An upper bound on the win rate of any player that does not see the hidden cards.

    Attributes:
        title: The deals, in words.
        rules: Their rules.
        face_down: Their face-down pattern; None for positions.
        split: The split whose first winnable deals they are; None if they were listed.
        seed: The seed of the samples.
        effort: The effort that was spent.
        values: Each deal's part. Only their mean is a bound: a player can win any one deal.
    """

    title: str
    rules: Rules
    face_down: tuple[int, ...] | None
    split: str | None
    seed: int
    effort: float
    values: NDArray[np.float64]

    @property
    def bound(self) -> float:
        """The estimate of the bound, as a share of the deals."""
        return float(self.values.mean())

    @property
    def interval(self) -> Interval:
        """Its 95% interval, over the deals and the samples."""
        return share_interval(self.values)

    def to_dict(self) -> dict[str, Any]:
        """Return the settings and the result as plain values for JSON."""
        return {
            "rules": dataclasses.asdict(self.rules),
            "face_down": None if self.face_down is None else list(self.face_down),
            "split": self.split,
            "deals": len(self.values),
            "seed": self.seed,
            "effort": self.effort,
            "bound": self.bound,
            "interval": list(self.interval),
        }

    def __repr__(self) -> str:
        return (
            f"The ceiling on {self.title}\n\nWithout seeing the hidden cards, no player can expect "
            f"to win more than {self.bound:.1%} (95% interval {percent_range(self.interval)})."
        )


def ceiling(
    deals: DealsLike = 2_000,
    *,
    split: str | None = None,
    env: str | None = None,
    rules: Rules | None = None,
    face_down: Sequence[int] | None = None,
    seed: int | None = None,
    effort: float = 1,
    workers: int | None = None,
    shards: FilePath | None = None,
    shard_size: int | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> Ceiling:
    """Bound the share of games that can be won without seeing the hidden cards.

    There is no bound where any card fills a gap. The arguments that are not listed here are those
    of `evaluate`, and the result does not depend on `workers`, `shard_size` or `ray`.

    Args:
        deals: The games, as for `evaluate`. Listed ones that cannot be won count as 0. The bound
            holds for games picked without regard to their hidden cards, but for being winnable.
        seed: Fixes the samples, and fresh deals.
        effort: Scales the work. The result is a bound at any effort, and a tighter one with more.
    """
    effort, seed = checked_effort(effort), choose_seed(seed, split, shards)
    check_listable(check_rules(game_of(env, rules)[0]), "is no ceiling")  # before deals are sought
    games = choose_deals(deals, split, rules, face_down, seed, env=env)
    check_listable(games.rules, "is no ceiling")
    size = _jobs.shard_size(shard_size, len(games))
    settings = {"job": "ceiling", **games.settings(), "effort": effort, "shard_size": size}
    work = functools.partial(_bound_shard, effort)
    with _jobs.Job(workers, shards, ray, progress, settings) as job:
        results = job.run(work, games, size, label="ceiling", unit="deals")
    values = np.concatenate([result["values"] for result in results])
    return Ceiling(
        games.title, games.rules, games.face_down, games.split, games.seed, effort, values
    )


def _bound_shard(effort: float, deals: Deals) -> _jobs.Result:
    return {"values": deal_bounds(deals.positions(), effort, deals.seed)}
