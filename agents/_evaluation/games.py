"""The loop that plays games: for evaluation, validation, values, analysis and data sets alike.

An agent is handed observations and masks, and nothing that tells of a hidden card or a deal.
"""

import functools
import hashlib
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions
from scorpion_env._core import OBSERVATIONS, STEP_LIMIT, InputError, TextOptions, game_text

from .._agents.adapters import checked_answers, has_memory
from .._agents.agent import TEXT, Actions, Agent, Bits, StatelessAgent
from .deals import Deals

BATCH = 10
"""Each batch of games has a stream of random numbers, which its first deal and the seed fix. So a
game's outcome does not depend on which other batches are played in the same process."""

WIDE = 2_000
"""About so many games are played side by side by an agent that takes any batch."""

ON_ILLEGAL = ("raise", "lose", "ignore")
_NO_ACTION = -1
_NOT_ALLOWED = "the mask does not allow it"

Rows = NDArray[np.intp]


class Played(NamedTuple):
    """Games that were played to their ends, or to the environments' limit on steps.

    Attributes:
        won: Whether each was won.
        illegal: How many of the agent's answers in each could not be played.
        actions: `(n, 300)`: the ordinary action of each step, or -1 where none was played.
    """

    won: NDArray[np.bool_]
    illegal: NDArray[np.int64]
    actions: NDArray[np.int16]

    def line(self, row: int) -> list[int]:
        """Return the moves that were made in one game."""
        return self.actions[row, self.actions[row] != _NO_ACTION].tolist()


