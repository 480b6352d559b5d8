"""A run's network as a torch module."""

import os
from typing import Any

from scorpion_env._core import InputError

from .._agents.load import load_agent
from .._agents.modules import module_of
from .._agents.trained import TrainedAgent
from .._networks.custom import NetworkFactory


def load_network(
    run: str | os.PathLike[str],
    *,
    network: NetworkFactory | None = None,
    weights: str | None = None,
    env: str | None = None,
) -> Any:
    """Return the torch module that `load_agent` would play, in evaluation mode on the processor.

    It maps a batch of float32 observations, of the kind that its attribute `observation` names, to
    logits `(n, actions)` and values `(n,)`.

    Args:
        run: A run folder, a seed of a shipped baseline such as "quickstart/seed-0", or "network".
        network: For a run with a network of your own, the function that makes it.
        weights: Of a run folder, the "best" in validation, which is the default, or the "final".
        env: The ID for which to take shipped weights.
    """
    options: dict[str, Any] = {} if weights is None else {"weights": weights}
    agent = load_agent(run, env=env, network=network, **options)
    if not isinstance(agent, TrainedAgent):
        raise InputError(f"{run} does not play by a policy network")
    module: Any = module_of(agent.weights, network)
    module.observation, module.reveal_hidden = agent.observation, agent.reveal_hidden
    module.gives_q_values = agent.weights.algorithm == "dqn"
    return module
