"""Positions for tests: small random ones, in which stock, gaps, knots and lifts all matter."""

import itertools

from naive import NAMES

from scorpion_env import Game, Rules

ALL_RULES = [Rules(*options) for options in itertools.product([False, True], repeat=2)]


def random_ending(rng, rules, pieces=12, hidden=4):
    """A few suits, cut into about `pieces` runs and scattered, with at most `hidden` face down."""
    while True:
        cards = [c for s in rng.sample(range(4), rng.randint(1, 3)) for c in range(48 + s, -1, -4)]
        stock = rng.sample(cards, 3) if hidden >= 3 and rng.random() < 0.6 else []
        down = rng.sample([c for c in cards if c not in stock], rng.randint(0, hidden - len(stock)))
        cards = [card for card in cards if card not in stock + down]
        cuts = sorted(rng.sample(range(1, len(cards)), min(pieces, len(cards)) - 1))
        runs = [cards[a:b] for a, b in itertools.pairwise([0, *cuts, len(cards)])]
        rng.shuffle(runs)
        columns = [[] for _ in range(7)]
        for index, run in enumerate(runs):
            column = index if index < 7 and rng.random() < 0.9 else rng.randrange(7)
            columns[column] += [NAMES[card] for card in run]
        for card in down:
            rng.choice([column for column in columns if column]).insert(0, f"<{NAMES[card]}>")
        rng.shuffle(columns)
        lines = ["Stock: " + " ".join(NAMES[card] for card in stock)]
        lines += [f"Column {n}: " + " ".join(column) for n, column in enumerate(columns, start=1)]
        try:
            return Game.from_text("\n".join(lines), rules)
        except ValueError as error:
            assert "finished run" in str(error)


def late_position(rng, rules, moves):
    """A random deal after up to `moves` random moves, with the stock kept for last."""
    game = Game.from_deal(rng.randrange(120_001, 10**9), rules)
    while game.moves < moves and not game.over:
        game.play(rng.choice([a for a in game.legal_actions() if a != 48] or [48]))
    return game


def wins(game, actions):
    game = game.copy()
    for action in actions:
        game.play(action)
    return game.won
