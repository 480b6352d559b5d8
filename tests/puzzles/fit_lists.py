"""Print the weights of `agents/_puzzles/lists.py`, fitted to unfiltered puzzles of training deals.

Run it again whenever the choice of puzzles or the features change. It takes about two minutes.
"""

import numpy as np

from scorpion_agents._puzzles.lists import features
from scorpion_agents._puzzles.make import candidates, confirmed, walk

BLOCKS, PENALTY = 400, 0.2


def fit(puzzles):
    """Fit the softmax by Newton's method, with a penalty on the squares of the weights."""
    lists = [features(puzzle.game) for puzzle in puzzles]
    weights = np.zeros(lists[0][0].size)
    for _ in range(12):
        slope, curvature = -PENALTY * weights, PENALTY * np.eye(len(weights))
        for puzzle, moves in zip(puzzles, lists, strict=True):
            rows = moves.reshape(len(moves), -1)
            odds = np.exp(rows @ weights)
            centred = rows - odds @ rows / odds.sum()
            slope += centred[np.isin(puzzle.game.legal_actions(), puzzle.sound)].mean(axis=0)
            curvature += centred.T * odds / odds.sum() @ centred
        weights += np.linalg.solve(curvature, slope)
    return weights.reshape(2, -1)


def find_puzzles():
    rng, puzzles = np.random.default_rng(0), []
    for _ in range(BLOCKS):
        found = candidates(walk(rng.integers(10**6, 10**12, 1_000), rng, None), rng)
        puzzles += confirmed(found, None, draws=32)
    return puzzles


if __name__ == "__main__":
    found = find_puzzles()
    print([fit([p for p in found if p.difficulty == n]).round(1).tolist() for n in (1, 2, 3)])
