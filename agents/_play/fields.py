"""The checked values that requests and the save file are made of."""

import re
import reprlib
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from scorpion_env import Game, Rules
from scorpion_env._game.deals import check_deal
from scorpion_env._support.checks import InputError

MOST_MOVES = 10_000
"""In one game. Only a player who goes round in circles, as Wasp allows, can get there."""

_DEAL_NUMBER = re.compile(r"#?([0-9]{1,40}|[0-9]{1,3}([,_ ][0-9]{3}){1,12})")


def _plain_deal(text: str) -> str:
    if not _DEAL_NUMBER.fullmatch(text.strip()):
        raise InputError(f"a deal is a whole number such as 37, not {reprlib.repr(text)}")
    return str(check_deal(int(re.sub("[^0-9]", "", text))))


Deal = Annotated[str, AfterValidator(_plain_deal)]
"""A deal's number, as text because JavaScript's numbers cannot hold the large ones."""
Count = Annotated[int, Field(ge=0, lt=2**53)]
Seconds = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)]
GameId = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class Checked(BaseModel):
    """A JSON object with exactly these keys and types."""

    model_config = ConfigDict(strict=True, extra="forbid")


class RuleSet(Checked):
    """`Rules` as JSON."""

    any_card_fills_gap: bool = False
    deal_only_when_stuck: bool = False

    def to_rules(self) -> Rules:
        return Rules(self.any_card_fills_gap, self.deal_only_when_stuck)


class Line(Checked):
    """A deal and the actions played in it, which fix a position."""

    deal: Deal
    rules: RuleSet
    actions: list[int] = Field(default_factory=list, max_length=MOST_MOVES)

    def replay(self, moves: int | None = None) -> Game:
        """The game after all actions, or the first `moves`. An illegal one is a `ValueError`."""
        game = Game.from_deal(int(self.deal), self.rules.to_rules())
        for action in self.actions[:moves]:
            game.play(action)
        return game


def first_fault(error: ValidationError) -> str:
    """What is wrong and where, in one line."""
    fault = error.errors(include_url=False, include_input=False)[0]
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    place = ".".join(map(str, fault["loc"]))[:80]
    return f"{place}: {fault['msg']}" if place else fault["msg"]
