"""`make_puzzles`: positions along random winning lines, none of which is in two splits."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game, Positions
from scorpion_env._core import COLUMNS, DEAL, PARENT, SPLITS, gap_move, one_of, whole_number

from .._agents.move_values import move_values
from .._evaluation.deals import ALL_SPLITS
from .._support.progress import progress_bar
from .lists import share_kept
from .rows import KINDS, Puzzle, Row, as_row

_BLOCK = 1_000  # deals
_MOST_SHUFFLED = 1_000_000
_MOST_BARREN_BLOCKS = 100
_MOST_SHARED_RUNS = 8

LEVELS = {"move": 3, "line": 5}

_LOOK_AHEAD = (1, 3)  # the most moves to a turned card, at each level of "move" but the last
_LINE_LENGTHS = (2, 8, 16, 28)  # the most moves to the win, at each level of "line" but the last
_SOUND_REGRET, _CLEAR_REGRET = 0.05, 0.3
_SCREENING_DRAWS = 32
_PLAYOUTS, _MOST_RANDOM_WINS = 32, 8
_NO_ACTION = -1

Indices = NDArray[np.intp]
Masks = NDArray[np.bool_]


def make_puzzles(
    count: int,
    kind: str = "move",
    split: str = "train",
    seed: int = 0,
    *,
    difficulty: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> list[Row]:
    """Return puzzles for a language model, as dictionaries of plain values for `score_reply`.

    The rows do not depend on `threads`, and a larger `count` only adds to them.

    Args:
        count: How many to make.
        kind: "move" asks for the best move in a position as a player sees it. "line" shows every
            card, and asks for a whole winning line.
        split: Whose deals they come from: "train", "validation", "test" or "fresh".
        seed: Fixes the rows.
        difficulty: From 1 to 3 for "move", and from 1 to 5 for "line". By default, a mix,
            in which only the train split has lines of level 1, as random play solves those.
        threads: How many threads to use; by default one for each core.
        progress: Show a progress bar on standard error if the work is long.
    """
    count, seed = whole_number("count", count, 0), whole_number("seed", seed, 0)
    kind, split = one_of("kind", kind, KINDS), one_of("split", split, ALL_SPLITS)
    levels = list(range(1, LEVELS[kind] + 1))
    if difficulty is not None:
        levels = [whole_number(f'the difficulty of "{kind}" puzzles', difficulty, 1, len(levels))]
    elif kind == "line" and split != "train":
        levels.remove(1)
    rng = np.random.default_rng([seed, KINDS.index(kind), ALL_SPLITS.index(split)])
    rows = []
    with progress_bar("puzzles", count, "puzzles", progress) as bar:
        for puzzle in islice(_new_puzzles(kind, split, levels, rng, threads), count):
            rows.append(as_row(puzzle, kind, split))
            bar.update()
    return rows


def _new_puzzles(
    kind: str, split: str, levels: Sequence[int], rng: np.random.Generator, threads: int | None
) -> Iterator[Puzzle]:
    """Yield puzzles without end. One comes again only when the split seems to have no others."""
    find = move_puzzles if kind == "move" else line_puzzles
    seen: set[tuple[object, ...]] = set()
    last_fruitful = 0
    for block, deals in enumerate(_deal_blocks(split, rng)):
        if block > last_fruitful + _MOST_BARREN_BLOCKS:
            seen.clear()
        for puzzle in find(walk(deals, rng, threads), levels, rng, threads):
            position = tuple(sorted(puzzle.game.columns))
            if position not in seen and _may_be_in(split, puzzle.game):
                seen.add(position)
                last_fruitful = block
                yield puzzle


def _deal_blocks(split: str, rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    """Yield deal numbers without end. A small split is gone through whole, again and again."""
    numbers = SPLITS.get(split) or range(SPLITS["train"].stop, 2**63 - 1)  # or the fresh ones
    while True:
        if len(numbers) > _MOST_SHUFFLED:
            yield rng.integers(numbers.start, numbers.stop, _BLOCK)
        else:
            yield from (numbers.start + rng.permutation(len(numbers))).reshape(-1, _BLOCK)


def _may_be_in(split: str, game: Game) -> bool:
    """Near their ends, many deals lead to one position. A hash gives it to one split only."""
    joined = sum(
        below - card == PARENT for cards in game.columns for below, card in pairwise(cards)
    )
    if sum(map(len, game.columns)) - joined > _MOST_SHARED_RUNS:
        return True
    digest = hashlib.sha256(repr(sorted(game.columns)).encode()).digest()
    return ALL_SPLITS[digest[0] % len(ALL_SPLITS)] == split


class Walk(NamedTuple):
    """The `n` positions along one winning line of each deal, line after line."""

    positions: Positions
    deals: NDArray[np.int64]  # (n,)
    winning: Masks  # (n, actions): the moves after which the real cards can still be won
    played: Indices  # (n,)
    moves_left: Indices  # (n,)


def walk(deals: NDArray[np.int64], rng: np.random.Generator, threads: int | None) -> Walk:
    """Play each winnable deal to its win, by a random winning move at every step."""
    positions = Positions.from_deals(deals)
    playing, rows = positions.solve(threads=threads) == 1, np.arange(len(deals))
    steps = []
    while playing.any():
        positions, rows = positions[playing], rows[playing]
        winning = positions.solve_actions(threads=threads) == 1
        actions = _random_actions(winning, rng)
        steps.append((positions.copy(), rows, winning, actions))
        positions.play(actions)
        playing = ~positions.won
    visited, *columns = zip(*steps, strict=True)
    rows, winning, played = map(np.concatenate, columns)
    order = rows.argsort(kind="stable")
    moves_left = np.searchsorted(rows[order], rows[order], "right") - np.arange(len(order))
    positions = Positions.concatenate(visited)[order]
    return Walk(positions, deals[rows[order]], winning[order], played[order], moves_left)


def move_puzzles(
    walk: Walk, levels: Sequence[int], rng: np.random.Generator, threads: int | None
) -> list[Puzzle]:
    """Return positions with few sound moves, which their lists of moves do not give away."""
    found = [puzzle for puzzle in candidates(walk, rng) if puzzle.difficulty in levels]
    kept = [puzzle for puzzle in found if rng.random() < share_kept(puzzle)]
    # A position that is chosen for a wide gap between estimates has a narrower true gap. So it is
    # chosen on one sample of layouts, and must show the gap again on the sample that scores it.
    return confirmed(confirmed(kept, threads, draws=_SCREENING_DRAWS, seed=1), threads)


def candidates(walk: Walk, rng: np.random.Generator) -> list[Puzzle]:
    """Return positions where a third of the moves at most win with the real cards.

    The stock has been dealt, so the order of the columns means nothing, and it is shuffled. A deal
    gives one position at most for each level.
    """
    legal, found = walk.positions.masks(), dict[tuple[int, int], Puzzle]()
    few = (3 * walk.winning.sum(axis=1) <= legal.sum(axis=1)) & ~legal[:, DEAL]
    for row in rng.permutation(np.flatnonzero(few)):
        order, sound = rng.permutation(COLUMNS).tolist(), []
        _, *lines = walk.positions.game(row).to_text().splitlines()
        game = Game.from_text("\n".join(f"{order[n] + 1}{lines[n][1:]}" for n in range(COLUMNS)))
        for action in np.flatnonzero(walk.winning[row]).tolist():
            gap = gap_move(action)[1]
            sound.append(action if action < DEAL else action - gap + order[gap])
        level = 1 + sum(not _turn_a_card(game, sound, moves) for moves in _LOOK_AHEAD)
        deal = int(walk.deals[row])
        found.setdefault((deal, level), Puzzle(deal, level, game, [], sorted(sound), []))
    return list(found.values())


def confirmed(puzzles: list[Puzzle], threads: int | None, **sample: int) -> list[Puzzle]:
    """Return, with their values, the puzzles whose moves are sound and the others far worse."""
    kept = []
    if puzzles:
        positions = Positions.from_games(puzzle.game for puzzle in puzzles)
        all_values = move_values(positions, **sample, threads=threads, progress=False)
        for puzzle, row in zip(puzzles, all_values, strict=True):
            legal = puzzle.game.legal_actions()
            regrets, sound = row[legal].max() - row[legal], np.isin(legal, puzzle.sound)
            if np.where(sound, regrets <= _SOUND_REGRET, regrets >= _CLEAR_REGRET).all():
                best = legal[regrets.argmin()]
                kept.append(puzzle._replace(values=row[legal].tolist(), answer=[best]))
    return kept


def _turn_a_card(game: Game, actions: Sequence[int], moves: int) -> bool:
    """Return whether one of `actions` starts a line of at most `moves` that turns a card up."""
    for action in actions:
        after = game.copy()
        after.play(action)
        if after.face_down != game.face_down:
            return True
        if moves > 1 and _turn_a_card(after, after.legal_actions(), moves - 1):
            return True
    return False


def line_puzzles(
    walk: Walk, levels: Sequence[int], rng: np.random.Generator, threads: int | None
) -> list[Puzzle]:
    """Return positions from which thoughtless play loses; at level 1, any that are so short."""
    legal, level = walk.positions.masks(), np.searchsorted(_LINE_LENGTHS, walk.moves_left) + 1
    has_trap = 2 * walk.winning.sum(axis=1) <= legal.sum(axis=1)
    # The short traps are rare, so the other levels give way to them in a mix.
    most = 2 if len(levels) > 1 else len(legal)
    chosen: list[int] = []
    for each in levels:
        rows = rng.permutation(np.flatnonzero((level == each) & (has_trap | (each == 1))))
        rows = rows[~np.isin(walk.deals[rows], walk.deals[np.array(chosen, np.intp)])][: 4 * most]
        if each > 1:
            rows = rows[_defeat_habits(walk.positions[rows], rng)]
        chosen += _one_for_each_deal(walk, rows)[:most].tolist()
    return [
        Puzzle(
            int(walk.deals[row]),
            int(level[row]),
            walk.positions.game(row),
            walk.winning[row, legal[row]].astype(float).tolist(),
            np.flatnonzero(walk.winning[row]).tolist(),
            walk.played[row : row + walk.moves_left[row]].tolist(),
        )
        for row in rng.permutation(chosen)
    ]


def _defeat_habits(positions: Positions, rng: np.random.Generator) -> Masks:
    """Return whether the lowest and the highest action always lose, and random play mostly does.

    The random play deals the stock last, which wins more often than dealing at any time.
    """
    games = positions.repeat(2 + _PLAYOUTS)
    player = np.arange(len(games)) % (2 + _PLAYOUTS)
    while (masks := games.masks()).any():
        lowest, highest = masks.argmax(axis=1), masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
        masks[:, DEAL] &= masks.sum(axis=1) == 1
        actions = np.select(
            [player == 0, player == 1], [lowest, highest], _random_actions(masks, rng)
        )
        games.play(np.where(masks.any(axis=1), actions, _NO_ACTION))
    won = games.won.reshape(len(positions), 2 + _PLAYOUTS)
    return ~won[:, :2].any(axis=1) & (won.sum(axis=1) <= _MOST_RANDOM_WINS)


def _random_actions(masks: Masks, rng: np.random.Generator) -> Indices:
    return (masks * rng.integers(1, 2**16, masks.shape, np.uint16)).argmax(axis=1)


def _one_for_each_deal(walk: Walk, rows: Indices) -> Indices:
    """Return the first of `rows` from each deal, in their order."""
    return rows[np.sort(np.unique(walk.deals[rows], return_index=True)[1])]
