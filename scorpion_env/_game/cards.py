"""How cards and actions are numbered. A set of cards is an integer with bit `card` set."""

RANKS = "A23456789TJQK"
SUITS = "CDHS"

CARDS = 52
COLUMNS = 7
STOCK_SIZE = 3
PARENT = 4
"""A card's parent is `card + PARENT`, and its child `card - PARENT`."""
FIRST_TWO = 4
"""The cards before this one are the Aces."""
FIRST_KING = 48

ALL_CARDS = (1 << CARDS) - 1
KINGS = 0b1111 << FIRST_KING
CLUBS = 0x1111111111111
"""The set of all clubs. The set of any suit is `CLUBS << suit`."""

DEAL = 48
"""The action that deals the stock. Each action before it joins that card to its parent."""
FIRST_GAP_ACTION = 49
NO_ACTION = -1
STANDARD_ACTIONS = FIRST_GAP_ACTION + COLUMNS * len(SUITS)
ALL_ACTIONS = FIRST_GAP_ACTION + COLUMNS * CARDS


def card_name(card: int) -> str:
    """Return the card as two letters, such as `TH`."""
    rank, suit = divmod(card, len(SUITS))
    return RANKS[rank] + SUITS[suit]


def gap_move(action: int) -> tuple[int, int]:
    """Return the card that a move to a gap takes, and the column that it fills."""
    index, column = divmod(action - FIRST_GAP_ACTION, COLUMNS)
    return CARDS - 1 - index, column
