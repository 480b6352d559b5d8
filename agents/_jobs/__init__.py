"""Long jobs, cut into shards: where the shards run, and the folder that keeps them."""

from ._folder import ShardFolder
from ._local import checked_workers, in_processes, run_here
from ._ray import ray_cluster
from ._shards import Result, Runner, run_shards

__all__ = [
    "Result",
    "Runner",
    "ShardFolder",
    "checked_workers",
    "in_processes",
    "ray_cluster",
    "run_here",
    "run_shards",
]
