"""The players of `play_games`: an agent, which gets only observations and masks, or the solver."""

import abc
import hashlib
import os
import secrets
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions, Rules, solve
from scorpion_env._core import OBSERVATIONS, InputError, TextOptions, game_text

from .._agents.adapters import Borrowed, adapt, checked_answers, takes_games
from .._agents.agent import TEXT, Agent, Masks
from .._agents.load import load_agent
from .._agents.trained import TorchAgent
from .deals import Deals

AgentLike = Any
"""A name, a run folder, an agent, a function of observation and mask, a module or an SB3 model."""

SOLVER = "solver"


class Turn(NamedTuple):
    """What a game's text depends on, beside its position."""

    first: bool = False
    refusal: str = ""  # why the last answer was not played
    refusals: int = 0


Choose = Callable[[Sequence[Turn], NDArray[np.intp], Positions, Masks], Sequence[int | str]]
"""Maps the unfinished games' turns, rows, positions and masks to their actions."""


class Player(abc.ABC):
    """An agent or the solver, under the name that results show."""

    observation = "cards"
    reveal_hidden = False
    text_options = TextOptions()

    def __init__(self, name: str, rules: Rules) -> None:
        self.name, self.rules = name, rules

    @property
    def sees_hidden(self) -> bool:
        return self.reveal_hidden

    @property
    def is_ours(self) -> bool:
        """Whether it is a shipped player, which a warm-up move cannot disturb."""
        return True

    def observe(self, positions: Positions, turns: Sequence[Turn]) -> Any:
        """Return its observation of each position. Text is what `TextGame` would show."""
        if self.observation != TEXT:
            return positions.observe(self.observation, self.reveal_hidden)
        return [
            game_text(positions.game(row), self.text_options, **turn._asdict())
            for row, turn in enumerate(turns)
        ]

    def choices(self, positions: Positions) -> NDArray[np.integer]:
        """Return the ordinary action that each of its actions plays, or -1; `(n, actions)`."""
        if self.observation != TEXT and OBSERVATIONS[self.observation].has_slots:
            return positions.slot_actions(self.reveal_hidden)
        masks = positions.masks()
        return np.where(masks, np.arange(masks.shape[1]), -1)

    @abc.abstractmethod
    def start(self, deals: Deals) -> Choose:
        """Start these games side by side, and return the function that chooses their actions."""


class AgentPlayer(Player):
    """Hands an agent observations and masks, and nothing that tells of a hidden card or a deal."""

    def __init__(self, name: str, agent: Agent, seed: int) -> None:
        super().__init__(name, agent.rules)
        self.agent, self._seed = agent, seed
        self.observation, self.reveal_hidden = agent.observation, agent.reveal_hidden
        if self.observation == TEXT and self.reveal_hidden:
            raise InputError(f"{name} reads text, which never shows the hidden cards")

    @property
    def is_ours(self) -> bool:
        shipped = type(self.agent).__module__.startswith("scorpion_agents.")
        return shipped and not isinstance(self.agent, Borrowed | TorchAgent)

    def start(self, deals: Deals) -> Choose:
        first = deals.numbers[0] if deals.numbers and deals.distinct else f"row {deals.offset}"
        stream = hashlib.sha256(f"{self._seed} {first}".encode()).digest()
        self.agent.reseed(int.from_bytes(stream[:4]))
        act: Callable[..., Any] = self.agent.act
        remembers = takes_games(act)
        # Any number that followed from the seed or the game's place would tell its deal.
        games = np.array([secrets.randbits(63) for _ in range(len(deals) * remembers)], np.int64)

        def choose(
            turns: Sequence[Turn], rows: NDArray[np.intp], positions: Positions, masks: Masks
        ) -> Any:
            keywords = {"games": games[rows]} if remembers else {}
            try:
                answers = act(self.observe(positions, turns), masks, **keywords)
                return checked_answers(answers, len(rows), self.observation)
            except InputError as error:
                error.add_note(f"The agent was {self.name}.")
                raise

        return choose


class SolverPlayer(Player):
    """Replays the solver's winning lines. Where there is none, it plays the first legal move."""

    @property
    def sees_hidden(self) -> bool:
        return True

    def start(self, deals: Deals) -> Choose:
        lines = [iter(solve(deals.game(row)).actions) for row in range(len(deals))]
        return lambda turns, rows, positions, masks: [
            next(lines[row], first)
            for row, first in zip(rows.tolist(), masks.argmax(axis=1).tolist(), strict=True)
        ]


def as_player(source: AgentLike, rules: Rules | None = None, seed: int = 0) -> Player:
    """Make the player for an agent or "solver". Without `rules`, an agent's own hold."""
    if isinstance(source, str) and source == SOLVER:
        return SolverPlayer(SOLVER, rules or Rules())
    if isinstance(source, str | os.PathLike):
        return AgentPlayer(os.fspath(source), load_agent(source, seed, rules), seed)
    agent = adapt(source, rules)
    name = getattr(source, "__name__", type(source).__name__).strip("<>")
    if rules not in (None, agent.rules):
        raise InputError(f"{name} was made for {agent.rules}, not for {rules}")
    return AgentPlayer(name, agent, seed)
