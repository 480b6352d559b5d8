"""Links, which name a deal and its rules, and the saved games that they lead to."""

import reprlib
from typing import Any
from urllib.parse import parse_qsl

from pydantic import TypeAdapter, ValidationError

from scorpion_env._core import InputError

from .fields import Line, RuleSet, plain_deal
from .saved import Saved

_SWITCH = TypeAdapter(bool)  # It also takes yes and no, on and off, true and false.


def write_link(line: Line) -> str:
    """Return the query of the page's address, such as `?deal=37&any_card_fills_gap=1`."""
    return "&".join([f"?deal={line.deal}", *(f"{rule}=1" for rule, on in line.rules if on)])


def follow_link(saved: Saved, text: str) -> dict[str, Any]:
    """Read a link or a deal's number, and find the game that it leads to.

    Returns:
        The `deal` and the `rules`, and as `game` the id of the player's unfinished game of them, or
        else of an untouched one. A number has the rules of the settings, but also finds an
        unfinished game under other rules. What is not named or not found is None.
    """
    _, is_link, query = text.strip().partition("?")
    deal, rules = _read_query(query) if is_link else (plain_deal(text), saved.settings.rules())
    games = [game for game in reversed(saved.games) if game.deal == deal]
    found = [
        *(game for game in games if game.unfinished and game.rules == rules),
        *(game for game in games if game.unfinished and not is_link),
        *(game for game in games if not game.counted_played and game.rules == rules),
    ]
    game = found[0].id if found else None
    return {"deal": deal, "rules": rules and rules.model_dump(), "game": game}


def _read_query(query: str) -> tuple[str | None, RuleSet | None]:
    """Return the deal and the rules. Keys that other sites add are ignored."""
    values = dict(parse_qsl(query.partition("#")[0], keep_blank_values=True))
    given = {rule: _switch(rule, values[rule]) for rule in RuleSet.model_fields if rule in values}
    deal = plain_deal(values["deal"]) if "deal" in values else None
    return deal, RuleSet(**given) if deal or given else None


def _switch(rule: str, text: str) -> bool:
    try:
        return _SWITCH.validate_python(text)
    except ValidationError:
        raise InputError(f"the rule {rule} is 1 or 0, not {reprlib.repr(text)}") from None
