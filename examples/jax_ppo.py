"""Masked PPO in JAX: the whole run is one jitted scan, which steps the native batch by a callback.

The games live outside JAX, as EnvPool's do, so the rules exist only once. That has two costs: the
run cannot be put under `vmap`, and on an accelerator each step copies its arrays to and from it.
"""

from functools import partial
from typing import NamedTuple

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.experimental import io_callback

from scorpion_agents import evaluate

SEED, GAMES, ROLLOUT, UPDATES, MINIBATCHES, WIDTH = 0, 512, 16, 80, 16, 32
LEARNING_RATE, GAE_LAMBDA, CLIP, VALUE_WEIGHT, ENTROPY_WEIGHT = 0.01, 0.9, 0.2, 2.0, 0.005
TABLE, SLOT = 5, 11  # `moves` has this many features of the table, and then of each slot.
Weights = dict[str, tuple[Array, Array]]


class View(NamedTuple):
    """What the games show."""

    observations: Array
    masks: Array


def new_weights(key: Array) -> Weights:
    shapes = {"slot": (TABLE + SLOT, WIDTH), "both": (2 * WIDTH, WIDTH), "logit": (WIDTH, 1)}
    shapes |= {"table": (TABLE + WIDTH, WIDTH), "value": (WIDTH, 1)}
    draw, keys = jax.nn.initializers.lecun_normal(), jax.random.split(key, len(shapes))
    return {
        name: (draw(key, shape), jnp.zeros(shape[1]))
        for (name, shape), key in zip(shapes.items(), keys, strict=True)
    }


@jax.jit
def network(weights: Weights, view: View) -> tuple[Array, Array]:
    """Return the slots' log probabilities and the values. All slots share the same weights."""

    def layer(name: str, *inputs: Array) -> Array:
        matrix, bias = weights[name]
        return jnp.concatenate(inputs, axis=-1) @ matrix + bias

    table = view.observations[:, :TABLE]
    slots = view.observations[:, TABLE:].reshape(*view.masks.shape, SLOT)
    for_each_slot = partial(jnp.repeat, repeats=slots.shape[1], axis=1)
    hidden = jax.nn.relu(layer("slot", slots, for_each_slot(table[:, None])))
    pooled = hidden.mean(axis=1, where=view.masks[..., None])
    logits = layer("logit", jax.nn.relu(layer("both", hidden, for_each_slot(pooled[:, None]))))
    values = layer("value", jax.nn.relu(layer("table", table, pooled)))
    return jax.nn.log_softmax(jnp.where(view.masks, logits[..., 0], -1e9)), values[:, 0]


def loss(
    weights: Weights, view: View, actions: Array, before: Array, advantages: Array, returns: Array
) -> Array:
    """Return PPO's loss. `before` is each action's log probability when it was played."""
    log_policy, values = network(weights, view)
    ratio = jnp.exp(log_policy[jnp.arange(len(actions)), actions] - before)
    scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = jnp.minimum(ratio * scaled, ratio.clip(1 - CLIP, 1 + CLIP) * scaled)
    entropy = -(jnp.exp(log_policy) * log_policy).sum(axis=1)
    return (VALUE_WEIGHT * (values - returns) ** 2 - gain - ENTROPY_WEIGHT * entropy).mean()


def train(weights: Weights, key: Array) -> Weights:
    # With "SameStep" a finished game is dealt anew at once, so every stored step is a real move.
    envs = gym.make_vec("Scorpion-v0", GAMES, observation="moves", autoreset_mode="SameStep")
    observations, infos = envs.reset(seed=SEED)
    first = View(observations, infos["action_mask"].astype(bool))

    def step_games(actions: Array) -> tuple[View, np.ndarray, np.ndarray]:
        observations, rewards, over, cut, infos = envs.step(np.asarray(actions))
        # A game that the step limit cuts off has not been won, so it counts as lost.
        view = View(observations, infos["action_mask"].astype(bool))
        return view, rewards.astype(np.float32), over | cut

    shapes = first, np.zeros(GAMES, np.float32), np.zeros(GAMES, bool)
    optimiser = optax.adam(optax.linear_schedule(LEARNING_RATE, 0, UPDATES * MINIBATCHES))

    def play(weights: Weights, view: View, key: Array) -> tuple[View, tuple]:
        log_policy, values = network(weights, view)
        actions = jax.random.categorical(key, log_policy)
        # A step changes the games, so JAX must neither drop it, repeat it nor reorder it.
        after, rewards, ended = io_callback(step_games, shapes, actions, ordered=True)
        return after, (
            view,
            actions,
            log_policy[jnp.arange(GAMES), actions],
            values,
            rewards,
            ended,
        )

    def estimate(later: tuple[Array, Array], step: tuple) -> tuple[tuple[Array, Array], Array]:
        (advantages, next_values), (values, rewards, ended) = later, step
        advantages = rewards - values + ~ended * (next_values + GAE_LAMBDA * advantages)
        return (advantages, values), advantages

    def learn(learner: tuple, minibatch: tuple) -> tuple[tuple, None]:
        weights, state = learner
        changes, state = optimiser.update(jax.grad(loss)(weights, *minibatch), state)
        return (optax.apply_updates(weights, changes), state), None

    def update(carried: tuple[tuple, View], key: Array) -> tuple[tuple[tuple, View], Array]:
        (learner, view), keys = carried, jax.random.split(key, 1 + ROLLOUT)
        weights, _ = learner
        view, rollout = jax.lax.scan(partial(play, weights), view, keys[1:])
        *choices, values, rewards, ended = rollout
        last = jnp.zeros(GAMES), network(weights, view)[1]
        _, advantages = jax.lax.scan(estimate, last, (values, rewards, ended), reverse=True)
        rows = jax.random.permutation(keys[0], ROLLOUT * GAMES).reshape(MINIBATCHES, -1)
        steps = *choices, advantages, advantages + values
        minibatches = jax.tree.map(lambda array: array[rows // GAMES, rows % GAMES], steps)
        learner, _ = jax.lax.scan(learn, learner, minibatches)
        return (learner, view), rewards.sum() / ended.sum()

    @jax.jit
    def run(weights: Weights, key: Array) -> tuple[Weights, Array]:
        start = (weights, optimiser.init(weights)), first
        ((weights, _), _), win_rates = jax.lax.scan(update, start, jax.random.split(key, UPDATES))
        return weights, win_rates

    weights, win_rates = run(weights, key)
    print("Won in training, at every fifth update:", *(f"{w:.0%}" for w in win_rates[4::5]))
    return weights


class BestSlot:
    """The network as `evaluate` takes it."""

    observation = "moves"

    def __init__(self, weights: Weights) -> None:
        self.weights = weights

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        # JAX compiles for each shape, so the batch is filled up with copies of its rows.
        rows = np.arange(GAMES) % len(masks)
        log_policy, _ = network(self.weights, View(observations[rows], masks[rows]))
        return np.asarray(log_policy)[: len(masks)].argmax(axis=1)


def main() -> None:
    """Train, and compare with the untrained network and `stock-last` on validation deals."""
    for_weights, for_play = jax.random.split(jax.random.key(SEED))
    untrained = new_weights(for_weights)
    agents = {"trained": BestSlot(train(untrained, for_play)), "untrained": BestSlot(untrained)}
    options = {"split": "validation", "solver": False, "batch": GAMES, "workers": 1}
    print(evaluate(agents, "stock-last", deals=1_000, **options))


if __name__ == "__main__":
    main()
