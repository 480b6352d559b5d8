"""Long jobs, cut into shards: where the shards run, and the folder that keeps them."""

from .job import Job, shard_size
from .local import checked_workers, in_processes
from .shards import Result

__all__ = ["Job", "Result", "checked_workers", "in_processes", "shard_size"]
