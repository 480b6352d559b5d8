"""Adapters that give a user's function, object, module or model the interface of `Agent`."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from scorpion_env import Rules
from scorpion_env._core import InputError, flag, one_of

from .agent import AGENT_OBSERVATIONS, TEXT, Agent, Masks
from .model import ModelAgent
from .trained import module_agent


def adapt(source: Any, rules: Rules | None) -> Agent:
    """Wrap an object with `act`, an SB3 model, a torch module or a function as an `Agent`."""
    if isinstance(source, Agent):
        one_of("an agent's observation", source.observation, AGENT_OBSERVATIONS)
        return source
    if inspect.isclass(source):
        raise InputError(f"{source.__name__} is a class; pass an instance of it")
    if callable(getattr(source, "act", None)):
        return (_Remembering if takes_games(source.act) else _Batched)(source, rules)
    if hasattr(source, "predict") and hasattr(source, "policy"):
        return ModelAgent(source, rules)
    torch = sys.modules.get("torch")
    if torch and isinstance(source, torch.nn.Module):
        try:
            return module_agent(source, rules)
        except Exception:  # It may be a function of observation and mask, which NumPy feeds.
            if not _takes_a_mask(source.forward):
                raise
    if callable(source):
        return _Function(source, rules)
    raise InputError(
        "an agent is a name, a run folder, a function of observation and mask, an object with "
        f"act(observations, masks), a torch module or a Stable-Baselines3 model, "
        f"not {type(source).__name__}"
    )


def takes_games(act: Callable[..., Any]) -> bool:
    """Return whether `act` has the parameter `games`, which tells the rows' games apart."""
    try:
        return "games" in inspect.signature(act).parameters
    except ValueError:  # Compiled functions may have no signature.
        return False


def checked_answers(returned: Any, rows: int, observation: str) -> list[Any]:
    """Check that `act` returned an action for each row. A reader of text may also give words."""
    listed = isinstance(returned, list | tuple | np.ndarray) and getattr(returned, "ndim", 1) == 1
    if observation == TEXT and listed and len(returned) == rows:
        return [_answer(answer, observation) for answer in returned]
    wanted = "one move" if observation == TEXT else "one whole number"
    return _whole(returned, (rows,), f"{wanted} for each of the {rows} games")


class Borrowed(Agent):
    """Wraps a user's object, with its `observation`, `reveal_hidden` and `reseed` if it has them.

    Its input comes from our own loop, so it is passed on unchecked.
    """

    def __init__(self, source: Any, rules: Rules | None) -> None:
        super().__init__(rules)
        self.source = source
        kind = getattr(source, "observation", "cards")
        self.observation = one_of("an agent's observation", kind, AGENT_OBSERVATIONS)
        self.reveal_hidden = flag("reveal_hidden", getattr(source, "reveal_hidden", False))

    def reseed(self, seed: int) -> None:
        if hasattr(self.source, "reseed"):
            self.source.reseed(seed)


class _Batched(Borrowed):
    def act(self, observations: Any, masks: Any) -> Any:
        return self.source.act(observations, masks)


class _Remembering(Borrowed):
    def act(self, observations: Any, masks: Any, games: Any = None) -> Any:
        return self.source.act(observations, masks, games=games)


class _Function(Borrowed):
    def __init__(self, source: Callable[[Any, Masks], Any], rules: Rules | None) -> None:
        super().__init__(source, rules)
        if not _takes_a_mask(source):
            raise InputError("an agent's function takes two arguments: observation, mask")

    def act(self, observations: Any, masks: Any) -> Any:
        rows = zip(observations, masks, strict=True)  # `map` would swallow a StopIteration.
        return [_answer(self.source(*row), self.observation) for row in rows]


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
        return _whole(returned, (), "a whole number")
    if returned is None or isinstance(returned, str):  # An API gives None for an empty reply.
        return str(returned or "")
    return _whole(returned, (), "words or an action")


def _whole(returned: object, shape: tuple[int, ...], wanted: str) -> Any:
    if not isinstance(returned, tuple):  # Such as the (action, state) of a model's `predict`.
        actions = np.asarray(returned)
        if actions.shape == shape and actions.dtype.kind in "iu":
            return actions.tolist()
    raise InputError(f"an agent must return {wanted}, not {returned!r:.80}")
