"""The slow replies: the solver's hints, and a watched agent's move with its scores."""

import bisect
import functools
import threading
from typing import Literal, NamedTuple

import numpy as np

from scorpion_env import Game, Positions, Rules, solve
from scorpion_env._core import STEP_LIMIT, InputError

from .._agents.load import load_agent
from .._agents.move_values import move_values
from .._support.text_table import counted
from .saved import Line
from .view import Json, VisiblePosition

HINT_NODES = 2_000_000
"""The solver's budget for one position."""

_MOST_REMEMBERED = 20_000
_SAW = "The solver looked at the hidden cards"

AgentName = Literal["greedy", "quickstart", "network", "search", "solver"]

_POLICY = "The numbers are its policy: how likely it is to try each move."
_LEGENDS = {
    "greedy": "The numbers are its points for each move.",
    "quickstart": _POLICY,
    "network": _POLICY,
    "search": "The numbers estimate how likely each move is to keep a win in reach.",
    "solver": "It sees the hidden cards: ✓ keeps the game winnable, ✗ loses it, ? is undecided.",
}
_VERDICTS = {True: (2, "✓"), None: (1, "?"), False: (0, "✗")}


class Advice(NamedTuple):
    winnable: bool | None
    action: int | None = None


class Adviser:
    """The solver, with a memory of its winning lines.

    Under `any_card_fills_gap`, the first moves of fresh solutions could lead round in a circle.
    Here the advice for a position leads to one that was known before it, so it ends in a win.
    """

    def __init__(self, max_nodes: int = HINT_NODES) -> None:
        self.max_nodes = max_nodes
        self._next_action: dict[tuple[Rules, str], int] = {}
        self._lock = threading.Lock()

    def advise(self, game: Game, max_nodes: int | None = None) -> Advice:
        """Return whether `game` can be won and, if it can and is not over, a winning move."""
        if game.over:
            return Advice(game.won)
        if (known := self._next_action.get(_key(game))) is not None:
            return Advice(True, known)
        solution = solve(game, max_nodes=max_nodes or self.max_nodes)
        if not solution.winnable:
            return Advice(solution.winnable)
        steps, game = [], game.copy()
        for action in map(int, solution.actions):
            steps.append((_key(game), action))
            game.play(action)
        with self._lock:
            if len(self._next_action) > _MOST_REMEMBERED:
                self._next_action.clear()
            for key, action in reversed(steps):
                self._next_action.setdefault(key, action)
            return Advice(True, self._next_action[steps[0][0]])


def _key(game: Game) -> tuple[Rules, str]:
    return game.rules, game.to_text()


def hint(adviser: Adviser, line: Line) -> Json:
    """Give a move that keeps the game winnable, or else the last position that could be won."""
    game = line.replay()
    winnable, action = adviser.advise(game)
    reply: Json = {"winnable": winnable, "move": None, "back_to": None}
    if action is not None:
        visible = VisiblePosition(game)
        text = f"Play {visible.describe(action)}. {_SAW}: this keeps the game winnable."
        return reply | {"move": visible.moves[action]._asdict(), "text": text}
    if winnable is None:
        return reply | {"text": f"{_SAW}, but could not decide whether this game can be won."}
    return reply | ({"text": "This game is won."} if winnable else _way_back(adviser, line))


def _way_back(adviser: Adviser, line: Line) -> Json:
    """Find the last winnable position by bisection: all those before it are winnable too."""

    @functools.cache
    def winnable(moves: int) -> bool | None:
        return adviser.advise(line.replay(moves)).winnable

    played = len(line.actions)
    first_unwon = bisect.bisect_left(range(played), True, key=lambda moves: not winnable(moves))
    proved_lost = first_unwon == played or winnable(first_unwon) is False
    lost = f"{_SAW}: this game can no longer be won."
    if first_unwon == 0 and proved_lost:
        return {"text": f"{_SAW}: this deal could never be won."}
    if first_unwon == 0:
        return {"text": f"{lost} It could not decide whether the deal ever could."}
    ago = counted(played - first_unwon + 1, "move")
    doubt = "" if proved_lost else " The solver could not decide the position after that."
    return {"text": f"{lost} It was winnable {ago} ago.{doubt}", "back_to": first_unwon - 1}


