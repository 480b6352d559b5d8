"""The five games that have an ID. Whatever could change a learning result needs a new version."""

from typing import Any

from .._support.checks import InputError, one_of
from .deals import check_face_down
from .rules import Rules, check_rules

IDS: dict[str, dict[str, Any]] = {
    "Scorpion-v0": {},
    "Wasp-v0": {"any_card_fills_gap": True},
    "ScorpionEasy-v0": {"face_down": (1, 1, 1, 1)},
    "ScorpionMedium-v0": {"face_down": (2, 2, 2, 2)},
    "ScorpionII-v0": {"face_down": (3, 3, 3)},
}
"""For each ID, the keywords in which it differs from the standard game."""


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
