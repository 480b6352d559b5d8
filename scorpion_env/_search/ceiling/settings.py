"""What a deal's tree of choices is made of, and the limits to its search."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from ..._solver.workspace import QUICK_NODES


class Stage(NamedTuple):
    """The settings for choices on one side of the stock's deal."""

    samples: int  # for a line's survival rate
    positions: int  # a limit: that lines to the next turned card may pass through
    cost: int  # of a choice, out of `BoundSettings.work`


@dataclass(frozen=True)
class BoundSettings:
    """Any settings give a bound. Lowering a limit can only raise the result."""

    early: Stage  # while the stock is left
    late: Stage
    paired_cards: int  # a scenario has an antithetic one until so many cards have been seen
    stock_scenarios: int  # after a line that deals the stock; any other has one
    peek_samples: int  # that a late line must keep to seem safe; with 0 there are no peeks
    most_enumerated: int  # where there are no more determinizations than this, all are used
    work: int  # a limit, for all the choices of a deal
    budget: int = QUICK_NODES  # a limit: solver positions for one determinization
    patience: int = 2_000  # a limit: solver positions for each sample that is wanted

    @classmethod
    def of(cls, effort: float) -> Self:
        """Return settings whose time grows with `effort`, roughly in proportion."""

        def scaled(usual: int) -> int:
            return math.ceil(usual * effort**0.4)

        return cls(
            early=Stage(scaled(400), 20_000, cost=10),
            late=Stage(scaled(40), 1_000, cost=1),
            paired_cards=max(round(4 + math.log(effort)), 0),
            stock_scenarios=scaled(24),
            peek_samples=scaled(32),
            most_enumerated=6,
            work=scaled(4_000),
        )