class _Opinion(NamedTuple):
    score: float
    label: str


def agent_choice(adviser: Adviser, name: AgentName, game: Game) -> Json:
    """Give the agent's move and its score for each card that can move, or why it has none."""
    if game.over:
        raise InputError("the game is over")
    if game.moves >= STEP_LIMIT:
        return _no_move(f"{name.title()} stops here: agents get {STEP_LIMIT} moves a game.")
    if name != "solver":
        return _choice_view(name, game, *_ask_agent(name, game))
    winnable, action = adviser.advise(game)
    if action is None:
        verdict = "could not decide this position" if winnable is None else "has proved it lost"
        return _no_move(f"The solver sees the hidden cards. It has no line here: it {verdict}.")
    return _choice_view(name, game, action, _verdicts(adviser, game))


def _ask_agent(name: str, game: Game) -> tuple[int, dict[int, _Opinion]]:
    """Ask an agent seeded by the number of moves, so a step taken back comes out the same."""
    path = f"{name}/seed-0" if name == "quickstart" else name
    try:
        agent = load_agent(path, seed=game.moves, rules=game.rules)
    except (InputError, OSError) as error:
        raise InputError(f"{name} cannot play this game: {error}") from error
    legal, position = game.legal_actions(), Positions.from_games([game])
    observations, masks = position.observe("cards"), position.masks()
    scores = (
        move_values(game, threads=1, progress=False)
        if name == "search" and not game.rules.any_card_fills_gap
        else agent.scores(observations, masks)
    )[0, legal]
    cards = [move.card for move in VisiblePosition(game).moves.values()]
    opinions = map(_Opinion, scores.tolist(), _labels(name, scores, cards))
    return int(agent.act(observations, masks)[0]), dict(zip(legal, opinions, strict=True))


def _verdicts(adviser: Adviser, game: Game) -> dict[int, _Opinion]:
    """Solve the position after each move. The moves share the budget of one hint."""
    legal, opinions = game.legal_actions(), {}
    for action in legal:
        after = game.copy()
        after.play(action)
        advice = adviser.advise(after, 1 + adviser.max_nodes // len(legal))
        opinions[action] = _Opinion(*_VERDICTS[advice.winnable])
    return opinions


def _labels(name: str, scores: np.ndarray, cards: list[int | None]) -> list[str]:
    if name == "greedy":
        return [f"{score:+.0f}".replace("000", "k") if score else "0" for score in scores]
    if _LEGENDS[name] == _POLICY:  # Its scores are logits.
        scores = np.exp(scores - scores.max())
        # A card's moves to gaps that are alike repeat one logit, and are one choice.
        scores /= sum(weight for _, weight in set(zip(cards, scores, strict=True)))
    return ["?" if np.isnan(score) else f"{score:.0%}" for score in scores]


def _no_move(text: str) -> Json:
    return {"text": text, "move": None, "preferences": []}


def _choice_view(name: str, game: Game, choice: int, opinions: dict[int, _Opinion]) -> Json:
    """Make the reply. A card with several moves shows the chosen one, or else its best."""
    visible = VisiblePosition(game)
    rising = sorted(opinions, key=lambda action: (action == choice, opinions[action].score))
    labels = {visible.moves[action].card: opinions[action].label for action in rising}
    return {
        "text": f"{name.title()} plays {visible.describe(choice)}. {_LEGENDS[name]}",
        "move": visible.moves[choice]._asdict(),
        "preferences": [{"card": card, "label": label} for card, label in labels.items()],
    }
