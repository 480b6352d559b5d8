"""Choosing the games of a job from `deals`, `split`, `rules`, `face_down` and `seed`."""

import dataclasses
import functools
import hashlib
import itertools
import os
import reprlib
import secrets
from collections.abc import Iterable, Sequence, Set
from typing import Any, Self

import numpy as np

from scorpion_env import Game, Positions, Rules
from scorpion_env._core import (
    STANDARD_FACE_DOWN,
    InputError,
    check_deal,
    check_face_down,
    check_rules,
    game_of,
    one_of,
    rules_in_words,
    whole_number,
)

from .._jobs import stored_settings
from .._support.text_table import counted
from .winnable import first_winnable, fresh_winnable, winnable_share

DealsLike = int | Iterable[int] | Game | Iterable[Game] | Positions

FRESH = "fresh"
ALL_SPLITS = ("test", "validation", "train", FRESH)

_MOST_DEALS = 10_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class Deals:
    """The games of a job, in order. Make one with `choose_deals`; a slice of it is a shard's.

    Attributes:
        rules: The rules of all games.
        face_down: How the numbers are dealt; None for positions.
        split: The split whose first winnable deals these are; None if the user listed them.
        seed: The seed of the agents' random numbers, which also drew the deals if they are fresh.
        starts: The deal numbers, or the positions.
        offset: The place of the first in the whole job.
        distinct: Whether each game of the whole job has a deal number of its own.
    """

    rules: Rules
    face_down: tuple[int, ...] | None
    split: str | None
    seed: int
    starts: tuple[int, ...] | Positions
    offset: int = 0
    distinct: bool = True

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice) -> Self:
        offset = self.offset + rows.indices(len(self))[0]
        return dataclasses.replace(self, starts=self.starts[rows], offset=offset)

    @property
    def numbers(self) -> tuple[int, ...] | None:
        """The deal numbers, unless the games start from positions."""
        return None if isinstance(self.starts, Positions) else self.starts

    @functools.cached_property
    def winnable_share(self) -> float | None:
        """The share of all deals like these that is proved winnable, unless they were listed."""
        if self.split is None or self.face_down is None:
            return None
        largest = "train" if self.split == FRESH else self.split
        return winnable_share(largest, self.rules, self.face_down)

    @property
    def title(self) -> str:
        """Such as `the first 200 winnable test deals (standard rules)`."""
        return title(len(self), self.split, self.seed, self.rules, self.face_down)

    def positions(self) -> Positions:
        """Return the start of each game."""
        if isinstance(self.starts, Positions):
            return self.starts.copy()
        return Positions.from_deals(self.starts, self.rules, self.face_down)

    def game(self, row: int) -> Game:
        """Return the start of one game."""
        if isinstance(self.starts, Positions):
            return self.starts.game(row)
        return Game.from_deal(self.starts[row], self.rules, self.face_down)

    def name(self, row: int) -> str:
        """Return the name of one game in a message, such as `deal 37`."""
        return f"deal {self.numbers[row]}" if self.numbers else f"position {self.offset + row}"

    def settings(self) -> dict[str, Any]:
        """Return the settings that identify these games in a folder of shards."""
        settings = dataclasses.asdict(self.rules)
        settings |= {"split": self.split, "deals": len(self), "seed": self.seed}
        if self.face_down not in (None, STANDARD_FACE_DOWN):
            settings["face_down"] = self.face_down
        if self.split in (None, FRESH):
            games = self.numbers or [self.game(row).to_text() for row in range(len(self))]
            settings["games"] = hashlib.sha256(" ".join(map(str, games)).encode()).hexdigest()[:16]
        return settings


def title(
    count: int, split: str | None, seed: int, rules: Rules, face_down: tuple[int, ...] | None
) -> str:
    """Describe the games in words."""
    if split is None:
        games = counted(count, "chosen position" if face_down is None else "chosen deal")
    elif split == FRESH:
        games = f"{counted(count, 'fresh winnable deal')} of seed {seed}"
    else:
        games = f"the first {counted(count, f'winnable {split} deal')}"
    return f"{games} ({game_in_words(rules, face_down)})"


def game_in_words(rules: Rules, face_down: Sequence[int] | None) -> str:
    """Such as `standard rules, face down 3,3,3`."""
    words = rules_in_words(rules)
    if face_down not in (None, STANDARD_FACE_DOWN):
        words += f", face down {','.join(map(str, face_down or [0]))}"
    return words


