"""Long jobs, cut into shards: where the shards run, and the folder that keeps them."""

from .folder import ShardFolder as ShardFolder
from .folder import stored_settings as stored_settings
from .job import Job as Job
from .job import Stopwatch as Stopwatch
from .job import shard_size as shard_size
from .local import checked_workers as checked_workers
from .local import run_locally as run_locally
from .sending import Result as Result
