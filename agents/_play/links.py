"""What the deal field and the page's address name, and the saved games that they lead to."""

import re
import reprlib
from typing import Any
from urllib.parse import parse_qsl

from pydantic import TypeAdapter, ValidationError

from scorpion_env._core import InputError

from .saved import RuleSet, Saved, plain_deal

_SWITCH = TypeAdapter(bool)  # It also takes yes and no, on and off, true and false.
# A text field turns the line breaks of a copied position into spaces, or drops them.
_POSITION = re.compile(r"deal(.*?)stock:.*rules:(.*)", re.DOTALL)


def follow_link(saved: Saved, text: str) -> dict[str, Any]:
    """Read a deal's number, a link or a copied position, and find the game that it leads to.

    Returns:
        The `deal` and the `rules`, and as `game` the id of the player's unfinished game of them, or
        else of an untouched one. A number has the rules of the settings, but also finds an
        unfinished game under other rules. What is not named or not found is None.
    """
    deal, named = _read(text.strip())
    rules = named or (saved.settings.rules() if deal else None)
    games = [game for game in reversed(saved.games) if game.deal == deal]
    found = [
        *(game for game in games if game.unfinished and game.rules == rules),
        *(game for game in games if game.unfinished and not named),
        *(game for game in games if game.wanted and game.rules == rules),
    ]
    game = found[0].id if found else None
    return {"deal": deal, "rules": rules and rules.model_dump(), "game": game}


def _read(text: str) -> tuple[str | None, RuleSet | None]:
    """Return the deal and the rules, as far as `text` names them."""
    if position := _POSITION.match(text.lower()):
        given = {rule: rule.replace("_", " ") in position[2] for rule in RuleSet.model_fields}
        return plain_deal(position[1]), RuleSet(**given)
    if "?" not in text or "??" in text:
        return plain_deal(re.sub(r"(?i)^deal[\s:]*", "", text)), None
    query = text.partition("?")[2].partition("#")[0]
    values = dict(parse_qsl(query, keep_blank_values=True))  # Other sites add keys of their own.
    given = {rule: _switch(rule, values[rule]) for rule in RuleSet.model_fields if rule in values}
    deal = plain_deal(values["deal"]) if "deal" in values else None
    return deal, RuleSet(**given) if deal or given else None


def _switch(rule: str, text: str) -> bool:
    try:
        return _SWITCH.validate_python(text)
    except ValidationError:
        raise InputError(f"the rule {rule} is 1 or 0, not {reprlib.repr(text)}") from None
