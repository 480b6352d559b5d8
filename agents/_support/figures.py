"""Making and saving Matplotlib figures. They need the extra `plot`, and never open a window."""

import functools
import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorpion_env._core import InputError, write_atomically

from .imports import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FilePath = str | os.PathLike[str]

_FORMATS = (".png", ".svg", ".pdf", ".jpg")
BLUE, GREY, INK, ORANGE = "#2b6cb0", "#b4bcc6", "#1a202c", "#c05621"


def check_plot_path(path: FilePath) -> None:
    """Fail now, not after a long job, if a chart could not be drawn in that format."""
    require("matplotlib", "plot")
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"a plot's name must end in one of {', '.join(_FORMATS)}, not '{path}'")


def new_figure(width: float, height: float, title: str) -> "Figure":
    """Make an empty figure of that size in inches."""
    figure = require("matplotlib.figure", "plot").Figure((width, height), 110, layout="constrained")
    figure.suptitle(title, parse_math=False)
    # A notebook shows a figure made without pyplot only if it can draw itself.
    figure._repr_png_ = functools.partial(_as_bytes, figure, "png")
    return figure


def _as_bytes(figure: Any, kind: str, dpi: int | None = None) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=dpi)
    return picture.getvalue()


def finish(figure: "Figure", path: FilePath | None) -> "Figure":
    """Tidy `figure`, and save it if given a `path`."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    if path is not None:
        check_plot_path(path)
        write_atomically(path, _as_bytes(figure, Path(path).suffix[1:].lower(), dpi=150))
    return figure
