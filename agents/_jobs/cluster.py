"""Running shards on a Ray cluster. Only the caller's machine reads and writes files."""

import contextlib
import logging
import socket
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from types import ModuleType
from urllib.parse import urlsplit

from scorpion_env._core import InputError

from .._support.imports import require
from .sending import Collect, CopyError, Result, Work, keep_busy, pack, packed_outcome, unpack

_CONNECT_SECONDS = 10
_ONLY_ON_A_NODE = (
    "HOST:PORT and auto work only on a node of the Ray cluster; from another machine, use the "
    "address of its client server, usually ray://HOST:10001"
)
_RETRIES = 20  # Of a shard whose node or worker was lost. One that raises is not tried again.


@contextlib.contextmanager
def ray_cluster(address: str) -> Iterator[None]:
    """Connect to the cluster at `address`: `HOST:PORT`, `ray://HOST:PORT` or `auto`.

    A connection that the caller has already made with `ray.init` is used, and is left open.
    """
    ray = require("ray", "ray")
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            _check_address(address)
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))  # Ray prints lost nodes.
            stack.callback(ray.shutdown)
            _connect(ray, address)
        yield


def _check_address(address: str) -> None:
    """Fail at once where Ray would keep trying for minutes."""
    if address == "auto":
        return
    try:
        url = urlsplit(address if address.startswith("ray://") else f"//{address}")
        host, port = url.hostname, url.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"a Ray address is HOST:PORT, ray://HOST:PORT or auto, not '{address}'")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"no Ray cluster answers at {address} ({reason})") from None


def _connect(ray: ModuleType, address: str) -> None:
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError) as error:
        error.add_note(_ONLY_ON_A_NODE)
        raise


def run_on_ray(work: Work, indices: Iterator[int], collect: Collect) -> None:
    """Run shards on the cluster that `ray_cluster` has connected to."""
    ray = require("ray", "ray")
    try:
        shared_work = ray.put(pack(work))  # As bytes: Ray would make its arrays read-only.
    except CopyError as error:
        raise InputError(f"the agent cannot be copied to the cluster: {error}") from error
    task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_run)
    references = {}

    def submit(index: int) -> Future[bytes]:
        references[index] = task.remote(shared_work, index)
        return references[index].future()

    def finish(index: int, result: Result) -> None:
        del references[index]
        collect(index, result)

    def window() -> int:  # Asked anew as nodes come and go. The surplus lets a cluster scale up.
        return 2 * int(ray.cluster_resources().get("CPU", 0)) + 2

    try:
        keep_busy(submit, indices, finish, window)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, CopyError):
            raise InputError(f"the agent cannot be copied to the cluster: {cause}") from error
        raise ChildProcessError(f"a shard failed on the Ray cluster: {error}") from error
    finally:
        for reference in references.values():
            ray.cancel(reference, force=True)


def _run(packed_work: bytes, index: int) -> bytes:
    return packed_outcome(unpack(packed_work), index)
