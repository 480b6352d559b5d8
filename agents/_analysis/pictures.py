"""A game as pictures: a GIF, and a step-through for notebooks."""

import base64
import html
import io
import os
from collections.abc import Iterable
from typing import NamedTuple

from PIL import Image

from scorpion_env import Game
from scorpion_env._core import picture, write_atomically

_COLOURS = 64
_STEP_MS, _PAUSE_MS = 800, 4000
_PNG = "data:image/png;base64,"

# It needs no widget library and no running kernel, so it also works in a stored notebook.
_STEP_THROUGH = """<div class="scorpion-review" style="max-width: 560px">
<pre style="white-space: pre-wrap">{summary}</pre>
<div style="display: flex; gap: 8px; margin: 6px 0">
<button onclick="const s = this.nextElementSibling; s.stepDown(); s.oninput()">Back</button>
<input type="range" min="0" max="{last}" value="{start}" aria-label="Moves played" style="flex: 1"
 oninput="this.closest('.scorpion-review').querySelector('img').src =
 '{png}' + this.dataset.frames.split(' ')[this.value]" data-frames="{frames}">
<button onclick="const s = this.previousElementSibling; s.stepUp(); s.oninput()">Next</button>
</div>
<img src="{png}{shown}" alt="The table" style="width: 100%">
</div>"""


class Frame(NamedTuple):
    """A position, its caption, and the action to mark in it."""

    game: Game
    caption: str
    mark: int | None = None


def save_gif(frames: Iterable[Frame], path: str | os.PathLike[str]) -> None:
    """Write an animation that rests on marked frames and on the last."""
    frames = list(frames)
    first, *rest = map(_picture, frames)
    durations = [_STEP_MS if frame.mark is None else _PAUSE_MS for frame in frames[:-1]]
    duration = [*durations, _PAUSE_MS] if rest else _PAUSE_MS
    gif = io.BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
    write_atomically(path, gif.getvalue())


def step_through(frames: Iterable[Frame], summary: str) -> str:
    """Return HTML with a slider over the frames, which starts on the marked one."""
    frames = list(frames)
    start = next((index for index, frame in enumerate(frames) if frame.mark is not None), 0)
    pictures = [_encoded(_picture(frame)) for frame in frames]
    return _STEP_THROUGH.format(
        summary=html.escape(summary),
        last=len(frames) - 1,
        start=start,
        png=_PNG,
        frames=" ".join(pictures),
        shown=pictures[start],
    )


def _picture(frame: Frame) -> Image.Image:
    table = picture(frame.game, mark=frame.mark, caption=frame.caption)
    return Image.fromarray(table).quantize(_COLOURS, Image.Quantize.FASTOCTREE)


def _encoded(image: Image.Image) -> str:
    data = io.BytesIO()
    image.save(data, "PNG")
    return base64.b64encode(data.getvalue()).decode()
