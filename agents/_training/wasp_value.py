"""Learn the value that `search` plays Wasp by, from games against train deals: TD(lambda).

`python -m scorpion_agents._training.wasp_value` writes the shipped file anew.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions, Rules
from scorpion_env._core import (
    BIAS,
    COLUMNS,
    DEAL,
    END,
    MOST_FEATURES,
    MOST_MOVES,
    OUTPUT,
    ROWS,
    SPLITS,
    STATE,
    WIDTH,
    WON,
    Lines,
    States,
    Weights,
    add_row,
    best_lines,
    describe,
    gaps,
    kernel,
    list_actions,
    play,
    play_with_luck,
    probability,
    scratch,
    states_of,
    verdicts_of_states,
    wide,
)
from scorpion_env._core import WASP_FEATURES as FEATURES

from .._agents.search import VALUE_FILE as FILE
from .._agents.search import VALUE_FORMAT as FORMAT
from .._storage.array_files import write_arrays

Bags = NDArray[np.int16]
"""The features of a position in each row, up to `END`."""
Chances = NDArray[np.float64]

_ROUNDS = 1_500
_GAMES = 480, 80, 40  # in a round: of Wasp, dealing only when stuck, and with other cards face down
_ROUNDS_KEPT, _REUSE, _BATCH = 12, 4, 512
_FIRST_RATE, _LAST_RATE, _DECAY = 4e-3, 1e-4, 0.02
_LAMBDA = 0.7
_STRAY = 0.03  # the chance of a random move after a line
_DECIDED = 4  # log odds beyond which a game teaches little, and may be left
_BAG = 144


@kernel
def _describe_after(states: States, lines: Lines, moves: NDArray[np.int64], bags: Bags) -> None:
    copies, bag = scratch(1, STATE), scratch(MOST_FEATURES, np.int16)
    for row in range(len(states)):
        copies[0], dealing = states[row], False
        for action in lines[row, : moves[row]]:
            dealing = action == DEAL
            if not dealing:
                play(copies[0], wide(action))
        size = min(describe(copies[0], states[row].hidden, dealing, bag), _BAG - 1)
        for index in range(size):
            bags[row, index] = bag[index]
        bags[row, size] = END


def bags_after(states: States, lines: Lines, moves: NDArray[np.int64]) -> Bags:
    """The features of each state after so many `moves` of its line."""
    bags = np.empty((len(states), _BAG), np.int16)
    _describe_after(states, lines, moves, bags)
    return bags


@kernel
def _move_at_random(states: States, rows: NDArray[np.int64], picks: Chances) -> None:
    actions = scratch(MOST_MOVES, np.int16)
    for row in rows:
        size = list_actions(states[row], gaps(states[row]), actions)
        if size:
            play(states[row], wide(actions[wide(picks[row] * size)]))


def _new_games(rng: np.random.Generator) -> States:
    layout = tuple(rng.integers(rng.integers(2, 8), size=rng.integers(3, COLUMNS + 1)).tolist())
    kinds = (False, None), (True, None), (False, layout)
    games = []
    for count, (when_stuck, face_down) in zip(_GAMES, kinds, strict=True):
        deals = SPLITS["train"][0] + rng.integers(2**31, size=count)
        games.append(states_of(Positions.from_deals(deals, Rules(True, when_stuck), face_down)))
    return np.concatenate(games)


def _self_play(weights: Weights, rng: np.random.Generator) -> tuple[Bags, Chances]:
    """Each line played gives two examples: a position on it, and its end."""
    states, steps = _new_games(rng), []
    generator = rng.integers(2**63, size=1, dtype=np.uint64)
    while len(states):
        lines, logs = best_lines(weights, states)
        lengths, values, known = (
            (lines != END).sum(axis=1),
            probability(logs),
            states["hidden"] == 0,
        )
        values[known] = verdicts_of_states(states[known], 1_000, threads=1) == WON
        going = (lengths > 0) & ((abs(logs) < _DECIDED) | (rng.random(len(states)) < 0.6))
        on_line = bags_after(states, lines, (rng.random(len(states)) ** 2 * lengths).astype(int))
        states, lines = states[going], lines[going]
        at_end = bags_after(states, lines, lengths[going])
        expected, met = play_with_luck(weights, states, lines, generator)
        strayed = rng.random(len(states)) < _STRAY
        _move_at_random(states, strayed.nonzero()[0], rng.random(len(states)))
        steps.append((values, going, expected, met, _LAMBDA * ~strayed, at_end, on_line))
    bags, targets, returns = [], [], np.zeros(0)
    for values, going, expected, met, trace, at_end, on_line in reversed(steps):
        values[going] = expected + trace * (returns - met)
        bags += [at_end, on_line]
        targets += [values[going], returns := values]
    return np.concatenate(bags), np.concatenate(targets)


@kernel
def _gather(weights: Weights, bags: Bags, sums: Weights) -> None:
    for row in range(len(bags)):
        for feature in bags[row]:
            if feature == END:
                break
            add_row(sums[row], weights[feature], 1)


@kernel
def _scatter(total: Weights, bags: Bags, slopes: Weights) -> None:
    for row in range(len(bags)):
        for feature in bags[row]:
            if feature == END:
                break
            add_row(total[feature], slopes[row], 1)


def gradient(weights: Weights, bags: Bags, targets: Chances) -> Weights:
    """The gradient of the mean cross-entropy."""
    first, total = np.zeros((len(bags), WIDTH), np.float32), np.zeros_like(weights)
    _gather(weights, bags, first)
    first = np.maximum(first, 0)
    second = np.maximum(first @ weights[FEATURES:BIAS] + weights[BIAS], 0)
    errors = ((probability(second @ weights[OUTPUT]) - targets) / len(bags)).astype(np.float32)
    slopes = errors[:, None] * weights[OUTPUT] * (second > 0)
    total[OUTPUT], total[BIAS] = errors @ second, slopes.sum(axis=0)
    total[FEATURES:BIAS] = first.T @ slopes
    _scatter(total, bags, slopes @ weights[FEATURES:BIAS].T * (first > 0))
    return total


def learn(rounds: int = _ROUNDS, seed: int = 0) -> Iterator[Weights]:
    """Yield the weights after each round of games and of AdamW."""
    rng = np.random.default_rng(seed)
    weights = rng.normal(0, 0.02, (ROWS, WIDTH)).astype(np.float32)
    weights[FEATURES:] *= 7
    mean, square, steps = np.zeros_like(weights), np.zeros_like(weights), 0
    kept: deque[tuple[Bags, Chances]] = deque(maxlen=_ROUNDS_KEPT)
    for number, rate in enumerate(np.linspace(_FIRST_RATE**0.5, _LAST_RATE**0.5, rounds).tolist()):
        kept.append(_self_play(weights, rng))
        recent = list(kept)[-(1 + number // 8) :]  # The first rounds are soon out of date.
        bags, targets = map(np.concatenate, zip(*recent, strict=True))
        for rows in rng.integers(len(bags), size=(_REUSE * len(kept[-1][1]) // _BATCH, _BATCH)):
            slope, steps = gradient(weights, bags[rows], targets[rows]), steps + 1
            mean += 0.1 * (slope - mean)
            square += max(0.002, 1 / steps) * (slope * slope - square)
            weights -= rate**2 * (mean / (np.sqrt(square) + 1e-5) + _DECAY * weights)
            # Left to fade, the mean of an unused feature turns subnormal, and that is slow.
            mean += 1e-20
        yield weights


if __name__ == "__main__":
    *_, learned = learn()
    write_arrays(FILE, *FORMAT, {"weights": learned.astype(np.float16)}, {})
