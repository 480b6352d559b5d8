"""Playing an agent's games and reviewing each."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from scorpion_env import Rules

from .._agents.move_values import DRAWS
from .._evaluation.deals import Deals, DealsLike
from .._evaluation.games import BATCH, play_games
from .._evaluation.lineup import player_and_deals
from .._evaluation.players import AgentLike, Player
from .._jobs import Job, Result
from .judge import Judge
from .report import Analysis
from .review import MAX_NODES, review


def analyse(
    agent: AgentLike,
    deals: DealsLike = 200,
    *,
    split: str | None = None,
    rules: Rules | None = None,
    face_down: Sequence[int] | None = None,
    seed: int = 0,
    draws: int = DRAWS,
    max_nodes: int = MAX_NODES,
    network: Callable[..., Any] | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Analysis:
    """Play games with an agent, and find its regret, and where and why it lost.

    The games are those that `evaluate` plays with the same settings.

    Args:
        agent: Any one agent that `evaluate` takes.
        deals: The games, as for `evaluate`.
        split: As for `evaluate`. Analysis guides tuning, so by default it is "validation".
        rules: As for `evaluate`.
        face_down: As for `evaluate`.
        seed: Fixes the agent's play and the samples.
        draws: The winnable layouts of the hidden cards on which moves are valued.
        max_nodes: The solver's budget for a position of a game; a layout gets a hundredth.
        network: As for `evaluate`.
        workers: How many processes work; by default one for each core. With 1, this one does.
        progress: Show a progress bar on standard error.
    """
    player, games = player_and_deals(
        agent, deals, split, rules, face_down, seed, "validation", network
    )
    work = functools.partial(_review_shard, player, Judge(draws, max_nodes, seed, 1))
    with Job(workers, progress=progress) as job:
        shards = job.run(work, games, BATCH, label=player.name, unit="games")
    reviews = tuple(game for shard in shards for game in shard["reviews"])
    return Analysis(f"{player.name} on {games.title}", reviews)


def _review_shard(player: Player, judge: Judge, deals: Deals) -> Result:
    reviews = []
    for row, played in enumerate(play_games(player, deals)):
        game = deals.game(row)
        for action in played.actions:
            game.play(action)
        reviews.append(review(game, played.deal, judge, player.sees_hidden))
    return {"reviews": reviews}