def choose_deals(
    deals: DealsLike,
    split: str | None,
    rules: Rules | None,
    face_down: Sequence[int] | None = None,
    seed: int | None = None,
    default_split: str = "test",
    *,
    env: str | None = None,
) -> Deals:
    """Check a user's arguments, of which None means not given, and find the games."""
    starts, seed = read_deals(deals), choose_seed(seed, split)
    rules, pattern = game_of(env, rules, face_down)
    rules, pattern = rules_for(starts, rules) or Rules(), check_face_down(pattern)
    if isinstance(starts, int):
        split = default_split if split is None else one_of("split", split, ALL_SPLITS)
        return Deals(rules, pattern, split, seed, _winnable(starts, split, rules, pattern, seed))
    if split is not None:
        raise InputError(
            f"split={split!r} chooses winnable deals, but deals lists games, which are played "
            "winnable or not; leave split out, or give deals as a count"
        )
    if not isinstance(starts, Positions):
        return Deals(rules, pattern, None, seed, starts, distinct=len(set(starts)) == len(starts))
    if face_down is not None:
        raise InputError("face_down is for deal numbers; Games and Positions are dealt already")
    return Deals(rules, None, None, seed, starts, distinct=False)


def choose_seed(
    seed: int | None, split: str | None, shards: str | os.PathLike[str] | None = None
) -> int:
    """Check a user's seed. None is 0, but fresh deals get a new one, or that of their `shards`."""
    if seed is None and split == FRESH:
        stored = {} if shards is None else stored_settings(shards)
        seed = stored.get("seed", secrets.randbits(53))  # JSON's readers hold no larger number.
    return whole_number("seed", 0 if seed is None else seed, 0)


def read_deals(deals: object) -> int | tuple[int, ...] | Positions:
    """Check a user's `deals`, and return a count, deal numbers or positions."""
    if isinstance(deals, np.ndarray):
        deals = deals.tolist()
    if isinstance(deals, Positions):
        return _some(deals.copy())
    if isinstance(deals, Game):
        return Positions.from_games([deals])
    if isinstance(deals, int | np.integer):
        return whole_number("deals", deals, 1)
    if isinstance(deals, str | bytes) or not isinstance(deals, Iterable):
        raise InputError(
            "deals must be a whole number of deals, or deal numbers, Games or Positions, "
            f"not {reprlib.repr(deals)}"
        )
    too_long = isinstance(deals, range) and deals[_MOST_DEALS:]
    if too_long or len(listed := list(itertools.islice(deals, _MOST_DEALS + 1))) > _MOST_DEALS:
        raise InputError(f"deals lists more than {_MOST_DEALS:,} games")
    games = sum(isinstance(item, Game) for item in _some(listed))
    if games == len(listed):
        return Positions.from_games(listed)
    if games:
        raise InputError("deals must be all deal numbers or all Games; see Game.from_deal")
    numbers = [_deal_number(place, item) for place, item in enumerate(listed)]
    return tuple(sorted(numbers) if isinstance(deals, Set) else numbers)


def rules_for(deals: object, rules: Rules | None) -> Rules | None:
    """Return the rules that the user passed, or else those of their positions, or else None."""
    rules = None if rules is None else check_rules(rules)
    if not isinstance(deals, Positions):
        return rules
    if rules not in (None, deals.rules):
        raise InputError(f"the games in deals have {deals.rules}, not {rules}")
    return deals.rules


def _some(games: Any) -> Any:
    if not len(games):
        raise InputError("deals must hold at least one deal number or game")
    return games


def _deal_number(place: int, item: object) -> int:
    try:
        return check_deal(item)
    except InputError as error:
        raise InputError(f"deals[{place}]: {error}") from None


def _winnable(
    count: int, split: str, rules: Rules, face_down: tuple[int, ...], seed: int
) -> tuple[int, ...]:
    if split == FRESH:
        return fresh_winnable(whole_number("deals", count, 1, _MOST_DEALS), rules, face_down, seed)
    numbers = first_winnable(split, count, rules, face_down)
    if len(numbers) < count:
        pattern = "" if face_down == STANDARD_FACE_DOWN else f" with face_down={face_down}"
        raise InputError(
            f"the {split} split has {len(numbers):,} winnable deals under these rules{pattern}, "
            f"not {count:,}"
        )
    return tuple(numbers.tolist())
