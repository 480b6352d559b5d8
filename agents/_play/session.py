"""What the page is told of the save file as a whole."""

import itertools

from .fields import RuleSet
from .links import write_link
from .saved import Saved, SavedGame
from .scoring import streak
from .view import Json, rules_name

_RULE_SETS = [
    RuleSet(any_card_fills_gap=gap, deal_only_when_stuck=stuck)
    for stuck, gap in itertools.product((False, True), repeat=2)
]


def session_view(saved: Saved) -> Json:
    """Describe the settings, the statistics and the games, of which the latest comes first."""
    return {
        "settings": saved.settings.model_dump(),
        "statistics": [_tally_view(saved, rules) for rules in _RULE_SETS],
        "games": [_game_view(game) for game in reversed(saved.games)],
    }


def _tally_view(saved: Saved, rules: RuleSet) -> Json:
    counts = saved.tally(rules).model_dump(exclude={"streak_from"})
    return counts | {"streak": streak(saved, rules), "name": rules_name(rules.to_rules())}


def _game_view(game: SavedGame) -> Json:
    return game.model_dump(include={"id", "deal", "rules", "seconds"}) | {
        "rules_name": rules_name(game.rules.to_rules()),
        "link": write_link(game),
        "moves": len(game.actions),
        "in_progress": not (game.left or game.won),
        "unfinished": game.unfinished,
    }
