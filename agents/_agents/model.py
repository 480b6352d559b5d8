"""A Stable-Baselines3 model, behind the interface of our agents."""

import copy
import inspect
import itertools
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions, Rules
from scorpion_env._core import OBSERVATIONS, InputError

from .agent import Masks, Observations
from .policy import PolicyAgent

_PASS_THE_SCALING = (
    "pass a function that scales the observation and then asks the model, such as lambda "
    "observation, mask: model.predict(normalizer.normalize_obs(observation), action_masks=mask, "
    "deterministic=True)[0]"
)


class ModelAgent(PolicyAgent):
    """Plays a model's policy over the legal actions, even if it was trained without masks."""

    any_batch = False

    def __init__(self, model: Any, rules: Rules | None) -> None:
        q_values = hasattr(model.policy, "q_net") or hasattr(model.policy, "quantile_net")
        super().__init__(rules, q_values=q_values)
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

    def logits(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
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
        values = scores.cpu().numpy()
        if self._picks_empty_slots:  # In its training they played the first slot's move.
            join = np.logaddexp if self.samples else np.maximum
            values[:, 0] = join(values[:, 0], join.reduce(np.where(masks, -np.inf, values), axis=1))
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
        """Refuse a model that learned from other observations than those it would get here."""
        normalizer, kind = model.get_vec_normalize_env(), OBSERVATIONS[self.observation]
        space = self._table(self.policy.observation_space)
        ours = kind.space(self.rules, self.reveal_hidden)
        if normalizer is not None and normalizer.norm_obs:
            raw = False
        elif (sample := _sample_observations(model)) is not None:
            raw = self._are_ours(self._table(sample))
        else:
            raw = np.allclose(space.low, ours.low) and np.allclose(space.high, ours.high)
        if normalizer is None and _left_its_normalizer(model):
            raise InputError(
                "the model was trained under VecNormalize, and loaded with an environment that has "
                "none; load it with that VecNormalize, or with no environment"
            )
        if not raw:
            raise InputError(
                f"the model was trained on normalised or scaled observations; {_PASS_THE_SCALING}"
            )

    def _are_ours(self, observations: Observations) -> bool:
        """Return whether the environment could show these. Note if they show the hidden cards."""
        kind = OBSERVATIONS[self.observation]
        if kind.has_slots:  # Their first number says whether the stock is left.
            inside = all(map(kind.space(self.rules, self.reveal_hidden).contains, observations))
            return inside and bool(np.isin(observations[:, 0], (0, 1)).all())
        try:
            positions = Positions.from_observations(observations, self.rules)
        except InputError:
            return False
        self.reveal_hidden = not np.array_equal(positions.observe(self.observation), observations)
        return True


def _left_its_normalizer(model: Any) -> bool:
    """Return whether a model that is known to have had `VecNormalize` got a new environment."""
    kept = vars(model)  # An off-policy model keeps its raw observations with or without one.
    was_normalized = kept.get("_last_original_obs") is not None and "replay_buffer" not in kept
    return was_normalized and kept.get("_last_obs") is None


def _sample_observations(model: Any) -> Any:
    """Return observations as the model gets them, through all of its wrappers; or else None.

    A model that is training, or was loaded with no environment, has those that it saw last, under a
    name that is not public. Any other resets its environment before it learns, so we may do it too.
    """
    last, env = getattr(model, "_last_obs", None), model.get_env()
    if last is not None or env is None:
        return last
    observations = env.reset()
    if model.seed is not None:
        env.seed(model.seed)  # Its training then gets the deals that it would have got.
    return observations
