"""An Inspect task: a language model plays Scorpion, and the solver names the move that lost.

Run it with `inspect eval examples/inspect_task.py --model PROVIDER/MODEL -T deals=20`.
"""

import gymnasium as gym
import numpy as np
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, ci_wilson, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from scorpion_agents import review_game
from scorpion_env import Positions, winnable_deals
from scorpion_env.wrappers import TextGame

SPLITS = {"test": range(1, 100_001), "validation": range(100_001, 120_001)}


@task
def scorpion(
    env_id: str = "Scorpion-v0",
    deals: int = 100,
    split: str = "test",
    on_illegal: str = "ignore",
    max_replies: int = 100,
) -> Task:
    """Play the first winnable deals of a split, which are those that `evaluate` plays."""
    if on_illegal not in ("ignore", "terminate"):
        raise ValueError(f"on_illegal must be 'ignore' or 'terminate', not {on_illegal!r}")
    keywords = {"id": env_id, "on_illegal": on_illegal, "max_episode_steps": max_replies}
    env = TextGame(gym.make(**keywords))
    samples = [
        Sample(env.reset(options={"deal": deal})[0], id=deal, metadata={"env": keywords})
        for deal in first_winnable(env, split, deals)
    ]
    return Task(dataset=samples, solver=play(), scorer=win())


def first_winnable(env: gym.Env, split: str, count: int) -> list[int]:
    if split not in SPLITS:
        raise ValueError(f"split must be 'test' or 'validation', not {split!r}")
    env.reset(options={"deal": 1})
    game = env.unwrapped.game
    if "face_down" in env.spec.kwargs:  # The shipped tables are of the standard layout.
        verdicts = Positions.from_deals(SPLITS[split], game.rules, game.face_down).solve()
        numbers = np.array(SPLITS[split])[verdicts == 1]
    else:
        numbers = winnable_deals(split, game.rules)
    if not 1 <= count <= len(numbers):
        raise ValueError(f"deals must be from 1 to {len(numbers):,}, not {count}")
    return numbers[:count].tolist()


def start(state: TaskState) -> TextGame:
    env = TextGame(gym.make(**state.metadata["env"]))
    env.reset(options={"deal": state.sample_id})
    return env


@solver
def play() -> Solver:
    """One conversation for each game. The model is never told the deal's number."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env, ended = start(state), False
        while not ended:
            state = await generate(state)
            text, _, terminated, truncated, info = env.step(state.output.completion)
            ended = terminated or truncated
            # Stored at once, since one of Inspect's limits may stop the game at any time.
            state.store.set("actions", list(env.unwrapped.game.actions))
            state.store.set("refused", state.store.get("refused", 0) + info["illegal_action"])
            state.messages.append(ChatMessageUser(content=text))
        return state

    return solve


@scorer(metrics=[accuracy(), ci_wilson()])
def win() -> Scorer:
    """A win is correct. The explanation of a loss names the fatal move, and those that win."""

    async def score(state: TaskState, target: Target) -> Score:
        game = start(state).unwrapped.game.copy()
        for action in state.store.get("actions", []):
            game.play(action)
        review = review_game(game)
        fatal = review.fatal_move
        return Score(
            value=CORRECT if game.won else INCORRECT,
            answer=fatal and review.position(fatal.number - 1).describe(fatal.action),
            explanation=str(review),
            metadata={
                "moves": game.moves,
                "refused": state.store.get("refused", 0),
                "cause": review.cause,
                "fatal_move": fatal and fatal.number,
            },
        )

    return score
