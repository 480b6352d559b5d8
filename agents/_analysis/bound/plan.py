"""What a deal's tree of choices is made of, and the limits to its search."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from scorpion_env._core import QUICK_NODES


class Stage(NamedTuple):
    """The settings for choices on one side of the stock's deal."""

    draws: int  # for a keep
    positions: int  # a limit: that lines to the next turned card may pass through
    cost: int  # of a choice, out of `Plan.work`


@dataclass(frozen=True)
class Plan:
    """Any settings give a bound. Lowering a limit can only raise the result."""

    early: Stage  # while the stock is left
    late: Stage
    twins: int  # a future has a twin until so many cards have been seen
    stock_futures: int  # after a line that deals the stock; any other has one
    peek_draws: int  # that a late line must keep to seem safe; with 0 there are no peeks
    exact_draws: int  # where the unknown cards can lie in no more ways, all are used
    work: int  # a limit, for all the choices of a deal
    budget: int = QUICK_NODES  # a limit: solver positions for one draw
    patience: int = 2_000  # a limit: solver positions for each draw that is wanted

    @classmethod
    def of(cls, effort: float) -> Self:
        """A plan whose time grows with `effort`, roughly in proportion."""

        def scaled(usual: int) -> int:
            return math.ceil(usual * effort**0.4)

        return cls(
            early=Stage(scaled(400), 20_000, cost=10),
            late=Stage(scaled(40), 1_000, cost=1),
            twins=max(round(4 + math.log(effort)), 0),
            stock_futures=scaled(24),
            peek_draws=scaled(32),
            exact_draws=6,
            work=scaled(4_000),
        )
