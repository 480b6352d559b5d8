"""The table as a player sees it. Pillow takes a while to import, so that waits until it is used."""

import io

import numpy as np
from numpy.typing import NDArray

from .._game.game import Game

Frame = str | NDArray[np.uint8]


def render_game(game: Game, mode: str) -> Frame:
    """Return the table as text for the mode `"ansi"`, and else as a picture."""
    from .table import ansi_table

    return ansi_table(game) if mode == "ansi" else picture(game)


def picture(game: Game, mark: int | None = None, caption: str | None = None) -> NDArray[np.uint8]:
    """Return the table as an RGB array. `draw_table` describes the arguments."""
    from .table import draw_table

    return draw_table(game, mark=mark, caption=caption)


def as_png(game: Game) -> bytes:
    """Return the table as a PNG file, for a notebook to show."""
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(picture(game)).save(file, "PNG")
    return file.getvalue()
