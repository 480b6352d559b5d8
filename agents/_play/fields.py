"""The checked values that requests and the save file are made of."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from scorpion_env import Game, Rules
from scorpion_env._core import InputError

from .._support.numbers import read_deal

MOST_MOVES = 10_000
"""In one game. Only a player who goes round in circles, as Wasp allows, can get there."""


def plain_deal(text: str) -> str:
    """Return the number of a deal in plain digits, however it was typed."""
    number = read_deal(text)
    Game.from_deal(number)  # This refuses a number that is out of range.
    return str(number)


Deal = Annotated[str, AfterValidator(plain_deal)]
"""A deal's number, as text because JavaScript's numbers cannot hold the large ones."""
Count = Annotated[int, Field(ge=0, lt=2**53)]
Seconds = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)]
Id = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
Actions = Annotated[list[int], Field(max_length=MOST_MOVES)]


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
    actions: Actions = Field(default_factory=list)

    def replay(self, moves: int | None = None) -> Game:
        """Play all the actions, or the first `moves`. An illegal one raises `InputError`."""
        game = Game.from_deal(int(self.deal), self.rules.to_rules())
        for action in self.actions[:moves]:
            game.play(action)
        return game


class Turn(Checked):
    """What a tab sends with each request: the revision that it shows, its clock and its id."""

    revision: Count
    seconds: Seconds = 0.0
    tab: Id | None = None


def first_fault(error: ValidationError) -> str:
    """Say in one line what is wrong and where. A bug in a validator is raised as it is."""
    fault = error.errors(include_url=False, include_input=False)[0]
    if fault["type"] == "value_error":
        cause = fault["ctx"]["error"]
        if not isinstance(cause, InputError):
            raise cause
        return str(cause)
    place = ".".join(map(str, fault["loc"]))[:80]
    return f"{place}: {fault['msg']}" if place else fault["msg"]
