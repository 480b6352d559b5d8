"""Long jobs, cut into shards: where the shards run, and the folder that keeps them."""

from .folder import ShardFolder, stored_job
from .job import Job, shard_size
from .local import checked_workers, in_processes, run_here
from .shards import Result, run_shards

__all__ = [
    "Job",
    "Result",
    "ShardFolder",
    "checked_workers",
    "in_processes",
    "run_here",
    "run_shards",
    "shard_size",
    "stored_job",
]
