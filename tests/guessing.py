"""The best play of a small ending without seeing its hidden cards, by brute force.

It uses the naive rules, tries every move in every layout, and shares no code with the product.
"""

import contextlib
import itertools
import random

from naive import NAMES, NaiveGame, can_win

from scorpion_env import Game


def seen(game):
    piles = zip(game.columns, game.face_down, strict=True)
    return tuple((down, *cards[down:]) for cards, down in piles), len(game.stock)


def hidden_count(game):
    return sum(game.face_down) + len(game.stock)


def layouts(game):
    """The naive game with its hidden cards in every order."""
    piles = list(zip(game.columns, game.face_down, strict=True))
    hidden = [card for cards, down in piles for card in cards[:down]] + list(game.stock)
    for order in map(iter, itertools.permutations(hidden)):
        columns = [[*itertools.islice(order, down), *cards[down:]] for cards, down in piles]
        yield NaiveGame(columns, game.face_down, order, game.rules)


def as_game(game):
    lines = ["Stock: " + " ".join(NAMES[card] for card in game.stock)]
    for number, (cards, down) in enumerate(zip(game.columns, game.face_down, strict=True), 1):
        names = [f"<{NAMES[c]}>" if depth < down else NAMES[c] for depth, c in enumerate(cards)]
        lines.append(f"Column {number}: " + " ".join(names))
    return Game.from_text("\n".join(lines), game.rules)


class TooLarge(Exception):
    pass


class BruteForce:
    """Of one `Game`: its `winnable` layouts, and how many the best play wins after each action."""

    def __init__(self, game, most_positions=10**6):
        self.game, self._wins, self._most = game, {}, most_positions
        naive = NaiveGame.like(game)
        self.wins_after = {a: self._wins_after(naive, move) for a, move in naive.moves().items()}
        self.wins = max(self.wins_after.values(), default=0)
        self.winnable = [as_game(each) for each in layouts(naive) if can_win(each, float("inf"))]

    def _wins_from(self, game):
        key = seen(game)
        if len(self._wins) > self._most:
            raise TooLarge
        if key not in self._wins:
            wins = [self._wins_after(game, move) for move in game.moves().values()]
            self._wins[key] = max(wins, default=int(game.won))
        return self._wins[key]

    def _wins_after(self, game, move):
        following = game.after(move)
        if hidden_count(following) == hidden_count(game):
            return self._wins_from(following)
        shown = {seen(after): after for after in (each.after(move) for each in layouts(game))}
        return sum(map(self._wins_from, shown.values()))


def small_ending(rng, rules):
    """A few runs of two or three suits, with two to four cards hidden in piles or in the stock.

    Most Kings head a column, since each loose one multiplies the positions by the gaps. In half of
    the endings a King's run lies on a hidden card, which its lift would turn.
    """
    suits = rng.sample(range(4), rng.choice([2, 2, 3]))
    hidden = rng.sample([c for c in range(48) if c % 4 in suits[rng.random() < 0.5 :]], 4)
    stock = [hidden.pop() for _ in range(3)] if rng.random() < 0.35 else []
    hidden = hidden[: rng.randint(0 if stock else 2, 4)]
    runs, cuts = [], rng.sample([c for c in range(48) if c % 4 in suits], rng.randint(1, 4))
    for card in (c for suit in suits for c in range(48 + suit, -1, -4) if c not in stock + hidden):
        if card in cuts or not runs or runs[-1][-1] != card + 4:
            runs.append([])
        runs[-1].append(card)
    piles = [run for run in runs if run[0] >= 48]
    rest = [run for run in runs if run[0] < 48]
    piles += [[] for _ in range(7 - len(piles))]
    for run in rng.sample(rest, len(rest)):
        empty = [pile for pile in piles if not pile]
        rng.choice(empty if empty and rng.random() < 0.5 else piles).extend(run)
    down, under_king = [0] * 7, rng.random() < 0.5
    for card in hidden:
        places = [index for index in range(7) if piles[index] and index >= len(suits)]
        index = 0 if under_king and not down[0] else rng.choice(places or [0])
        piles[index].insert(0, card)
        down[index] += 1
    order = rng.sample(range(7), 7)
    return NaiveGame([piles[i] for i in order], [down[i] for i in order], stock, rules)


def endings(seed, rules, count, wanted=lambda game: True):
    """Brute forces of so many small endings that can be won, and that are `wanted`."""
    rng = random.Random(seed)
    while count:
        try:
            game = as_game(small_ending(rng, rules))
        except ValueError as error:
            assert "finished run" in str(error)
            continue
        with contextlib.suppress(TooLarge):
            if wanted(game) and (truth := BruteForce(game, most_positions=300)).winnable:
                count -= 1
                yield truth
