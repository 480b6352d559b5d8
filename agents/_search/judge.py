"""What a line is worth to a player who will go on not seeing the hidden cards."""

import numpy as np

from scorpion_env._views import observe_state

from .._network import NetworkAgent
from .race import Entry


def judge(network: NetworkAgent, entry: Entry, most_outcomes: int) -> float:
    """The kept draws of a line, each weighed by the network's chance to win from what it shows."""
    outcomes = list(entry.outcomes(most_outcomes))
    seen = np.stack([observe_state(draws[0], "cards", False) for draws in outcomes])
    chances = network.predict(seen)[1]
    return len(entry.kept) * float(np.average(chances, weights=[len(d) for d in outcomes]))
