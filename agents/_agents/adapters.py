"""`as_agent`, the one place that turns whatever a user passes into an `Agent`."""

import inspect
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scorpion_env import Rules
from scorpion_env._core import InputError, flag, one_of

from .agent import AGENT_OBSERVATIONS, TEXT, Agent
from .load import load_agent
from .model import ModelAgent
from .solver import SOLVER, SolverAgent

AgentLike = Any
"""A name, a run folder, an agent, a function of observation and mask, a module or an SB3 model."""


def as_agent(
    source: AgentLike,
    rules: Rules | None = None,
    seed: int = 0,
    *,
    face_down: Sequence[int] | None = None,
    network: Any = None,
) -> Agent:
    """Return the agent that plays for `source`. Without `rules`, its own hold.

    The other arguments are those of `load_agent`, for a name or a run folder.
    """
    if isinstance(source, str) and source == SOLVER:
        return SolverAgent(rules)
    if isinstance(source, str | os.PathLike):
        return load_agent(source, seed, rules, face_down=face_down, network=network)
    agent = source if isinstance(source, Agent) else _wrap(source, rules)
    one_of("an agent's observation", agent.observation, AGENT_OBSERVATIONS)
    if agent.observation == TEXT and agent.reveal_hidden:
        raise InputError(f"{name_of(source)} reads text, which never shows the hidden cards")
    if rules not in (None, agent.rules):
        raise InputError(f"{name_of(source)} was made for {agent.rules}, not for {rules}")
    return agent


def name_of(source: AgentLike) -> str:
    """Return the name that results and messages show."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return getattr(source, "__name__", type(source).__name__).strip("<>")


def has_memory(agent: Agent) -> bool:
    """Return whether its `act` has the parameter `games`, which tells the rows' games apart."""
    try:
        return "games" in inspect.signature(agent.act).parameters
    except ValueError:  # Compiled functions may have no signature.
        return False


def checked_answers(returned: Any, rows: int, observation: str) -> Any:
    """Check that `act` returned an action for each row. A reader of text may also give words."""
    listed = isinstance(returned, list | tuple | np.ndarray) and getattr(returned, "ndim", 1) == 1
    if observation == TEXT and listed and len(returned) == rows:
        return [_answer(answer, observation) for answer in returned]
    wanted = "one move" if observation == TEXT else "one whole number"
    return _whole(returned, (rows,), f"{wanted} for each of the {rows} games")


def _wrap(source: Any, rules: Rules | None) -> Agent:
    if inspect.isclass(source):
        raise InputError(f"{source.__name__} is a class; pass an instance of it")
    if callable(getattr(source, "act", None)):
        return _Wrapped(source, rules)
    if hasattr(source, "predict") and hasattr(source, "policy"):
        return ModelAgent(source, rules)
    torch = sys.modules.get("torch")
    if torch and isinstance(source, torch.nn.Module):
        from .modules import module_agent

        try:
            return module_agent(source, rules)
        except Exception:  # It may be a function of observation and mask, which NumPy feeds.
            if not _takes_a_mask(source.forward):
                raise
    if not callable(source):
        raise InputError(
            "an agent is a name, a run folder, a function of observation and mask, an object with "
            f"act(observations, masks), a torch module or a Stable-Baselines3 model, "
            f"not {type(source).__name__}"
        )
    if not _takes_a_mask(source):
        raise InputError("an agent's function takes two arguments: observation, mask")
    return _Wrapped(source, rules)


class _Wrapped(Agent):
    """A user's function or object, with whichever of an agent's attributes and methods it has.

    Its input comes from our own loop, so it is passed on unchecked.
    """

    def __init__(self, source: Any, rules: Rules | None) -> None:
        super().__init__(rules)
        self._source, self.observation = source, getattr(source, "observation", "cards")
        self.reveal_hidden = flag("reveal_hidden", getattr(source, "reveal_hidden", False))
        for name in "act", "reseed":
            if callable(method := getattr(source, name, None)):
                setattr(self, name, method)

    def act(self, observations: Any, masks: Any) -> Any:
        rows = zip(observations, masks, strict=True)  # `map` would swallow a StopIteration.
        return [_answer(self._source(*row), self.observation) for row in rows]


def _takes_a_mask(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind("observation", "mask")
    except TypeError:
        return False
    except ValueError:  # Compiled functions may have no signature to check.
        pass
    return True


def _answer(returned: object, observation: str) -> int | str:
    if observation != TEXT:
        return int(_whole(returned, (), "a whole number"))
    if returned is None or isinstance(returned, str):  # An API gives None for an empty reply.
        return str(returned or "")
    return int(_whole(returned, (), "words or an action"))


def _whole(returned: object, shape: tuple[int, ...], wanted: str) -> np.ndarray:
    if not isinstance(returned, tuple):  # Such as the (action, state) of a model's `predict`.
        actions = np.asarray(returned)
        if actions.shape == shape and actions.dtype.kind in "iu":
            return actions
    raise InputError(f"an agent must return {wanted}, not {returned!r:.80}")
