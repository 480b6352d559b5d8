"""An Inspect task: a language model plays Scorpion, and the solver names the move that lost.

Run it with `inspect eval examples/inspect_task.py --model PROVIDER/MODEL -T deals=20`.
"""

import gymnasium as gym
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    accuracy,
    ci_wilson,
    metric,
    scorer,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver

from scorpion_agents import evaluate, review_game
from scorpion_env.wrappers import TextGame


@task
def scorpion(
    env_id: str = "Scorpion-v0",
    deals: int = 100,
    split: str = "test",
    on_illegal: str = "ignore",
    max_replies: int = 100,
    seed: int = 0,
    legal_moves: str = "listed",
    max_refusals: int | None = None,
) -> Task:
    """Play the winnable deals that `evaluate` plays for the same `deals`, `split` and `seed`."""
    if on_illegal not in ("ignore", "terminate"):
        raise ValueError(f"on_illegal must be 'ignore' or 'terminate', not {on_illegal!r}")
    settings = {
        "env": {"id": env_id, "on_illegal": on_illegal, "max_episode_steps": max_replies},
        "text": {"legal_moves": legal_moves, "max_refusals": max_refusals},
    }
    game = start(settings, 1)[0].unwrapped.game
    variant = {"rules": game.rules, "face_down": game.face_down}
    quietly = {"solver": False, "workers": 1, "progress": False}
    numbers = evaluate("random", deals=deals, split=split, seed=seed, **variant, **quietly).deals
    samples = [
        # The log viewer would round a fresh deal's number, so that one is text.
        Sample(
            start(settings, deal)[1], id=str(deal) if split == "fresh" else deal, metadata=settings
        )
        for deal in numbers
    ]
    return Task(dataset=samples, solver=play(), scorer=win(), score_on_error=True)


def start(settings: dict, deal: int | str) -> tuple[TextGame, str]:
    env = TextGame(gym.make(**settings["env"]), **settings.get("text", {}))
    return env, env.reset(options={"deal": int(deal)})[0]


@solver
def play() -> Solver:
    """One conversation for each game. The model is never told the deal's number."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        (env, _), ended = start(state.metadata, state.sample_id), False
        while not ended:
            try:
                state = await generate(state)
            except Exception as error:
                state.store.set("reason", f"{type(error).__name__}: {error}"[:300])
                raise
            if state.output.stop_reason == "model_length":
                state.store.set("reason", "the model's context is full")
                break
            if state.output.error:
                state.store.set("reason", f"the API gave an error: {state.output.error}")
                break
            text, _, terminated, truncated, info = env.step(state.output.completion)
            ended = terminated or truncated
            # Stored at once, since one of Inspect's limits may stop the game at any time.
            state.store.set("ended", ended)
            state.store.set("actions", list(env.unwrapped.game.actions))
            state.store.set("refused", state.store.get("refused", 0) + info["illegal_action"])
            state.messages.append(ChatMessageUser(content=text))
        return state

    return solve


@metric(scores="unreduced")  # Every epoch counts.
def cut_short() -> Metric:
    """The share of games that an error, a limit or a full context stopped. They count as lost."""

    def compute(scores: list[SampleScore]) -> float:
        return sum(bool(each.score.metadata["cut_short"]) for each in scores) / len(scores)

    return compute


@scorer(metrics=[accuracy(), ci_wilson(), cut_short()])
def win() -> Scorer:
    """A win is correct. The explanation of a loss names the fatal move, and those that win."""

    async def score(state: TaskState, target: Target) -> Score:
        game = start(state.metadata, state.sample_id)[0].unwrapped.game.copy()
        for action in state.store.get("actions", []):
            game.play(action)
        review = review_game(game)
        reason = state.store.get("reason", "one of Inspect's limits was reached")
        fatal, stopped = review.fatal_move, None if state.store.get("ended") else reason
        return Score(
            value=CORRECT if game.won else INCORRECT,
            answer=fatal and review.position(fatal.number - 1).describe(fatal.action),
            explanation=f"The game was cut short: {stopped}.\n{review}" if stopped else str(review),
            metadata={
                "moves": game.moves,
                "refused": state.store.get("refused", 0),
                "cut_short": stopped,
                "cause": review.cause,
                "fatal_move": fatal and fatal.number,
            },
        )

    return score
