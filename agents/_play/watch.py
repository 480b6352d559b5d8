"""An agent's next move in a position, and its scores for the other moves."""

from typing import Literal, NamedTuple

import numpy as np

from scorpion_env import Game, Positions
from scorpion_env._core import STEP_LIMIT, InputError

from .._agents.load import load_agent
from .._agents.move_values import move_values
from .hints import Adviser
from .view import Json, VisiblePosition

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
        return _reply(name, game, *_ask_agent(name, game))
    winnable, action = adviser.advise(game)
    if action is None:
        verdict = "could not decide this position" if winnable is None else "has proved it lost"
        return _no_move(f"The solver sees the hidden cards. It has no line here: it {verdict}.")
    return _reply(name, game, action, _verdicts(adviser, game))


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


def _reply(name: str, game: Game, choice: int, opinions: dict[int, _Opinion]) -> Json:
    """Make the reply. A card with several moves shows the chosen one, or else its best."""
    visible = VisiblePosition(game)
    rising = sorted(opinions, key=lambda action: (action == choice, opinions[action].score))
    labels = {visible.moves[action].card: opinions[action].label for action in rising}
    return {
        "text": f"{name.title()} plays {visible.describe(choice)}. {_LEGENDS[name]}",
        "move": visible.moves[choice]._asdict(),
        "preferences": [{"card": card, "label": label} for card, label in labels.items()],
    }
