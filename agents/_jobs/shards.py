"""Running the shards of a job, each exactly once.

A job is a function from a shard's index to its result, a dictionary fit for JSON. The result
depends on nothing but the index, so a shard can be run anywhere, in any order, and again.
"""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from .folder import ShardFolder

Result = dict[str, Any]
Work = Callable[[int], Result]
Collect = Callable[[int, Result], None]
Runner = Callable[[Work, Iterator[int], Collect], None]


def run_shards(
    work: Work,
    count: int,
    collect: Collect,
    runner: Runner,
    folder: ShardFolder | None = None,
    name: str = "shard",
) -> None:
    """Hand `collect` the result of each of `count` shards once, in no set order.

    Shards that `folder` holds under `name` are read. The others are run, and written as they end.
    """
    if folder is None:
        runner(work, iter(range(count)), collect)
        return

    def keep(index: int, result: Result) -> None:
        folder.write(name, index, result)
        collect(index, result)

    stored = folder.indices(name)
    for index in stored:
        collect(index, folder.read(name, index))
    if len(stored) == count:
        return
    folder.check_release()
    try:
        runner(work, (index for index in range(count) if index not in stored), keep)
    except (KeyboardInterrupt, OSError) as error:
        error.add_note(f"The finished shards are in {folder.path}; run the same again to resume.")
        raise


def keep_busy(
    submit: Callable[[int], Future[bytes]],
    indices: Iterator[int],
    collect: Callable[[int, bytes], None],
    window: Callable[[], int],
) -> None:
    """Keep `window()` shards under way until all are collected, however many there are."""
    running: dict[Future[bytes], int] = {}
    while True:
        for index in itertools.islice(indices, max(window() - len(running), 0)):
            running[submit(index)] = index
        if not running:
            return
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            collect(running.pop(future), future.result())
