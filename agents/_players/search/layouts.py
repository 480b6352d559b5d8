"""The ways in which the hidden cards of a position could lie."""

import zlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from scorpion_env._game.cards import CARDS
from scorpion_env._game.moves import States
from scorpion_env._game.views import shuffle_hidden, swap_hidden
from scorpion_env._support.jit import kernel


def every_layout(seen: States) -> States:
    """Each order of the hidden cards once: the outcomes of a shuffle, with every choice taken."""
    cards = [card for card in range(CARDS) if seen["hidden"][0] >> card & 1]
    layouts = seen
    for count, card in enumerate(cards, start=1):
        layouts = np.repeat(layouts, count)
        for index, layout in enumerate(layouts):
            swap_hidden(layout, card, cards[index % count])
    return layouts


def random_layouts(seen: States, count: int, seed: int) -> Iterator[States]:
    """Endless batches of `count` uniform draws."""
    # Each position gets its own stream, or the luck of the draws would be the same in every game.
    generator = np.array([seed ^ zlib.crc32(seen["below"].tobytes())], np.uint64)
    while True:
        layouts = np.repeat(seen, count)
        _shuffle_each(layouts, generator)
        yield layouts


@kernel
def _shuffle_each(states: States, generator: NDArray[np.uint64]) -> None:
    for index in range(len(states)):
        shuffle_hidden(states[index], generator)
