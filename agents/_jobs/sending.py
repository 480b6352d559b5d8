"""Sending shards to other processes or machines, and their results or exceptions back.

Work is a function from a shard's index to its result, a dictionary fit for JSON. The result depends
on nothing but the index, so a shard can be run anywhere, in any order, and again.
"""

import contextlib
import io
import itertools
import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import cloudpickle

Result = dict[str, Any]
Work = Callable[[int], Result]
Collect = Callable[[int, Result], None]


class CopyError(Exception):
    """The work holds something that another process cannot have."""


class WorkerTraceback(Exception):
    """Holds the traceback from a worker as text, to be shown as the cause of its exception."""


def keep_busy(
    submit: Callable[[int], Future[bytes]],
    indices: Iterator[int],
    collect: Collect,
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
            collect(running.pop(future), unpacked_result(future.result()))


def pack(value: object) -> bytes:
    """Pickle `value`, with the code of any function or class that a worker could not import."""
    packed = io.BytesIO()
    try:
        _Pickler(packed).dump(value)
    except MemoryError:
        raise
    except Exception as error:  # A user's object can raise anything.
        raise CopyError(str(error)) from error
    return packed.getvalue()


def unpack(packed: bytes) -> Any:
    """Return a copy of what was packed, whose arrays may be written to."""
    try:
        return cloudpickle.loads(packed)
    except MemoryError:
        raise
    except Exception as error:
        raise CopyError(f"a worker cannot load it ({type(error).__name__}: {error})") from error


def packed_outcome(work: Work, index: int) -> bytes:
    """Run a shard in a worker, and pack its result or its exception for `unpacked_result`."""
    try:
        return pack((work(index), None))
    except Exception as error:
        text = "".join(traceback.format_exception(error))
        vars(error).update({key: _sendable(part, repr(part)) for key, part in vars(error).items()})
        error.args = tuple(_sendable(part, repr(part)) for part in error.args)
        return pack((_sendable(error, RuntimeError(f"{type(error).__name__}: {error}")), text))


def unpacked_result(outcome: bytes) -> Result:
    """Return the result of a worker's shard, or raise its exception with its traceback."""
    result, text = unpack(outcome)
    if text is not None:
        raise result from WorkerTraceback(f"\n{text}")
    return result


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor) and value.device.type != "cpu":
            # Each worker would take its own share of the device's memory, if it has the device.
            raise CopyError(f"it holds a tensor on the device {value.device}")
        if isinstance(value, BaseException):
            # Pickle would call the class with `args`, which need not be what its __init__ takes.
            base: Any = next(kind for kind in type(value).__mro__ if kind.__module__ == "builtins")
            if type(value).__reduce__ is base.__reduce__:
                reduced = value.__reduce__()
                return _new_exception, (type(value), base, reduced[1]), *reduced[2:]
        return super().reducer_override(value)


def _new_exception(kind: type, base: Any, arguments: tuple[Any, ...]) -> BaseException:
    error = base.__new__(kind, *arguments)
    base.__init__(error, *arguments)
    return error


def _sendable(value: object, stand_in: object) -> object:
    """Return `value` if it can be copied, and else `stand_in`."""
    with contextlib.suppress(CopyError):
        unpack(pack(value))
        return value
    return stand_in
