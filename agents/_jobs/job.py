"""`Job` runs work in shards, on cores or on Ray, with a folder to resume from."""

import contextlib
import functools
import os
import time
import warnings
from collections.abc import Callable
from typing import Any, Self

from numba.core import event

from scorpion_env import __version__
from scorpion_env._core import InputError, whole_number

from .._support.progress import progress_bar
from .cluster import ray_cluster, run_on_ray
from .folder import ShardFolder
from .local import checked_workers, run_locally
from .sending import Collect, Result

_USUAL_SHARDS = 200
_COMPILING = "numba:compiler_lock"


class Job:
    """Where work runs and where it is kept. Entering it opens the cluster and the folder.

    Args:
        workers: How many local processes work; by default one for each core.
        shards: A folder that keeps the finished shards.
        ray: The address of a Ray cluster, which then takes the place of the local cores.
        progress: Show progress bars on standard error.
        settings: All that decides the results, fit for JSON. A folder is tied to them.
    """

    def __init__(
        self,
        workers: int | None = None,
        shards: str | os.PathLike[str] | None = None,
        ray: str | None = None,
        progress: bool = True,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.workers = checked_workers(workers)
        self._shards, self._ray, self._progress = shards, ray, progress
        self._settings = settings or {}
        self.folder: ShardFolder | None = None

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            if self._ray is not None:
                stack.enter_context(ray_cluster(self._ray))
            if self._shards is not None:
                self.folder = folder = ShardFolder(self._shards, self._settings)
                replays = "agents" in self._settings  # An evaluation checks its stored games.
                if folder.release != __version__ and not replays:
                    warnings.warn(
                        f"{folder.path} was made by scorpion-env {folder.release}, and has that "
                        "release's results; for today's, choose another folder",
                        stacklevel=3,
                    )
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._opened.close()

    def run(
        self, work: Callable[[Any], Result], items: Any, size: int, **options: Any
    ) -> list[Result]:
        """Run `work` on each `size` of the items, and return the results in order. See `each`."""
        results: dict[int, Result] = {}
        self.each(work, items, size, results.__setitem__, **options)
        return [results[index] for index in sorted(results)]

    def each(
        self,
        work: Callable[[Any], Result],
        items: Any,
        size: int,
        collect: Collect,
        *,
        label: str,
        unit: str,
        name: str = "shard",
        here: bool = False,
    ) -> None:
        """Hand `collect` each shard's index and result once, in no set order.

        Shards that the folder holds are read. The others are run, and written as they end.

        Args:
            work: From a slice of `items` to its result, which depends on nothing else.
            items: Anything with a length and slices.
            size: The items in a shard.
            collect: Called in this process.
            label: What the progress bar is called.
            unit: What it calls the items.
            name: Keeps the parts of a job apart in its folder.
            here: Start no worker processes, as for work that ends before they would help.
        """
        shard, folder = functools.partial(_run_slice, work, items, size), self.folder
        count, stored = -(-len(items) // size), folder.indices(name) if folder else set()
        missing = (index for index in range(count) if index not in stored)

        def finish(index: int, result: Result) -> None:
            if folder and index not in stored:
                folder.write(name, index, result)
            collect(index, result)
            bar.update(min(size, len(items) - index * size))

        with progress_bar(label, len(items), unit, self._progress) as bar:
            if folder:
                for index in stored:
                    finish(index, folder.read(name, index))
                if len(stored) == count:
                    return
                folder.check_release()
            try:
                if self._ray is None:
                    run_locally(1 if here else self.workers, shard, missing, finish)
                else:
                    run_on_ray(shard, missing, finish)
            except (KeyboardInterrupt, OSError) as error:
                if folder:
                    error.add_note(
                        f"The finished shards are in {folder.path}; run the same again to resume."
                    )
                raise


class Stopwatch(event.Listener):
    """Counts the processor `seconds` of a `with` block, without Numba's compiling and loading."""

    def __enter__(self) -> Self:
        self.seconds, self._depth = -time.process_time(), 0
        event.register(_COMPILING, self)
        return self

    def __exit__(self, *error: object) -> None:
        event.unregister(_COMPILING, self)
        self.seconds += time.process_time()

    def on_start(self, event: object) -> None:
        self.seconds += 0 if self._depth else time.process_time()
        self._depth += 1

    def on_end(self, event: object) -> None:
        self._depth -= 1
        self.seconds -= 0 if self._depth else time.process_time()


def shard_size(wanted: int | None, total: int, multiple: int = 1) -> int:
    """Check a user's shard size. The default is a 200th of `total`, rounded up to `multiple`."""
    if wanted is None:
        return multiple * -(-total // (multiple * _USUAL_SHARDS))
    size = whole_number("the shard size", wanted, 1)
    if size % multiple:
        raise InputError(f"the shard size must be a multiple of {multiple}, not {size}")
    return size


def _run_slice(work: Callable[[Any], Result], items: Any, size: int, index: int) -> Result:
    return work(items[index * size : (index + 1) * size])
