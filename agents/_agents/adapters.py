"""Users' own agents, behind the interface of ours."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from scorpion_env import Rules
from scorpion_env._core import InputError, flag, one_of

from .agent import OBSERVATIONS, TEXT, Agent, Masks
from .model import ModelAgent


def adapt(source: Any, rules: Rules | None) -> Agent:
    """An agent that plays as `source` does: an object with `act`, a model, or a function."""
    if isinstance(source, Agent):
        one_of("an agent's observation", source.observation, OBSERVATIONS)
        return source
    if inspect.isclass(source):
        raise InputError(f"{source.__name__} is a class; pass an instance of it")
    if callable(getattr(source, "act", None)):
        return (_Remembering if takes_games(source.act) else _Batched)(source, rules)
    if hasattr(source, "predict") and hasattr(source, "policy"):
        return ModelAgent(source, rules)
    if callable(source):
        return _Function(source, rules)
    raise InputError(
        "an agent is a name, a run folder, a function of observation and mask, an object with "
        f"act(observations, masks) or a Stable-Baselines3 model, not {type(source).__name__}"
    )


def takes_games(act: Callable[..., Any]) -> bool:
    """Whether `act` asks which game each row is."""
    try:
        return "games" in inspect.signature(act).parameters
    except ValueError:  # Compiled functions may have no signature.
        return False


def checked_answers(returned: Any, rows: int, observation: str) -> list[Any]:
    """What `act` returned, as a whole number for each game; from a reader of text, or as words."""
    listed = isinstance(returned, list | tuple | np.ndarray) and getattr(returned, "ndim", 1) == 1
    if observation == TEXT and listed and len(returned) == rows:
        return [_answer(answer, observation) for answer in returned]
    wanted = "one move" if observation == TEXT else "one whole number"
    return _whole(returned, (rows,), f"{wanted} for each of the {rows} games")


class Borrowed(Agent):
    """Takes `observation`, `reveal_hidden` and `reseed` from the user's object, if it has them.

    What it is given comes from our own loop, and goes on unchecked.
    """

    def __init__(self, source: Any, rules: Rules | None) -> None:
        super().__init__(rules)
        self.source = source
        kind = getattr(source, "observation", "cards")
        self.observation = one_of("an agent's observation", kind, OBSERVATIONS)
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
        try:
            inspect.signature(source).bind("observation", "mask")
        except TypeError:
            raise InputError("an agent's function takes two arguments: observation, mask") from None
        except ValueError:  # Compiled functions may have no signature to check.
            pass

    def act(self, observations: Any, masks: Any) -> Any:
        answers = map(self.source, observations, masks)
        return [_answer(answer, self.observation) for answer in answers]


def _answer(returned: object, observation: str) -> int | str:
    if observation != TEXT:
        return _whole(returned, (), "a whole number")
    return (
        str(returned) if isinstance(returned, str) else _whole(returned, (), "words or an action")
    )


def _whole(returned: object, shape: tuple[int, ...], wanted: str) -> Any:
    if not isinstance(returned, tuple):  # Such as the (action, state) of a model's `predict`.
        actions = np.asarray(returned)
        if actions.shape == shape and actions.dtype.kind in "iu":
            return actions.tolist()
    raise InputError(f"an agent must return {wanted}, not {returned!r:.80}")
