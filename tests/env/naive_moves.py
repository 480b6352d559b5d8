"""The observation `moves` as the docs define it, on plain lists and with no short cut."""

import numpy as np

DEAL = 48


def listed_actions(game, reveal):
    """Joins by card, then moves to gaps by column and card, then the deal; like gaps only once."""
    legal, gaps = game.legal_actions(), {}
    for column, cards in enumerate(game.columns):
        under_stock = bool(game.stock) and column < 3
        if not cards:
            gaps.setdefault(column if reveal and under_stock else ("alike", under_stock), column)
    to_gaps = [
        action
        for column in sorted(gaps.values())
        for action in sorted(legal, reverse=True)
        if action > DEAL and (action - 49) % 7 == column
    ]
    return [action for action in legal if action < DEAL] + to_gaps + [DEAL] * (DEAL in legal)


def face_down_cards(game):
    return {c for cards, n in zip(game.columns, game.face_down, strict=True) for c in cards[:n]}


class Table:
    """The columns of `game`, of which the cards in `unseen` are not to be named."""

    def __init__(self, game, unseen):
        self.columns, self.unseen = game.columns, unseen
        self.under = {
            card: cards[depth - 1] if depth else ("floor", column)
            for column, cards in enumerate(game.columns)
            for depth, card in enumerate(cards)
        }
        down = unseen | face_down_cards(game)
        self.loose = {
            card
            for card, under in self.under.items()
            if card not in unseen
            and not (under == card + 4 and under not in down)
            and not (card >= 48 and isinstance(under, tuple))
        }
        self.knots = {
            card: set(cards[depth + 1 : cards.index(card + 4) + 1]) & self.loose
            for cards in game.columns
            for depth, card in enumerate(cards)
            if card not in unseen and card + 4 in cards[depth:]
        }

    def look_ahead(self, face_down):
        """The cards moved, the number turned, and the weight of the knots left."""
        ends = {cards[-1] if cards else ("floor", n) for n, cards in enumerate(self.columns)}
        moved = set()
        while True:
            gap = any(isinstance(end, tuple) for end in ends)
            due = {
                card
                for card in self.loose - moved
                if (gap if card >= 48 else card + 4 in ends - self.unseen)
                and (card in ends or card not in face_down)
                and (card not in self.knots or self.knots[card] & moved)
            }
            if not due:
                left = [cutters for cutters in self.knots.values() if not cutters & moved]
                return moved, len(ends & face_down), sum(1 / max(len(c), 1) for c in left)
            moved |= due
            ends |= {self.under[card] for card in due}


def chain(game, card, target, loose):
    """How many joins follow the move, and what is uncovered last: None if a knot stops them."""
    columns, down, moved = [list(cards) for cards in game.columns], face_down_cards(game), []
    while True:
        source = next(n for n, cards in enumerate(columns) if card in cards)
        if source == target:
            return len(moved) - 1, None
        depth = columns[source].index(card)
        columns[target] += columns[source][depth:]
        del columns[source][depth:]
        moved.append(card)
        last = columns[source][-1] if depth else "gap"
        if last == "gap" or last in down or last - 4 not in loose - down - set(moved):
            return len(moved) - 1, "turn" if last in down else last
        card, target = last - 4, source


def observation(game, reveal, slots):
    down = face_down_cards(game)
    unseen = set(game.stock) | (set() if reveal else down)
    table, stock = Table(game, unseen), bool(game.stock)
    moved, turns, knots = before = table.look_ahead(down)
    features = [stock, len(down) / 12, len(moved) / 16, turns / 4, knots / 2]
    for action in listed_actions(game, reveal):
        slot = [0, 0, 1, 0, 0, 0, 0, 0, 0]
        if action != DEAL:
            card = action if action < DEAL else 51 - (action - 49) // 7
            column = {c: n for n, cards in enumerate(game.columns) for c in cards}
            target = column[card + 4] if action < DEAL else (action - 49) % 7
            joins, last = chain(game, card, target, table.loose)
            leaves_parent = table.under[card] == card + 4 and card + 4 not in down
            slot = [(action < DEAL) - leaves_parent, action > DEAL, 0]
            slot += [stock and column[card] < 3, stock and target < 3]
            slot += [joins / 4, last == "turn", last == "gap", last in range(4)]
        after = before
        if action != DEAL or reveal:
            following = game.copy()
            following.play(action)
            later = Table(following, set() if action == DEAL else unseen)
            after = later.look_ahead(down)
        features += [*slot, (after[1] - turns) / 2, after[2] - knots]
    return np.pad(np.clip(features, -1, 1), (0, 5 + 11 * slots - len(features)))
