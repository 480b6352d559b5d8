"""Playing an agent's games and reviewing each."""

import functools
from collections.abc import Iterable

from scorpion_env import Game, Rules
from scorpion_env._game.deals import check_deal
from scorpion_env._game.rules import check_rules
from scorpion_env._support.checks import InputError

from .._evaluation.games import BATCH, AgentLike, Player, as_player, first_winnable
from .._jobs import Result, checked_workers, in_processes, run_shards
from .._support.progress import progress_bar
from .._support.text_table import counted, rules_in_words
from .judge import Judge
from .report import Analysis
from .review import DRAWS, MAX_NODES, GameReview, review


def analyse(
    agent: AgentLike,
    deals: int | Iterable[int] = 200,
    *,
    split: str = "validation",
    rules: Rules | None = None,
    seed: int = 0,
    draws: int = DRAWS,
    max_nodes: int = MAX_NODES,
    workers: int | None = None,
    progress: bool = True,
) -> Analysis:
    """Play games with an agent, and find where and why each lost one was lost.

    The games are those that `evaluate` plays with the same settings.

    Args:
        agent: Any one agent that `evaluate` takes.
        deals: How many of the split's first winnable deals to play, or a list of deal numbers.
        split: The split to play. Analysis guides tuning, so by default it leaves "test" alone.
        rules: The rules to play by; by default the standard ones.
        seed: Fixes the agent's play and the layouts drawn.
        draws: The layouts of the hidden cards on which moves are compared.
        max_nodes: The solver's budget for a position of a game; a layout gets a hundredth.
        workers: How many processes work; by default one for each core. With 1, this one does.
        progress: Show a progress bar on standard error.
    """
    rules, workers = check_rules(rules), checked_workers(workers)
    numbers, about = _choose_deals(deals, split, rules)
    player = as_player(agent, rules, seed)
    work = functools.partial(_review_shard, player, numbers, Judge(draws, max_nodes, seed, 1))
    shards: dict[int, list[GameReview]] = {}
    with progress_bar(player.name, len(numbers), "games", progress) as bar:

        def collect(index: int, result: Result) -> None:
            shards[index] = result["reviews"]
            bar.update(len(result["reviews"]))

        run_shards(work, -(-len(numbers) // BATCH), collect, in_processes(workers))
    games = tuple(game for index in sorted(shards) for game in shards[index])
    return Analysis(f"{player.name} on {about} ({rules_in_words(rules)})", games)


def _choose_deals(deals: int | Iterable[int], split: str, rules: Rules) -> tuple[list[int], str]:
    if isinstance(deals, str) or not isinstance(deals, Iterable):
        numbers = first_winnable(deals, split, rules)
        return numbers, f"the first {counted(len(numbers), f'winnable {split} deal')}"
    numbers = [check_deal(number) for number in deals]
    if not numbers:
        raise InputError("deals must hold at least one deal number")
    return numbers, counted(len(numbers), "chosen deal")


def _review_shard(player: Player, deals: list[int], judge: Judge, index: int) -> Result:
    reviews = []
    for played in player.play(deals[index * BATCH :][:BATCH]):
        game = Game.from_deal(played.deal, player.rules)
        for action in played.actions:
            game.play(action)
        reviews.append(review(game, played.deal, judge, player.sees_hidden))
    return {"reviews": reviews}
