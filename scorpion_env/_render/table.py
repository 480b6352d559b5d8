"""The table as a picture and as text. Both show only what a player sees."""

import textwrap
from functools import cache
from itertools import accumulate, zip_longest

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from .._game.cards import COLUMNS, DEAL, FIRST_KING, PARENT, SUITS, card_name, gap_move
from .._game.game import Game
from .._support.checks import InputError
from .sprites import CARD_HEIGHT, CARD_WIDTH, CORNER_RADIUS, FULL_STRIP, card_back, card_face, font

Box = tuple[int, int, int, int]

WIDTH, HEIGHT = 704, 768

_MARGIN, _COLUMN_STEP = 16, 98
_SHELF_TOP, _SMALL_CARD, _STOCK_STEP, _RUN_STEP = 12, (57, 76), 12, 65
_COLUMNS_TOP = 110
_ROOM = HEIGHT - 6 - CARD_HEIGHT - _COLUMNS_TOP
"""Pixels that the covered cards of a column share: over ten each when it holds the whole deck."""
_BACK_STRIP = 14
_CAPTION_BOX = (112, _SHELF_TOP, 426, _SHELF_TOP + _SMALL_CARD[1])
_CAPTION_SIZES = (20, 17, 14, 12)
_CAPTION_GLYPHS = str.maketrans("♣♦♥♠–—→", "CDHS-->")  # The font has none of these.
_FELT_CENTRE, _FELT_RIM = (30, 122, 76), (14, 78, 50)
_OUTLINE, _CHALK, _MARK = (84, 156, 118), (238, 246, 238), (255, 196, 0)


def draw_table(
    game: Game, *, mark: int | None = None, caption: str | None = None
) -> NDArray[np.uint8]:
    """Return a new `(HEIGHT, WIDTH, 3)` picture of the table.

    Args:
        game: The position to draw.
        mark: A legal action, whose cards and destination are outlined.
        caption: Words for the top of the table, in place of the count of moves.
    """
    image = _empty_table().copy()
    _draw_shelf(image, game)
    for column in range(COLUMNS):
        _draw_column(image, game, column)
    draw = ImageDraw.Draw(image)
    _draw_caption(draw, _status(game) if caption is None else caption)
    for box in [] if mark is None else _marked_boxes(game, mark):
        x0, y0, x1, y1 = box
        draw.rounded_rectangle((x0 - 3, y0 - 2, x1 + 2, y1 + 2), CORNER_RADIUS + 2, None, _MARK, 5)
    return np.array(image)


def ansi_table(game: Game) -> str:
    """Return the table as plain text: columns run downward, and `##` is a face-down card."""
    columns = [
        ["##"] * hidden + [card_name(card) for card in cards[hidden:]] or ["--"]
        for cards, hidden in zip(game.columns, game.face_down, strict=True)
    ]
    stock = " ".join("##" for _ in game.stock) or "dealt"
    lifted = " ".join(SUITS[suit] for suit in game._piles().lifted_suits) or "none"
    rows = [[f"{n + 1:2}" for n in range(COLUMNS)], *zip_longest(*columns, fillvalue="  ")]
    lines = [f"Stock: {stock}   Lifted: {lifted}   {_status(game)}", *map("  ".join, rows)]
    return "".join(line.rstrip() + "\n" for line in lines)


def _status(game: Game) -> str:
    moves = f"{game.moves} move{'' if game.moves == 1 else 's'}"
    if game.won:
        return f"Won in {moves}"
    return f"Stuck after {moves}" if game.over else moves


def _column_left(column: int) -> int:
    return _MARGIN + column * _COLUMN_STEP


def _run_left(suit: int) -> int:
    return WIDTH - _MARGIN - _SMALL_CARD[0] - (len(SUITS) - 1 - suit) * _RUN_STEP


