"""`analyse` plays an agent's games and reviews each, and `review_game` reviews a played one."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from scorpion_env import Game, Rules
from scorpion_env._core import InputError

from .._agents.adapters import AgentLike
from .._agents.agent import Agent
from .._agents.move_values import DRAWS
from .._evaluation.deals import Deals, DealsLike
from .._evaluation.games import BATCH, play_games
from .._evaluation.lineup import agent_and_deals
from .._jobs import Job, Result
from .judge import Judge
from .report import Analysis
from .review import GameReview

_MAX_NODES = 1_000_000


def review_game(
    game: Game, *, draws: int = DRAWS, max_nodes: int = _MAX_NODES, seed: int = 0
) -> GameReview:
    """Find each move's regret, the move that lost the game, and whether that was an error.

    Args:
        game: A game with its moves to undo, such as `env.unwrapped.game`. It is not changed. A row
            of a batch has none, so if it is lost the cause is "undecided".
        draws: The winnable layouts of the hidden cards on which moves are valued. More can tell
            apart moves that differ less.
        max_nodes: The solver's budget for a position of the game; a layout gets a hundredth.
        seed: Fixes the samples.
    """
    if not isinstance(game, Game):
        raise InputError(f"game must be a scorpion_env.Game, not {type(game).__name__}")
    return Judge(draws, max_nodes, seed).review(game.copy())


def analyse(
    agent: AgentLike,
    deals: DealsLike = 200,
    *,
    split: str | None = None,
    env: str | None = None,
    rules: Rules | None = None,
    face_down: Sequence[int] | None = None,
    seed: int | None = None,
    draws: int = DRAWS,
    max_nodes: int = _MAX_NODES,
    network: Callable[..., Any] | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Analysis:
    """Play games with one agent, and find its regret, and where and why it lost.

    `draws` and `max_nodes` are as for `review_game`. The other arguments are those of `evaluate`,
    which plays the same games; but analysis guides tuning, so `split` is "validation" by default.
    """
    name, agent, games = agent_and_deals(
        agent, deals, split, rules, face_down, seed, "validation", network, env=env
    )
    work = functools.partial(_review_shard, name, agent, Judge(draws, max_nodes, games.seed, 1))
    with Job(workers, progress=progress) as job:
        shards = job.run(work, games, BATCH, label=name, unit="games")
    reviews = tuple(game for shard in shards for game in shard["reviews"])
    return Analysis(f"{name} on {games.title}", reviews)


def _review_shard(name: str, agent: Agent, judge: Judge, deals: Deals) -> Result:
    played, reviews = play_games(agent, deals, name=name), []
    for row, deal in enumerate(deals.numbers or [None] * len(deals)):
        game = deals.game(row)
        for action in played.line(row):
            game.play(action)
        reviews.append(judge.review(game, deal, agent.reveal_hidden))
    return {"reviews": reviews}
