"""Lines of play that reach the positions which the tests need."""

import random

from scorpion_env import Game, Rules, solve
from scorpion_env._game.cards import RANKS, SUITS, gap_move

WASP = Rules(any_card_fills_gap=True)
WINNABLE_DEAL, LOST_DEAL = 37, 1
KING_WITH_A_CHOICE = 4150, [9, 21, 36, 32, 35, 42, 34, 38]  # KD, and gaps in columns 2, 5 and 6
ONLY_THE_STOCK = 16, [29, 10, 43, 9]
# The 7C can move, in a column of 30 face-up cards with few sequences.
LONG_COLUMN = 80, [22, 48, 9, 12, 42, 41, 17, 76, 21, 3, 68, 14, 5, 37, 10, 28, 29]
# A column of 31, most of them in sequences.
LONG_SEQUENCES = 113, [
    0, 24, 6, 33, 7, 11, 20, 29, 44, 46, 4, 8, 28, 25, 55, 2, 27, 13, 48, 5,
    18, 31, 38, 32, 36, 60, 21, 41, 10, 14, 19, 9, 17, 47, 22, 26, 30, 34, 71, 16,
]  # fmt: skip


def card(name):
    return 4 * RANKS.index(name[0]) + SUITS.index(name[1])


def replay(deal, actions, rules=None):
    game = Game.from_deal(deal, rules)
    for action in actions:
        game.play(action)
    return game


def winning_line(deal=WINNABLE_DEAL, rules=None):
    return [int(action) for action in solve(Game.from_deal(deal, rules)).actions]


def line_to(wanted, rules=None, deals=range(1, 3000)):
    """The deal and actions of the first seeded random game to reach a `wanted` position."""
    chance = random.Random(0)
    for deal in deals:
        game, actions = Game.from_deal(deal, rules), []
        while not wanted(game) and not game.over and game.moves < 80:
            actions.append(chance.choice(game.legal_actions()))
            game.play(actions[-1])
        if wanted(game):
            return deal, actions
    raise AssertionError("no such position was reached")


def gap_moves(game):
    """The legal moves to gaps, as {card: [columns]}."""
    moves = {}
    for moved, column in (gap_move(action) for action in game.legal_actions() if action > 48):
        moves.setdefault(moved, []).append(column)
    return moves


def stuck(game):
    return game.over and not game.won


def king_has_a_choice(game):
    return bool(game.stock) and any(len(to) > 1 and to[0] < 3 for to in gap_moves(game).values())


def spoilt_line():
    """Actions that get `WINNABLE_DEAL` stuck, and after how many of them it could last be won."""
    _, actions = line_to(stuck, deals=[WINNABLE_DEAL] * 50)
    verdicts = [solve(replay(WINNABLE_DEAL, actions[:n])).winnable for n in range(len(actions) + 1)]
    return actions, verdicts.index(False) - 1
