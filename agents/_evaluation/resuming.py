"""Telling agents apart by what they do, so that none takes over another's stored results."""

import zlib
from collections.abc import Callable

from .._jobs import Result, ShardFolder
from .deals import Deals
from .games import Played

REPLAYED = 50
_DIGITS = 4


def record(played: Played) -> Result:
    """Return what a shard keeps of its games: each one's outcome, and a checksum of its moves."""
    return {
        "outcomes": "".join(map(str, played.won.astype(int).tolist())),
        "moves": "".join(f"{zlib.crc32(line):08x}"[:_DIGITS] for line in played.actions),
        "illegal": int(played.illegal.sum()),
    }


def first_difference(
    play: Callable[[Deals], Result],
    games: Deals,
    folder: ShardFolder,
    part: str,
    size: int,
    batch: int,
) -> str | None:
    """Replay some stored games, and return the name of the first that goes otherwise, if any does.

    They are whole batches, spread evenly over the shards of `size` games that `part` has finished.
    """
    starts = [
        start
        for index in sorted(folder.indices(part))
        for start in range(index * size, min((index + 1) * size, len(games)), batch)
    ]
    count = min(-(-REPLAYED // batch), len(starts))
    for start in (starts[place * len(starts) // count] for place in range(count)):
        some, (index, first) = games[start : start + batch], divmod(start, size)
        stored, replayed = folder.read(part, index), play(some)
        # A shard of a job before version 3 has no checksums, and is judged by its outcomes.
        key, width = ("moves", _DIGITS) if "moves" in stored else ("outcomes", 1)
        for place, character in enumerate(replayed[key]):
            if stored[key][first * width + place] != character:
                return some.name(place // width)
    return None
