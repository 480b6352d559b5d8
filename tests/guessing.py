"""The best honest play of a small ending, by brute force on the naive rules."""

import functools
import itertools
import re

from naive import NaiveGame

from scorpion_env import Game


def every_draw(game):
    """The game with its hidden cards in every order."""
    stock, columns = game.to_text().split("\n", 1)
    cards = stock.split()[1:] + re.findall("<(..)>", columns)
    form = "Stock:" + " {}" * len(game.stock) + "\n" + re.sub("<..>", "<{}>", columns)
    return [Game.from_text(form.format(*o), game.rules) for o in itertools.permutations(cards)]


def brute_force_wins(draws):
    """How many of `draws`, which look alike, the best honest player wins."""
    rules = draws[0].rules

    def seen(position):
        columns, face_down, _ = position
        return tuple(c[down:] for c, down in zip(columns, face_down, strict=True)), face_down

    @functools.cache
    def wins(positions):
        games = [NaiveGame(*position, rules) for position in positions]
        best = len(games) if games[0].won else 0
        for move in games[0].moves().values():
            if best < len(games):
                after = sorted((g.after(move).position() for g in games), key=seen)
                groups = itertools.groupby(after, key=seen)
                best = max(best, sum(wins(tuple(group)) for _, group in groups))
        return best

    return wins(tuple(NaiveGame.like(draw).position() for draw in draws))
