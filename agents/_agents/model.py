"""A Stable-Baselines3 model, behind the interface of our agents."""

import copy
import inspect
import itertools
import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions, Rules
from scorpion_env._core import OBSERVATIONS, InputError

from .agent import Agent, Masks, Observations
from .trained import overflow_as_nan

_PASS_THE_SCALING = (
    "pass a function that scales the observation and then asks the model, such as lambda "
    "observation, mask: model.predict(normalizer.normalize_obs(observation), action_masks=mask, "
    "deterministic=True)[0]"
)


class ModelAgent(Agent):
    """Plays the legal action that a model rates highest, even if it was trained without masks."""

    def __init__(self, model: Any, rules: Rules | None) -> None:
        super().__init__(rules)
        self.policy = model.policy  # Not the model, whose environment and logger cannot be copied.
        space = self.policy.observation_space
        self._wants_mask = isinstance(space, gym.spaces.Dict)
        if self._wants_mask and set(space) != {"observation", "action_mask"}:
            raise InputError(f"the model reads {sorted(space)}, not observation and action_mask")
        self._recognise(self._table(space).shape)
        actions = OBSERVATIONS[self.observation].actions(self.rules, self.reveal_hidden)
        if self.policy.action_space != gym.spaces.Discrete(actions):
            raise InputError(
                f"the model's actions are {self.policy.action_space}, but these rules have "
                f"{actions}; pass the rules that it was trained under"
            )
        masked = self._wants_mask or "action_masks" in inspect.signature(model.predict).parameters
        self._picks_empty_slots = OBSERVATIONS[self.observation].has_slots and not masked
        if hasattr(self.policy, "lstm_actor"):
            raise InputError("a recurrent model cannot play: any row of any call may be any game")
        self._check_training(model)
        self.policy.set_training_mode(False)

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        import torch

        with_mask = {"observation": observations, "action_mask": masks.astype(np.int8)}
        tensors, _ = self.policy.obs_to_tensor(with_mask if self._wants_mask else observations)
        with torch.no_grad():
            if hasattr(self.policy, "q_net"):
                scores = self.policy.q_net(tensors)
            elif hasattr(self.policy, "quantile_net"):
                scores = self.policy.quantile_net(tensors).mean(dim=1)
            else:
                scores = self.policy.get_distribution(tensors).distribution.logits
        values = overflow_as_nan(scores.cpu().numpy())
        if self._picks_empty_slots:  # In its training they played the first slot's move.
            values[:, 0] = np.maximum(values[:, 0], np.where(masks, -np.inf, values).max(axis=1))
        return values

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the policy on the processor, without its optimiser and its last distribution."""
        policy = copy.copy(self.policy)
        policy.optimizer = None
        if hasattr(policy, "action_dist"):
            policy.action_dist = copy.copy(policy.action_dist)
            policy.action_dist.distribution = None
        if policy.device.type != "cpu":
            policy = copy.deepcopy(policy).cpu()
        return vars(self) | {"policy": policy}

    def _recognise(self, shape: tuple[int, ...]) -> None:
        """Set `observation` and `reveal_hidden` to those that give this shape."""
        for name, reveal_hidden in itertools.product(OBSERVATIONS, (False, True)):
            if OBSERVATIONS[name].high(self.rules, reveal_hidden).shape == shape:
                self.observation, self.reveal_hidden = name, reveal_hidden
                return
        raise InputError(
            f"the model reads shape {shape}, which is no observation of Scorpion under these "
            "rules; pass the rules that it was trained under"
        )

    def _table(self, observed: Any) -> Any:
        return observed["observation"] if self._wants_mask else observed

    def _check_training(self, model: Any) -> None:
        """Refuse a model that learned from other observations than those it would get here.

        A model keeps the last that it saw, also when saved, and that shows any wrapper's change.
        """
        normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
        last, space = getattr(model, "_last_obs", None), self._table(self.policy.observation_space)
        kind = OBSERVATIONS[self.observation]
        if normalizer is not None and normalizer.norm_obs:
            scaled = True
        elif last is not None and kind.to_compact:
            scaled = not self._are_ours(self._table(last))
        else:
            ours = kind.space(self.rules, self.reveal_hidden)
            scaled = not (np.allclose(space.low, ours.low) and np.allclose(space.high, ours.high))
            scaled |= last is not None and not all(map(ours.contains, self._table(last)))
        if scaled:
            raise InputError(
                f"the model was trained on normalised or scaled observations; {_PASS_THE_SCALING}"
            )
        if last is normalizer is None and getattr(model, "_last_original_obs", None) is not None:
            warnings.warn(
                "the model was trained under VecNormalize, and gets raw observations here; if that "
                f"normalised them, {_PASS_THE_SCALING}",
                stacklevel=2,
            )

    def _are_ours(self, observations: Observations) -> bool:
        try:
            positions = Positions.from_observations(observations, self.rules)
        except InputError:
            return False
        if not np.array_equal(positions.observe(self.observation), observations):
            warnings.warn(
                "the model was trained with reveal_hidden, and does not see the hidden cards here; "
                "to show them, pass a function with the attribute reveal_hidden = True",
                stacklevel=2,
            )
        return True
