"""The rules again, on plain lists and with no cleverness: the judge of the compiled code."""

import copy
import random

NAMES = [rank + suit for rank in "A23456789TJQK" for suit in "CDHS"]


def shuffled_deck(number):
    """The cards of a deal, in dealing order."""
    if number < 32_000:
        deck = list(range(52))
    else:
        deck = [NAMES.index(rank + suit) for suit in "CSHD" for rank in "A23456789TJQK"]
    twister, seed = random.Random(number), number
    for place in range(51, 0, -1):
        seed = (214013 * seed + 2531011) % 2**33
        if number < 32_000:
            other = (seed >> 16 & 0x7FFF) % (place + 1)
        else:
            other = int(twister.random() * (place + 1))
        deck[place], deck[other] = deck[other], deck[place]
    return deck[::-1]


class NaiveGame:
    def __init__(self, columns, face_down, stock, rules):
        self.columns = [list(column) for column in columns]
        self.face_down, self.stock, self.rules = list(face_down), list(stock), rules

    @classmethod
    def from_deal(cls, number, rules):
        deck = shuffled_deck(number)
        return cls([deck[c:49:7] for c in range(7)], [3, 3, 3, 3, 0, 0, 0], deck[49:], rules)

    @classmethod
    def like(cls, game):
        return cls(game.columns, game.face_down, game.stock, game.rules)

    @property
    def won(self):
        return not any(self.columns) and not self.stock

    def position(self):
        return tuple(map(tuple, self.columns)), tuple(self.face_down), tuple(self.stock)

    def moves(self):
        """Each legal action, with the (source, depth, target) that it moves."""
        moves = {}
        for source, column in enumerate(self.columns):
            for depth in range(self.face_down[source], len(column)):
                card = column[depth]
                for target, other in enumerate(self.columns):
                    if other and target != source and other[-1] == card + 4:
                        moves[card] = source, depth, target
                    elif not other and depth and (card >= 48 or self.rules.any_card_fills_gap):
                        moves[49 + 7 * (51 - card) + target] = source, depth, target
        if self.stock and not (moves and self.rules.deal_only_when_stuck):
            moves[48] = None
        return moves

    def after(self, move):
        """The game after one of the values of `moves()`."""
        game = copy.copy(self)
        game.__init__(*self.position(), self.rules)
        if move is None:
            for column, card in zip(game.columns, game.stock, strict=False):
                column.append(card)
            game.stock = []
        else:
            source, depth, target = move
            game.columns[target] += game.columns[source][depth:]
            del game.columns[source][depth:]
        for index in range(7):
            game._settle(index)
        return game

    def _settle(self, index):
        column = self.columns[index]
        self.face_down[index] = min(self.face_down[index], max(len(column) - 1, 0))
        run = column[self.face_down[index] :][-13:]
        if len(run) == 13 and run == list(range(48 + run[-1] % 4, -1, -4)):
            del column[-13:]
            self._settle(index)


def can_win(game, most_positions):
    """Search every reachable position. None if there are more than `most_positions`."""
    seen, pending = {game.position()}, [game]
    while pending:
        game = pending.pop()
        if game.won:
            return True
        if len(seen) > most_positions:
            return None
        for move in game.moves().values():
            following = game.after(move)
            if following.position() not in seen:
                seen.add(following.position())
                pending.append(following)
    return False
