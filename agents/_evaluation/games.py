"""The loop that plays games: for evaluation, validation, analysis and data sets alike."""

from dataclasses import dataclass

import numpy as np

from scorpion_env import Positions
from scorpion_env._core import STEP_LIMIT, InputError

from .deals import Deals
from .players import Player, Turn

BATCH = 10
"""Games are played side by side in batches, and the agent is reseeded for each batch. So a game's
outcome does not depend on which other batches are played in the same process."""

ON_ILLEGAL = ("raise", "lose", "ignore")
_NO_ACTION = -1


@dataclass(frozen=True)
class PlayedGame:
    """One game, to its end or to the environments' limit on steps.

    Attributes:
        deal: Its deal's number, unless it started from a position.
        actions: The moves that were made, all of them legal.
        won: Whether they won.
        illegal: How many of the player's answers could not be played.
    """

    deal: int | None
    actions: tuple[int, ...]
    won: bool
    illegal: int


def play_games(
    player: Player, deals: Deals, batch: int = BATCH, on_illegal: str = "raise"
) -> list[PlayedGame]:
    """Play every game, `batch` of them side by side."""
    batches = (deals[first : first + batch] for first in range(0, len(deals), batch))
    return [game for some in batches for game in _play_batch(player, some, on_illegal)]


def warm_up(player: Player, deals: Deals) -> None:
    """Load the compiled code of a move, so that it does not count as the cost of a game.

    A user's agent is not called, as it may keep state from one move to the next.
    """
    positions = deals[:1].positions()
    if positions.over[0]:
        return
    choices = player.choices(positions)
    if player.is_ours:
        player.start(deals[:1])([Turn()], np.arange(1), positions, choices >= 0)
    player.observe(positions, [Turn()])
    positions.play(choices.max(axis=1))


def _play_batch(player: Player, deals: Deals, on_illegal: str) -> list[PlayedGame]:
    choose = player.start(deals)
    positions, rows = deals.positions(), np.arange(len(deals))
    lines = np.full((len(deals), STEP_LIMIT), _NO_ACTION, np.int16)
    won, illegal = np.zeros(len(deals), np.bool_), np.zeros(len(deals), np.int64)
    most_illegal = 1 if on_illegal == "lose" else player.text_options.max_refusals or STEP_LIMIT
    turns = [Turn(first=True)] * len(deals)
    for move in range(STEP_LIMIT + 1):
        choices = player.choices(positions)
        masks = choices >= 0
        playing = masks.any(axis=1) & (illegal[rows] < most_illegal) & (move < STEP_LIMIT)
        if not playing.all():
            won[rows] = positions.won
            if not playing.any():
                break
            positions, rows = positions[playing], rows[playing]
            choices, masks = choices[playing], masks[playing]
        actions = []
        answers = choose([turns[row] for row in rows], rows, positions, masks)
        for place, (row, answer) in enumerate(zip(rows.tolist(), answers, strict=True)):
            try:
                actions.append(_legal_action(answer, positions, choices, place))
                turns[row] = Turn(False, "", turns[row].refusals)
            except InputError as error:
                if on_illegal == "raise":
                    chose, fault = f"chose action {answer}", str(error)
                    if isinstance(answer, str):
                        chose, fault = f"said {answer!r:.80}", f"that cannot be played: {error}"
                    where = f"at move {move + 1} of {deals.name(row)}"
                    raise InputError(f"{player.name} {chose} {where}, and {fault}") from None
                illegal[row] += 1
                turns[row] = Turn(False, str(error), int(illegal[row]))
                actions.append(_NO_ACTION)
        lines[rows, move] = actions
        positions.play(actions)
    numbers = deals.numbers or [None] * len(deals)
    played = (tuple(line[line != _NO_ACTION].tolist()) for line in lines)
    return list(map(PlayedGame, numbers, played, won.tolist(), illegal.tolist()))


def _legal_action(answer: int | str, positions: Positions, choices: np.ndarray, place: int) -> int:
    if isinstance(answer, str):
        return positions.game(place).parse_move(answer)
    if not (0 <= answer < choices.shape[1] and choices[place, answer] >= 0):
        raise InputError("the mask does not allow it")
    return int(choices[place, answer])
