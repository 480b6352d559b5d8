"""Threads that share a game, an environment or positions take turns, and never hang."""

import subprocess
import sys

# In a process of its own, as a hang in compiled code can be ended in no other way.
RACES = """
import contextlib, random, sys
from concurrent.futures import ThreadPoolExecutor
import gymnasium as gym
import numpy as np
from scorpion_env import Game, Positions, Rules, observe

def race(work, times):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda thread: [work(thread) for _ in range(times)], range(4)))

def is_whole(game):
    return Game.from_text(game.to_text(), game.rules).legal_actions() == game.legal_actions()

def replays(game, deal):
    again = Game.from_deal(deal, game.rules)
    for action in game.actions:
        again.play(action)
    return again.to_text() == game.to_text()

def play_game(thread):
    with contextlib.suppress(ValueError):
        action = random.choice(game.legal_actions() or [0])
        game.undo() if random.random() < 0.3 else game.play(action)
    observe(game)

def step_env(thread):
    env.step(random.choice(env.action_masks().nonzero()[0]))

def step_batch(thread):
    masks = envs.action_masks()
    envs.step((masks * np.random.random(masks.shape)).argmax(axis=1))
    if random.random() < 0.05:
        envs.reset()

def play_own_rows(thread):
    masks, actions = positions.masks()[thread::4], np.full(len(positions), -1)
    actions[thread::4] = np.where(masks.any(axis=1), masks.argmax(axis=1), -1)
    positions.play(actions)

sys.setswitchinterval(1e-6)
game = Game.from_deal(37, Rules(True))
race(play_game, 500)
assert replays(game, 37)

env = gym.make("Wasp-v0").unwrapped
for deal in range(1, 6):
    env.reset(options={"deal": deal})
    race(step_env, 100)
    assert replays(env.game, deal)

envs = gym.make_vec("Scorpion-v0", 512)
envs.reset(seed=0)
race(step_batch, 40)
assert all(is_whole(envs.game(row)) for row in range(0, 512, 8))

positions, alone = (Positions.from_deals(range(1, 1025)) for _ in range(2))
race(play_own_rows, 15)
for _ in range(15):
    alone.play(np.where(alone.over, -1, alone.masks().argmax(axis=1)))
assert (positions.keys() == alone.keys()).all()
"""


def test_every_move_is_made_whole_and_none_is_lost():
    run = subprocess.run([sys.executable, "-c", RACES], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