def play_games(
    agent: Agent,
    deals: Deals,
    batch: int = BATCH,
    match: "type[Match] | None" = None,
    **options: Any,
) -> Played:
    """Play every game. The `options` are `name`, `on_illegal` and `text`, of `match`."""
    width, parts = batch * -(-WIDE // batch) if takes_any_batch(agent) else batch, []
    for first in range(0, len(deals), width):
        some = deals[first : first + width]
        seeds = [_seed(some, row) for row in range(0, len(some), batch)]
        agent.reseed(seeds[0])
        bits = functools.partial(_draw, [np.random.PCG64(seed) for seed in seeds], batch)
        games = (match or Match)(agent, len(some), bits, some.name, **options)
        parts.append(games.play(some.positions()))
    return Played(*map(np.concatenate, zip(*parts, strict=True)))


def takes_any_batch(agent: Agent) -> bool:
    """Return whether it is one of ours that plays each row the same in a batch of any size."""
    return isinstance(agent, StatelessAgent) and agent.any_batch


def _seed(deals: Deals, row: int) -> int:
    first = deals.numbers[row] if deals.numbers and deals.distinct else f"row {deals.offset + row}"
    return int.from_bytes(hashlib.sha256(f"{deals.seed} {first}".encode()).digest()[:4])


def _draw(streams: list[np.random.PCG64], batch: int, rows: Rows, step: int) -> Bits:
    """Give each row the next number of its batch's stream, as if that batch played alone."""
    counts = np.bincount(rows // batch).tolist()
    return np.concatenate([bits.random_raw(n) for bits, n in zip(streams, counts, strict=False)])


class Match:
    """Games that one agent plays side by side. Each keeps its row while others end.

    Args:
        agent: The agent, already seeded.
        games: How many games there are.
        bits: Gives a `StatelessAgent` its random numbers for these rows at this step.
        game_name: Gives the name of a row's game in a message.
        name: The agent's name in a message.
        on_illegal: One of `ON_ILLEGAL`, as for `evaluate`.
        text: What an agent that reads text is shown.
    """

    def __init__(
        self,
        agent: Agent,
        games: int,
        bits: Callable[[Rows, int], Bits],
        game_name: Callable[[int], str],
        *,
        name: str | None = None,
        on_illegal: str = "raise",
        text: TextOptions | None = None,
    ) -> None:
        self._agent, self._bits, self._game_name = agent, bits, game_name
        self._name = name or type(agent).__name__
        self._on_illegal, self._text = on_illegal, text or TextOptions()
        # Any number that followed from the seed or the game's place would tell its deal.
        self._ids = np.frombuffer(os.urandom(8 * games * has_memory(agent)), np.int64) & 2**63 - 1
        self._step, self._illegal = 0, np.zeros(games, np.int64)
        self._refusals: dict[int, str] = {}  # by row, why the last answer was not played

    def play(self, positions: Positions, steps: int = STEP_LIMIT) -> Played:
        """Play on from `positions`, which are used up, for at most so many steps."""
        rows, won = np.arange(len(positions)), np.zeros(len(positions), np.bool_)
        lines = np.full((len(rows), STEP_LIMIT), _NO_ACTION, np.int16)
        most_illegal = 1 if self._on_illegal == "lose" else self._text.max_refusals or STEP_LIMIT
        for step in range(steps + 1):
            ended = positions.over | (self._illegal[rows] >= most_illegal) | (step == steps)
            if ended.any():
                won[rows] = positions.won
                positions, rows = positions[~ended], rows[~ended]
            if not len(rows):
                break
            lines[rows, step] = actions = self.ask(positions, rows)
            positions.play(actions)
        return Played(won, self._illegal, lines)

    def ask(self, positions: Positions, rows: Rows) -> Actions:
        """Return the agent's choice in each of these rows, as an ordinary action; -1 if illegal."""
        agent = self._agent
        in_slots = agent.observation != TEXT and OBSERVATIONS[agent.observation].has_slots
        slots = positions.slot_actions(agent.reveal_hidden) if in_slots else None
        masks = positions.masks() if slots is None else slots >= 0
        try:
            if isinstance(agent, StatelessAgent):
                answers, free = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) > 1)
                bits = self._bits(rows, self._step)[free]
                if len(free):  # A forced move needs no observation.
                    seen = self._observe(positions[free], rows[free])
                    answers[free] = agent.choose_with(seen, masks[free], bits)
            else:
                keywords = {"games": self._ids[rows]} if len(self._ids) else {}
                answers = agent.act(self._observe(positions, rows), masks.copy(), **keywords)
                answers = checked_answers(answers, len(rows), agent.observation)
        except InputError as error:
            error.add_note(f"The agent was {self._name}.")
            raise
        chosen, faults = self._read(answers, positions)
        inside = (chosen >= 0) & (chosen < masks.shape[1])
        places = np.arange(len(rows)), np.where(inside, chosen, 0)
        legal = inside & masks[places]
        self._step, self._refusals = self._step + 1, {}
        for place in np.flatnonzero(~legal).tolist():
            self._refuse(int(rows[place]), answers[place], faults.get(place, _NOT_ALLOWED))
        return np.where(legal, chosen if slots is None else slots[places], _NO_ACTION)

    def _observe(self, positions: Positions, rows: Rows) -> Any:
        if self._agent.observation != TEXT:
            return positions.observe(self._agent.observation, self._agent.reveal_hidden)
        return [
            game_text(
                positions.game(place),
                self._text,
                first=self._step == 0,
                refusal=self._refusals.get(row, ""),
                refusals=int(self._illegal[row]),
            )
            for place, row in enumerate(rows.tolist())
        ]

    def _read(self, answers: Any, positions: Positions) -> tuple[Actions, dict[int, str]]:
        """Turn words into actions. Return those, and the fault of any words that name no move."""
        if self._agent.observation != TEXT:
            return answers.astype(np.int64), {}
        actions, faults = np.full(len(answers), _NO_ACTION), {}
        for place, answer in enumerate(answers):
            try:
                is_words = isinstance(answer, str)
                actions[place] = positions.game(place).parse_move(answer) if is_words else answer
            except InputError as error:
                faults[place] = str(error)
        return actions, faults

    def _refuse(self, row: int, answer: int | str, fault: str) -> None:
        if self._on_illegal == "raise":
            chose = f"chose action {answer}"
            if isinstance(answer, str):
                chose, fault = f"said {answer!r:.80}", f"that cannot be played: {fault}"
            where = f"at move {self._step} of {self._game_name(row)}"
            raise InputError(f"{self._name} {chose} {where}, and {fault}")
        self._illegal[row] += 1
        self._refusals[row] = fault
