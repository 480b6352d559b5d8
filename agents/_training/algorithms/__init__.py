"""The algorithms. Each is imported when it is chosen, as they need different libraries."""

from ..._networks.modules import Network
from ..config import Config
from .learner import Learner, new_network

__all__ = ["Learner", "new_learner", "new_network"]


def new_learner(config: Config, network: Network, steps: int) -> Learner:
    """The config's algorithm, ready to go on from `steps`."""
    if config.algorithm == "ppo":
        from .ppo import PpoLearner

        return PpoLearner(config, network, steps)
    if config.algorithm == "dqn":
        from .dqn import DqnLearner

        return DqnLearner(config, network, steps)
    from .coached import CoachedLearner

    return CoachedLearner(config, network, steps)
