"""Users' own agents, behind the interface of ours."""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._game.observation import SHAPES
from scorpion_env._game.rules import action_count
from scorpion_env._support.checks import InputError, flag, one_of

from .agent import Agent, Masks, Observations


def adapt(source: Any, rules: Rules | None) -> Agent:
    """An agent that plays as `source` does: an object with `act`, a model, or a function."""
    if isinstance(source, Agent):
        return source
    if inspect.isclass(source):
        raise InputError(f"{source.__name__} is a class; pass an instance of it")
    if callable(getattr(source, "act", None)):
        return _Batched(source, rules)
    if hasattr(source, "predict") and hasattr(source, "policy"):
        return _Model(source, rules)
    if callable(source):
        return _Function(source, rules)
    raise InputError(
        "an agent is a name, a run folder, a function of observation and mask, an object with "
        f"act(observations, masks) or a Stable-Baselines3 model, not {type(source).__name__}"
    )


class _Borrowed(Agent):
    """Takes `observation`, `reveal_hidden` and `reseed` from the user's object, if it has them."""

    def __init__(self, source: Any, rules: Rules | None) -> None:
        super().__init__(rules)
        self.source = source
        kind = getattr(source, "observation", "cards")
        self.observation = one_of("an agent's observation", kind, tuple(SHAPES))
        self.reveal_hidden = flag("reveal_hidden", getattr(source, "reveal_hidden", False))

    def reseed(self, seed: int) -> None:
        if hasattr(self.source, "reseed"):
            self.source.reseed(seed)


class _Batched(_Borrowed):
    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        return _actions(self.source.act(observations, masks), (len(masks),))


class _Function(_Borrowed):
    def __init__(self, source: Callable[..., Any], rules: Rules | None) -> None:
        super().__init__(source, rules)
        try:
            inspect.signature(source).bind("observation", "mask")
        except TypeError:
            raise InputError("an agent's function takes two arguments: observation, mask") from None
        except ValueError:  # Compiled functions may have no signature to check.
            pass

    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        choices = map(self.source, observations, masks)
        return np.array([_actions(choice, ()) for choice in choices])


class _Model(Agent):
    """Plays the legal action that a model rates highest, even if it was trained without masks."""

    def __init__(self, model: Any, rules: Rules | None) -> None:
        super().__init__(rules)
        self.policy = model.policy  # Not the model, whose environment and logger cannot be copied.
        space = self.policy.observation_space
        self._wants_mask = isinstance(space, gym.spaces.Dict)
        if self._wants_mask and set(space) != {"observation", "action_mask"}:
            raise InputError(f"the model reads {sorted(space)}, not observation and action_mask")
        shape = (space["observation"] if self._wants_mask else space).shape
        kinds = [kind for kind in SHAPES if SHAPES[kind] == shape]
        if not kinds:
            raise InputError(f"the model reads shape {shape}, which is no observation of Scorpion")
        self.observation = kinds[0]
        if self.policy.action_space != gym.spaces.Discrete(action_count(self.rules)):
            raise InputError(
                f"the model's actions are {self.policy.action_space}, but these rules have "
                f"{action_count(self.rules)}; pass the rules that it was trained under"
            )
        if hasattr(self.policy, "lstm_actor"):
            raise InputError("a recurrent model cannot play: any row of any call may be any game")
        if hasattr(model, "get_vec_normalize_env"):
            normalizer = model.get_vec_normalize_env()
            if normalizer is not None and normalizer.norm_obs:
                raise InputError(
                    "the model was trained on normalised observations; pass a function that "
                    "normalises the observation and then asks the model"
                )

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        import torch

        with_mask = {"observation": observations, "action_mask": masks.astype(np.int8)}
        tensors, _ = self.policy.obs_to_tensor(with_mask if self._wants_mask else observations)
        self.policy.set_training_mode(False)
        with torch.no_grad():
            if hasattr(self.policy, "q_net"):
                scores = self.policy.q_net(tensors)
            elif hasattr(self.policy, "quantile_net"):
                scores = self.policy.quantile_net(tensors).mean(dim=1)
            else:
                scores = self.policy.get_distribution(tensors).distribution.logits
        return scores.cpu().numpy()


def _actions(returned: object, shape: tuple[int, ...]) -> NDArray[np.integer]:
    if not isinstance(returned, tuple):  # Such as the (action, state) of a model's `predict`.
        actions = np.asarray(returned)
        if actions.shape == shape and actions.dtype.kind in "iu":
            return actions
    wanted = f"one whole number for each of the {shape[0]} games" if shape else "a whole number"
    raise InputError(f"an agent must return {wanted}, not {returned!r:.80}")