def _card_tops(cards: int, hidden: int) -> list[int]:
    """Return the top of each card of a column. Backs close up before faces do."""
    faces = max(cards - hidden - 1, 0)
    back = min(_BACK_STRIP, max(5, (_ROOM - faces * FULL_STRIP) // max(hidden, 1)))
    face = min(FULL_STRIP, (_ROOM - hidden * back) // max(faces, 1))
    return list(accumulate([back] * hidden + [face] * faces, initial=_COLUMNS_TOP))


@cache
def _empty_table() -> Image.Image:
    """Return the felt, with an outline for the stock, each run and each column."""
    image = Image.new("RGB", (WIDTH, HEIGHT), _FELT_CENTRE)
    image.paste(_FELT_RIM, mask=Image.radial_gradient("L").resize(image.size))
    draw = ImageDraw.Draw(image)
    width, height = _SMALL_CARD
    for left in (_MARGIN, *map(_run_left, range(len(SUITS)))):
        box = (left + 1, _SHELF_TOP + 1, left + width - 2, _SHELF_TOP + height - 2)
        draw.rounded_rectangle(box, CORNER_RADIUS - 2, None, _OUTLINE, 2)
    for column in range(COLUMNS):
        left, top = _column_left(column), _COLUMNS_TOP
        box = (left + 1, top + 1, left + CARD_WIDTH - 2, top + CARD_HEIGHT - 2)
        draw.rounded_rectangle(box, CORNER_RADIUS, None, _OUTLINE, 2)
        draw.text((left + CARD_WIDTH / 2, top - 5), str(column + 1), _CHALK, font(13), "ms")
    return image


@cache
def _small_card(card: int | None) -> Image.Image:
    sprite = card_back() if card is None else card_face(card)
    return sprite.resize(_SMALL_CARD, Image.Resampling.LANCZOS)


def _draw_shelf(image: Image.Image, game: Game) -> None:
    """Draw the top row: the stock on the left and the Kings of the lifted runs on the right."""
    stock = [(_MARGIN + n * _STOCK_STEP, _small_card(None)) for n in range(len(game.stock))]
    runs = [
        (_run_left(suit), _small_card(FIRST_KING + suit)) for suit in game._piles().lifted_suits
    ]
    for left, sprite in stock + runs:
        image.paste(sprite, (left, _SHELF_TOP), sprite)


def _draw_column(image: Image.Image, game: Game, column: int) -> None:
    cards, hidden = game.columns[column], game.face_down[column]
    tops = _card_tops(len(cards), hidden)
    for depth, card in enumerate(cards):
        covered = depth + 1 < len(cards)
        strip = tops[depth + 1] - tops[depth] if covered else FULL_STRIP
        sprite = card_back() if depth < hidden else card_face(card, strip)
        if covered:
            sprite = sprite.crop((0, 0, CARD_WIDTH, strip + CORNER_RADIUS))
        image.paste(sprite, (_column_left(column), tops[depth]), sprite)


def _draw_caption(draw: ImageDraw.ImageDraw, caption: str) -> None:
    """Write the caption at the largest size that fits; cut it short if none does."""
    left, top, right, bottom = _CAPTION_BOX
    caption = caption.translate(_CAPTION_GLYPHS)
    for size in _CAPTION_SIZES:
        rows, letters = (bottom - top + 4) // (size + 4), int((right - left) / (0.52 * size))
        if len(textwrap.wrap(caption, letters)) <= rows:
            break
    text = "\n".join(textwrap.wrap(caption, letters, max_lines=rows, placeholder="..."))
    centre = ((left + right) / 2, (top + bottom) / 2)
    draw.multiline_text(centre, text, _CHALK, font(size), "mm", align="center")


def _pile_box(game: Game, column: int, depth: int) -> Box:
    """Return the box round a column from `depth` to its end, or round its gap."""
    tops = _card_tops(len(game.columns[column]), game.face_down[column])
    left = _column_left(column)
    return (left, tops[depth], left + CARD_WIDTH, tops[-1] + CARD_HEIGHT)


def _card_box(game: Game, card: int) -> Box:
    column = next(n for n, cards in enumerate(game.columns) if card in cards)
    return _pile_box(game, column, game.columns[column].index(card))


def _marked_boxes(game: Game, action: int) -> list[Box]:
    # An illegal action may name a hidden card, and an outline would give its place away.
    if action not in game.legal_actions():
        raise InputError(f"cannot mark action {action!r}: it is not legal in this position")
    if action == DEAL:
        width, height = _SMALL_CARD
        right = _MARGIN + width + (len(game.stock) - 1) * _STOCK_STEP
        return [(_MARGIN, _SHELF_TOP, right, _SHELF_TOP + height)]
    if action < DEAL:
        return [_card_box(game, action), _card_box(game, action + PARENT)]
    card, column = gap_move(action)
    return [_card_box(game, card), _pile_box(game, column, 0)]
