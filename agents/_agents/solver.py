"""The solver as an agent."""

import numpy as np

from scorpion_env import Positions, solve_many
from scorpion_env._core import STEP_LIMIT

from .agent import Actions, Bits, Masks, Observations, StatelessAgent

SOLVER = "solver"


class SolverAgent(StatelessAgent):
    """Sees the hidden cards, and plays a winning line. With none, it plays the first legal move."""

    observation = "compact"
    reveal_hidden = True

    def reseed(self, seed: int) -> None:
        """Forget the lines in hand."""
        super().reseed(seed)
        self._planned: dict[int, int] = {}  # the action for each position on its lines

    def choose_with(self, observations: Observations, masks: Masks, bits: Bits) -> Actions:
        positions = Positions.from_observations(observations, self.rules)
        keys = positions.keys().tolist()
        if new := {key: row for row, key in enumerate(keys) if key not in self._planned}:
            self._plan(positions[list(new.values())])
        return np.array([self._planned[key] for key in keys])

    def _plan(self, positions: Positions) -> None:
        """Solve these positions, which are used up, and remember every move to the end."""
        lines = np.full((len(positions), STEP_LIMIT), -1)
        games = map(positions.game, range(len(positions)))
        for line, solution in zip(lines, solve_many(games, threads=1), strict=True):
            line[: len(solution.actions)] = solution.actions
        keys, played = np.zeros(lines.shape, np.uint64), np.zeros(lines.shape, np.bool_)
        for move, actions in enumerate(lines.T):
            keys[:, move], played[:, move] = positions.keys(), ~positions.over
            if not played[:, move].any():
                break
            unplanned = played[:, move] & (actions < 0)
            actions[unplanned] = positions[unplanned].masks().argmax(axis=1)
            positions.play(actions)
        # Line after line, so that where two meet, the later one is followed to its end.
        self._planned.update(zip(keys[played].tolist(), lines[played].tolist(), strict=True))
