"""The options that choose among the four rule sets."""

from dataclasses import dataclass

import numpy as np

from .._support.checks import InputError, flag
from .cards import ALL_ACTIONS, STANDARD_ACTIONS
from .moves import STATE, States


@dataclass(frozen=True)
class Rules:
    """A rule set. The default is standard Scorpion.

    Attributes:
        any_card_fills_gap: Any face-up card may move to an empty column, not only a King (Wasp).
        deal_only_when_stuck: The stock may be dealt only when no other move is legal.
    """

    any_card_fills_gap: bool = False
    deal_only_when_stuck: bool = False

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            object.__setattr__(self, name, flag(name, value))


def check_rules(rules: object) -> Rules:
    """Return a user's `rules` argument as `Rules`; `None` is the standard game."""
    if rules is None:
        return Rules()
    if not isinstance(rules, Rules):
        raise InputError(f"rules must be a scorpion_env.Rules, not {type(rules).__name__}")
    return rules


def action_count(rules: Rules) -> int:
    """Return the size of the action space."""
    return ALL_ACTIONS if rules.any_card_fills_gap else STANDARD_ACTIONS


def new_states(size: int, rules: Rules) -> States:
    """Return an array of states under `rules`, each still to be dealt."""
    states = np.zeros(size, STATE)
    states["any_card_fills_gap"] = rules.any_card_fills_gap
    states["deal_only_when_stuck"] = rules.deal_only_when_stuck
    return states
