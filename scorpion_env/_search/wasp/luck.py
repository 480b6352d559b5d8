"""Average over what a line could show, in stratified determinizations."""

import numpy as np
from numpy.typing import NDArray

from ..._game.determinization import redraw_hidden, swap_hidden
from ..._game.moves import STATE, State, States
from ..._support.intrinsics import count, lowest, scratch
from ..._support.jit import kernel
from ..lines import END, Lines, play_line
from ..sampling import Generator
from .explore import best_lines, play_lines
from .value import Weights, log_odds, probability


@kernel
def _rotate(state: State, generator: Generator, turn: int) -> None:
    """Shuffle the hidden cards at turn 0. In the turns after, each comes once to every place."""
    if not turn:
        redraw_hidden(state, generator)
        return
    cards = state.hidden
    while cards & cards - 1:
        card, cards = lowest(cards), cards & cards - 1
        swap_hidden(state, card, lowest(cards))


@kernel
def _fill(state: State, generator: Generator, samples: States) -> None:
    for row in range(len(samples)):
        samples[row] = samples[row - 1] if row else state
        _rotate(samples[row], generator, row % count(state.hidden))


def rotations(states: States, rounds: int, generator: Generator) -> States:
    """Sample `states[0]` so that in each round every hidden card lies once in every place."""
    samples = np.empty(rounds * int(states["hidden"][0]).bit_count(), STATE)
    _fill(states[0], generator, samples)
    return samples


@kernel
def _play_with_luck(
    weights: Weights, states: States, lines: Lines, generator: Generator, logs: Weights
) -> None:
    copies, size = scratch(2, STATE), len(states)
    for row in range(len(states)):
        state, sample, after = states[row], copies[0], copies[1]
        copies[0] = state
        for turn in range(count(state.hidden)):
            _rotate(sample, generator, turn)
            copies[1] = sample
            play_line(after, lines[row])
            logs[size] = log_odds(weights, after, after.hidden, False)
            size += 1
        play_line(state, lines[row])
        logs[row] = log_odds(weights, state, state.hidden, False)


def play_with_luck(
    weights: Weights, states: States, lines: Lines, generator: Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Play a line in each state. Return the value to be expected after it, and the value met.

    The difference is luck. It averages to zero, so it serves as a control variate for a result.
    Each state must have a hidden card.
    """
    counts = np.bitwise_count(states["hidden"]).astype(np.int64)
    logs = np.empty(len(states) + counts.sum(), np.float32)
    _play_with_luck(weights, states, lines, generator, logs)
    met, drawn = np.split(probability(logs), [len(states)])
    return np.add.reduceat(drawn, counts.cumsum() - counts) / counts, met


def look_beyond(
    weights: Weights, samples: States, lines: Lines, depth: int, generator: Generator
) -> NDArray[np.float64]:
    """Return each line's value in each sample after 1 to `depth` more lines, less their luck.

    The result has the shape `(lines, samples, depth)`. The play does not see the hidden cards.
    """
    states = samples.take(np.arange(len(lines) * len(samples)), mode="wrap")
    play_lines(states, np.repeat(lines, len(samples), axis=0))
    values, luck = np.empty((len(states), depth)), np.zeros(len(states))
    rows = np.arange(len(states))
    for step in range(depth):
        following, logs = best_lines(weights, states)
        values[rows, step:] = (probability(logs) - luck[rows])[:, None]
        going = following[:, 0] != END
        if step + 1 < depth:
            states, rows = states.compress(going), rows[going]
            expected, met = play_with_luck(weights, states, following[going], generator)
            luck[rows] += met - expected
    return values.reshape(len(lines), len(samples), depth)
