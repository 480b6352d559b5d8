"""The checked values that requests and the save file are made of."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from scorpion_env import Game, Rules
from scorpion_env._core import InputError, check_deal

from .._support.numbers import read_deal

MOST_MOVES = 10_000
"""In one game. Only a player who goes round in circles, as Wasp allows, can get there."""


def plain_deal(text: str) -> str:
    """The number of a deal, however it was typed, in plain digits."""
    return str(check_deal(read_deal(text)))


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
        """The game after all actions, or the first `moves`. An illegal one is an `InputError`."""
        game = Game.from_deal(int(self.deal), self.rules.to_rules())
        for action in self.actions[:moves]:
            game.play(action)
        return game


class Turn(Checked):
    """What a tab says with each request about its game: how it knows it, and who it is."""

    revision: Count
    seconds: Seconds = 0.0
    tab: Id | None = None


def first_fault(error: ValidationError) -> str:
    """What is wrong and where, in one line. A bug in one of our validators is raised as it is."""
    fault = error.errors(include_url=False, include_input=False)[0]
    if fault["type"] == "value_error":
        cause = fault["ctx"]["error"]
        if not isinstance(cause, InputError):
            raise cause
        return str(cause)
    place = ".".join(map(str, fault["loc"]))[:80]
    return f"{place}: {fault['msg']}" if place else fault["msg"]
