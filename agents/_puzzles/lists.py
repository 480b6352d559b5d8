"""A model that guesses a puzzle's answer from its list of moves, and the filter that defeats it.

The model is a softmax over the listed moves. A puzzle is kept with a probability inversely
proportional to the model's probability of its answer, so that every move of a list is as likely to
be the answer of a puzzle that is kept. Columns and places in the list are shuffled, and so need no
weights.
"""

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game
from scorpion_env._core import DEAL, PARENT, gap_move

from .rows import Puzzle

_SHARE_WITHOUT_JOINS = 0.25  # Lists of Kings alone are the commonest by far, and are thinned out.

# By level, for a join and for a move to a gap. `python tests/puzzles/fit_lists.py` prints them.
WEIGHTS = np.array(
    [
        [
            [-0.4, -0.4, 2.4, -0.1, -2.6, 0.6, 0.0, 0.1, 2.1, 0.2, -0.2, 1.2],
            [0.4, 0.1, 0.4, -0.8, -6.0, 0.0, 0.4, 0.0, 0.0, -0.3, -2.5, 0.0],
        ],
        [
            [-0.5, -0.8, 2.0, -0.1, 1.4, 0.0, -0.8, -1.0, 3.5, -0.1, -0.7, 2.4],
            [0.5, -0.1, 0.2, -0.4, 0.2, 0.0, -0.9, 0.0, 0.0, -0.1, -2.2, 0.0],
        ],
        [
            [-1.3, -0.4, 1.7, 0.5, 1.3, -0.1, -0.7, -0.6, 2.9, 0.1, -0.9, 2.1],
            [1.3, 0.0, 0.2, -0.7, 0.1, 0.2, -1.1, 0.0, 0.0, -0.1, -1.4, 0.0],
        ],
    ]
)


def features(game: Game) -> NDArray[np.float64]:
    """Return what the list says of each legal move, `(moves, 2, features)`. The stock is dealt."""
    columns, actions = game.columns, np.array(game.legal_actions())
    place = {
        c: (n, len(cards) - 1 - i) for n, cards in enumerate(columns) for i, c in enumerate(cards)
    }
    moves = [(a, place[a + PARENT][0]) if a < DEAL else gap_move(a) for a in actions.tolist()]
    card, target, source, riders = np.array([(*move, *place[move[0]]) for move in moves]).T
    takes_the_goal = source[:, None] == target  # [move, other move]
    same_column, distance = source[:, None] == source, card[:, None] - card
    relations = [
        same_column & (riders[:, None] < riders),
        same_column & (riders[:, None] > riders),
        takes_the_goal,
        takes_the_goal.T,
        takes_the_goal & takes_the_goal.T,
        (distance % PARENT == 0) & (distance != 0),  # the same suit
        distance == PARENT,
        distance == -PARENT,
    ]
    own = [np.ones(len(card)), np.log1p(riders), riders == 0, card / DEAL]
    rows = np.array([*own, *(relation.any(axis=1) for relation in relations)]).T
    return np.array([actions < DEAL, actions > DEAL]).T[:, :, None] * rows[:, None]


def share_kept(puzzle: Puzzle) -> float:
    """Return the probability with which a "move" puzzle is kept."""
    actions = puzzle.game.legal_actions()
    odds = np.exp(np.tensordot(features(puzzle.game), WEIGHTS[puzzle.difficulty - 1]))
    share = odds.min() / odds[np.isin(actions, puzzle.sound)].mean()
    return share if min(actions) < DEAL else share * _SHARE_WITHOUT_JOINS
