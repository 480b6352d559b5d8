"""Reviewing games: find the move that lost each, and whether it was the best by what was seen."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game, Positions, Rules
from scorpion_env._core import InputError, compare_move, value_moves, whole_number

from .._agents.adapters import AgentLike
from .._agents.agent import Agent
from .._agents.move_values import DRAWS, MOST_DRAWS
from .._evaluation.deals import Deals, DealsLike
from .._evaluation.games import BATCH, play_games
from .._evaluation.lineup import agent_and_deals
from .._jobs import Job, Result
from .._support.statistics import sign_test
from .report import Analysis
from .review import BAD_LUCK, ERROR, UNDECIDED, UNFINISHED, UNWINNABLE, FatalMove, GameReview

_MAX_NODES = 1_000_000
_WON, _LOST, _UNSOLVED = 1, 0, -1  # the verdicts of `Positions.solve`
_SIGNIFICANCE = 0.05
_FEWEST_DRAWS = 20
_PATIENCE = 4_000  # solver positions for each sample that is wanted
_SAMPLE_SHARE = 100  # A judgement solves thousands of samples, each on 1/100 of the budget.

Judgement = tuple[str, float | None, int | None, float | None]
"""The cause of a loss, the value of the fatal move, the best other move, and its value."""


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
    return _Judge(draws, max_nodes, seed).review(game.copy())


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
    work = functools.partial(_review_shard, name, agent, _Judge(draws, max_nodes, games.seed, 1))
    with Job(workers, progress=progress) as job:
        shards = job.run(work, games, BATCH, label=name, unit="games")
    reviews = tuple(game for shard in shards for game in shard["reviews"])
    return Analysis(f"{name} on {games.title}", reviews)


def _review_shard(name: str, agent: Agent, judge: "_Judge", deals: Deals) -> Result:
    played, reviews = play_games(agent, deals, name=name), []
    for row, deal in enumerate(deals.numbers or [None] * len(deals)):
        game = deals.game(row)
        for action in played.line(row):
            game.play(action)
        reviews.append(judge.review(game, deal, agent.reveal_hidden))
    return {"reviews": reviews}


@dataclass(frozen=True)
class _Judge:
    """Judges moves on two sets of `draws` samples, with `max_nodes` for a position of a game."""

    draws: int
    max_nodes: int
    seed: int
    threads: int | None = None

    def __post_init__(self) -> None:
        whole_number("draws", self.draws, _FEWEST_DRAWS, MOST_DRAWS)
        whole_number("max_nodes", self.max_nodes, 1)
        whole_number("seed", self.seed, 0)

    def review(self, game: Game, deal: int | None = None, sees_hidden: bool = False) -> GameReview:
        """Review `game`. A player that `sees_hidden` cards has no bad luck, and no regret."""
        won = GameReview(game, deal, len(game.actions), None)
        path = [Positions.from_games([won.position(0)])]  # after 0, 1, 2, ... moves
        for action in game.actions:
            path.append(path[-1].copy())
            path[-1].play([action])
        review = won if game.won else self._review_loss(game, deal, path, sees_hidden)
        if sees_hidden or game.rules.any_card_fills_gap:
            return review
        winnable = path[: 0 if review.winnable_until is None else review.winnable_until + 1]
        values = []
        for position, action in zip(winnable, game.actions, strict=False):
            row = value_moves(position, self.draws, self.seed, self._budget).values
            values.append((float(np.fmax.reduce(row)), float(row[action])))
        return replace(review, values=tuple(values))

    def _review_loss(
        self, game: Game, deal: int | None, path: list[Positions], sees_hidden: bool
    ) -> GameReview:
        last_winnable, first_lost = self._bisect(path)
        review = functools.partial(GameReview, game, deal, last_winnable, first_lost)
        if last_winnable == len(game.actions):
            return review(UNFINISHED)
        if first_lost == 0 and game.moves == len(game.actions):  # A row of a batch has fewer.
            return review(UNWINNABLE)
        if last_winnable is None or first_lost != last_winnable + 1:
            return review(UNDECIDED)
        before, action = path[last_winnable], game.actions[last_winnable]
        judgement = (ERROR, None, None, None) if sees_hidden else self._judge(before, action)
        verdicts = before.solve_actions(self.max_nodes, threads=self.threads)[0]
        saving, unsure = (tuple(np.flatnonzero(verdicts == v).tolist()) for v in (_WON, _UNSOLVED))
        return review(judgement[0], FatalMove(first_lost, action, saving, unsure, *judgement[1:]))

    @property
    def _budget(self) -> int:
        """The solver's budget for one sample."""
        return -(-self.max_nodes // _SAMPLE_SHARE)

    def _bisect(self, path: list[Positions]) -> tuple[int | None, int | None]:
        """Find the last position that is proved winnable, and the first that is proved lost.

        A lost game stays lost, so each verdict settles one side. An undecided one settles nothing.
        """
        last_winnable = first_lost = None
        unknown = list(range(len(path)))
        while unknown:
            moves = unknown.pop(middle := len(unknown) // 2)
            verdict = path[moves].solve(self.max_nodes, threads=self.threads)[0]
            if verdict == _WON:
                last_winnable, unknown = moves, unknown[middle:]
            elif verdict == _LOST:
                first_lost, unknown = moves, unknown[:middle]
        return last_winnable, first_lost

    def _judge(self, position: Positions, action: int) -> Judgement:
        """Compare `action` with the other moves of one position, using only what is seen.

        On samples, a verdict is given only if it would hold however the undecided ones came out.
        """
        if not position.rules.any_card_fills_gap:
            valuation = value_moves(position, self.draws, self.seed, self._budget)
            if valuation.exact:
                values = valuation.values
                own, values[action] = float(values[action]), np.nan
                rival = int(np.nanargmax(values))
                return ERROR if values[rival] > own else BAD_LUCK, own, rival, float(values[rival])
        patience = 2 * self.draws * _PATIENCE
        found = compare_move(position, action, self.draws, self.seed, patience, self._budget)
        if found is None or not (found.enumerated or found.own.shape[1] >= _FEWEST_DRAWS):
            return UNDECIDED, None, None, None

        def beats(kept: NDArray[np.bool_], other: NDArray[np.bool_]) -> bool:
            better, worse = int((kept & ~other).sum()), int((other & ~kept).sum())
            return better > worse if found.enumerated else sign_test(better, worse) < _SIGNIFICANCE

        (own_sure, own_possible), (rival_sure, rival_possible) = found.own, found.rival
        if beats(rival_sure, own_possible):
            return ERROR, float(own_possible.mean()), found.rival_moves[0], float(rival_sure.mean())
        if beats(rival_possible, own_sure):
            return UNDECIDED, None, None, None
        return BAD_LUCK, float(own_sure.mean()), found.rival_moves[1], float(rival_possible.mean())
