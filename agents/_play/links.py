"""The part of the page's address that names a deal and its rules."""

import reprlib
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scorpion_env._core import InputError

from .fields import Line, RuleSet, plain_deal

_SWITCH = TypeAdapter(bool)  # It also takes yes and no, on and off, true and false.


def write_link(line: Line) -> str:
    """Such as `?deal=37&any_card_fills_gap=1`."""
    return "&".join([f"?deal={line.deal}", *(f"{rule}=1" for rule, on in line.rules if on)])


def read_link(query: Mapping[str, str]) -> dict[str, Any] | None:
    """The deal and the rules, if it names either. Keys that other sites add are ignored."""
    given = {rule: _switch(rule, query[rule]) for rule in RuleSet.model_fields if rule in query}
    deal = plain_deal(query["deal"]) if "deal" in query else None
    return {"deal": deal, "rules": RuleSet(**given).model_dump()} if deal or given else None


def _switch(rule: str, text: str) -> bool:
    try:
        return _SWITCH.validate_python(text)
    except ValidationError:
        raise InputError(f"the rule {rule} is 1 or 0, not {reprlib.repr(text)}") from None
