"""What chooses a game: its rule set and its face-down pattern, or an ID that stands for both."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support.checks import InputError, flag, one_of, whole_number
from .cards import ALL_ACTIONS, COLUMNS, STANDARD_ACTIONS
from .moves import STATE, States

FaceDown = tuple[int, ...]
"""A face-down pattern: a count for each column, from the left, with no zero at the end."""
STANDARD_FACE_DOWN = (3, 3, 3, 3)

STEP_LIMIT = 300
IDS: dict[str, dict[str, Any]] = {
    "Scorpion-v0": {},
    "Wasp-v0": {"any_card_fills_gap": True},
    "ScorpionEasy-v0": {"face_down": (1, 1, 1, 1)},
    "ScorpionMedium-v0": {"face_down": (2, 2, 2, 2)},
    "ScorpionII-v0": {"face_down": (3, 3, 3)},
}
"""For each ID, the keywords in which it differs from the standard game.

Whatever could change a learning result needs a new version.
"""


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


def check_face_down(face_down: object) -> FaceDown:
    """Return a user's `face_down` in the one form that compares equal; `None` is the standard."""
    if face_down is None:
        return STANDARD_FACE_DOWN
    if isinstance(face_down, np.ndarray):
        face_down = face_down.tolist()
    if not isinstance(face_down, Sequence) or isinstance(face_down, str | bytes):
        raise InputError(
            "face_down must be a count for each column, such as (3, 3, 3, 3), "
            f"not {reprlib.repr(face_down)}"
        )
    if len(face_down) > COLUMNS:
        raise InputError(f"face_down has at most {COLUMNS} counts, not {len(face_down)}")
    counts = [whole_number("each count in face_down", n, 0, COLUMNS - 1) for n in face_down]
    while counts and not counts[-1]:
        counts.pop()
    return tuple(counts)


def action_count(rules: Rules) -> int:
    """Return the size of the action space."""
    return ALL_ACTIONS if rules.any_card_fills_gap else STANDARD_ACTIONS


def new_states(size: int, rules: Rules) -> States:
    """Return an array of states under `rules`, each still to be dealt."""
    states = np.zeros(size, STATE)
    states["any_card_fills_gap"] = rules.any_card_fills_gap
    states["deal_only_when_stuck"] = rules.deal_only_when_stuck
    return states


def game_of(env: object, rules: Any = None, face_down: Any = None) -> tuple[Any, Any]:
    """Return the rules and the face-down pattern of the ID `env`, or those given if `env` is None.

    Raises:
        ValueError: The ID is unknown, or `rules` or `face_down` contradict it.
    """
    if env is None:
        return rules, face_down
    keywords = dict(IDS[one_of("env", env, tuple(IDS))])
    its_face_down, its_rules = check_face_down(keywords.pop("face_down", None)), Rules(**keywords)
    if rules is not None and check_rules(rules) != its_rules:
        raise InputError(f"{env} is played under {its_rules}, not {rules}; give env or rules")
    if face_down is not None and check_face_down(face_down) != its_face_down:
        raise InputError(f"{env} has face_down {its_face_down}, not {face_down}; give only one")
    return its_rules, its_face_down


def check_game(env: object, rules: object, face_down: object = None) -> tuple[Rules, FaceDown]:
    """Return `game_of`, checked, with the standard ones in place of `None`."""
    rules, face_down = game_of(env, rules, face_down)
    return check_rules(rules), check_face_down(face_down)
