"""Pictures of single cards, drawn once and cached.

Suits are polygons and the only font is the one inside Pillow, so nothing depends on the fonts of
the machine. Everything is drawn oversized and then reduced, which smooths the edges.
"""

import math
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from .._game.cards import RANKS, SUITS

Colour = tuple[int, int, int]
Point = tuple[float, float]

CARD_WIDTH, CARD_HEIGHT = 84, 112
CORNER_RADIUS = 7
FULL_STRIP = 28
"""Height of a card's top strip, which shows its rank and suit while other cards lie on it."""

_OVERSAMPLING = 3
_PAPER, _EDGE, _GOLD = (253, 251, 245), (96, 100, 98), (214, 164, 52)
_BLACK, _RED = (24, 26, 32), (200, 24, 40)
_BACK, _BACK_LINES = (32, 66, 128), (98, 134, 198)
_SUIT_COLOURS = (_BLACK, _RED, _RED, _BLACK)

# For each number card, the heights (0 top, 1 bottom) of its pairs of pips and of its middle pips.
_THIRDS = (0, 1 / 3, 2 / 3, 1)
_PIP_ROWS: dict[str, tuple[tuple[float, ...], tuple[float, ...]]] = {
    "2": ((), (0.1, 0.9)),
    "3": ((), (0, 0.5, 1)),
    "4": ((0.1, 0.9), ()),
    "5": ((0, 1), (0.5,)),
    "6": ((0, 0.5, 1), ()),
    "7": ((0, 0.5, 1), (0.25,)),
    "8": ((0, 0.5, 1), (0.25, 0.75)),
    "9": (_THIRDS, (0.5,)),
    "10": (_THIRDS, (1 / 6, 5 / 6)),
}


@cache
def font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Return Pillow's own font at `size` pixels."""
    return ImageFont.load_default(size)


def _arc(x: float, y: float, radius: float, first: int = 0, last: int = 360) -> list[Point]:
    angles = map(math.radians, range(first, last + 1, 5))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


def _suit_polygons(suit: int) -> list[list[Point]]:
    """Return the filled shapes of a suit's sign, within the square from -1 to 1."""
    heart = [*_arc(-0.48, -0.42, 0.5, 140, 345), *_arc(0.48, -0.42, 0.5, 195, 400), (0, 1)]
    stem = [(0.08, 0), (0.13, 0.65), (0.38, 1), (-0.38, 1), (-0.13, 0.65), (-0.08, 0)]
    leaves = [_arc(0, -0.56, 0.43), _arc(-0.55, 0.22, 0.43), _arc(0.55, 0.22, 0.43)]
    clubs = [*leaves, _arc(0, 0, 0.25), stem]
    diamonds: list[list[Point]] = [[(0, -1), (0.8, 0), (0, 1), (-0.8, 0)]]
    spades = [[(0.92 * x, -0.17 - 0.86 * y) for x, y in heart], stem]
    return (clubs, diamonds, [heart], spades)[suit]


class _Canvas:
    """A blank card to draw on, addressed in the pixels of the finished sprite."""

    def __init__(self) -> None:
        size = (CARD_WIDTH * _OVERSAMPLING, CARD_HEIGHT * _OVERSAMPLING)
        self._image = Image.new("RGBA", size)
        self._draw = ImageDraw.Draw(self._image)
        self.panel(0, 0, _PAPER, _EDGE, radius=CORNER_RADIUS)

    def panel(self, margin: int, top: int, fill: Colour, edge: Colour, radius: int = 4) -> None:
        box = [margin, top, CARD_WIDTH - margin, CARD_HEIGHT - margin]
        x0, y0, x1, y1 = (value * _OVERSAMPLING for value in box)
        self._draw.rounded_rectangle(
            (x0, y0, x1 - 1, y1 - 1), radius * _OVERSAMPLING, fill, edge, _OVERSAMPLING
        )

    def shape(self, points: list[Point], centre: Point, size: float, colour: Colour) -> None:
        x, y = centre
        placed = [
            ((x + dx * size / 2) * _OVERSAMPLING, (y + dy * size / 2) * _OVERSAMPLING)
            for dx, dy in points
        ]
        self._draw.polygon(placed, colour)

    def pip(self, suit: int, centre: Point, size: float) -> None:
        for polygon in _suit_polygons(suit):
            self.shape(polygon, centre, size, _SUIT_COLOURS[suit])

    def text(self, text: str, at: Point, size: float, colour: Colour, anchor: str) -> None:
        x, y = at
        self._draw.text(
            (x * _OVERSAMPLING, y * _OVERSAMPLING),
            text,
            colour,
            font(size * _OVERSAMPLING),
            anchor,
            stroke_width=max(1, round(size / 12)),
        )

    def finish(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)


def _draw_index(canvas: _Canvas, label: str, suit: int, strip: int) -> None:
    height = min(strip - 3, round(0.66 * strip) + 1)
    middle = (strip + 1) / 2
    canvas.text(label, (7, middle + height / 2), height * 1.33, _SUIT_COLOURS[suit], "ls")
    canvas.pip(suit, (CARD_WIDTH - 17, middle), height + 1)


def _draw_pips(canvas: _Canvas, label: str, suit: int) -> None:
    pairs, middles = _PIP_ROWS[label]
    size = 14 if len(pairs) == len(_THIRDS) else 18
    top, bottom = FULL_STRIP + 4 + size / 2, CARD_HEIGHT - 9 - size / 2
    places = [(side, row) for row in pairs for side in (-1, 1)] + [(0, row) for row in middles]
    for side, row in places:
        canvas.pip(suit, (CARD_WIDTH / 2 + 20 * side, top + row * (bottom - top)), size)


def _draw_court(canvas: _Canvas, label: str, suit: int) -> None:
    """Draw a Jack, Queen or King: the suit in a frame, under a crown of two to four points."""
    canvas.panel(8, FULL_STRIP + 3, (250, 240, 212), _GOLD)
    corners = 2 * (2 + "JQK".index(label)) - 1
    points = [(-1 + 2 * i / (corners - 1), 0.05 if i % 2 else -0.5) for i in range(corners)]
    canvas.shape([*points, (0.8, 0.5), (-0.8, 0.5)], (CARD_WIDTH / 2, 49), 40, _GOLD)
    canvas.pip(suit, (CARD_WIDTH / 2, 81), 34)


@cache
def card_face(card: int, strip: int = FULL_STRIP) -> Image.Image:
    """Return a card's face, with its rank and suit fitted into the top `strip` pixels."""
    rank, suit = divmod(card, len(SUITS))
    label = RANKS[rank].replace("T", "10")
    canvas = _Canvas()
    _draw_index(canvas, label, suit, strip)
    if label == "A":
        canvas.pip(suit, (CARD_WIDTH / 2, 67), 48)
    elif label in _PIP_ROWS:
        _draw_pips(canvas, label, suit)
    else:
        _draw_court(canvas, label, suit)
    return canvas.finish()


@cache
def card_back() -> Image.Image:
    """Return the back that all cards share."""
    canvas = _Canvas()
    canvas.panel(3, 3, _BACK, _BACK)
    lozenge: list[Point] = [(0, -1), (1, 0), (0, 1), (-1, 0)]
    for y in range(11, CARD_HEIGHT - 10, 10):
        for x in range(12, CARD_WIDTH - 10, 10):
            canvas.shape(lozenge, (x, y), 8, _BACK_LINES)
    return canvas.finish()
