"""What is sent to workers, and what is said when that fails."""

import errno
import functools
import json
import os
import threading
import time
import traceback

import loky
import numba
import numpy as np
import pytest

from scorpion_agents import evaluate
from scorpion_agents._jobs import Job, Stopwatch
from scorpion_agents._jobs.sending import CopyError, pack, packed_outcome, unpack, unpacked_result


def where(numbers, holding=None):
    return {"sum": sum(numbers), "process": os.getpid()}


def run(work, workers=2):
    with Job(workers, progress=False) as job:
        return job.run(work, range(10), 4, label="sums", unit="numbers")


def test_results_come_in_the_order_of_the_items():
    assert [shard["sum"] for shard in run(where, workers=1)] == [6, 22, 17]


def test_the_default_number_of_workers_is_what_the_container_allows(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky takes the least of this and the quota.
    assert Job().workers == 1


def test_the_stopwatch_leaves_out_compiling_whenever_it_happens(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: clock[0])

    def late():
        pass

    @numba.extending.overload(late)
    def compile_slowly():
        clock[0] += 100
        return lambda: 0

    with Stopwatch() as watch:
        clock[0] += 1
        numba.njit(lambda: late())()
        clock[0] += 2
    assert watch.seconds == 3 and clock[0] > 100


def test_a_worker_may_write_to_its_arrays():
    copied = unpack(pack(functools.partial(where, holding=np.zeros(100_000))))
    assert copied.keywords["holding"].flags.writeable


def test_tensors_on_a_device_stay_in_this_process():
    import torch

    work = functools.partial(where, holding=torch.nn.Linear(1, 1, device="meta"))
    with pytest.warns(UserWarning, match="using one core.*tensor on the device meta"):
        assert {shard["process"] for shard in run(work)} == {os.getpid()}


def test_what_a_worker_cannot_load_is_said_to_be_that():
    class Unloadable:
        def __reduce__(self):
            return __import__, ("a_module_of_this_machine_alone",)

    with pytest.raises(CopyError, match=r"a worker cannot load it \(ModuleNotFoundError"):
        unpack(pack(Unloadable()))


def test_a_pool_that_cannot_start_is_not_blamed_on_the_agent(monkeypatch):
    def no_processes(*arguments, **keywords):
        raise OSError(errno.EAGAIN, "Resource temporarily unavailable")

    monkeypatch.setattr(loky, "ProcessPoolExecutor", no_processes)
    with pytest.raises(OSError, match="temporarily unavailable"):
        run(where)


def exceptions():
    class TwoArgumentsError(Exception):
        def __init__(self, code, reason):
            super().__init__(f"code {code}: {reason}")
            self.code, self.lock, self.itself = code, threading.Lock(), self

    class RewordedError(KeyError):
        def __init__(self, name):
            super().__init__(f"no {name}")

    class RefusedError(OSError):
        def __init__(self, *, path):
            super().__init__(errno.EACCES, "refused", path)

    return [
        TwoArgumentsError(3, "broken"),
        StopIteration("dry"),
        RewordedError("card"),
        RefusedError(path="file"),
        FileNotFoundError(errno.ENOENT, "gone", "file"),
        ModuleNotFoundError("absent", name="module"),
        UnicodeDecodeError("utf-8", b"x", 0, 1, "bad"),
        json.JSONDecodeError("bad", "text", 1),
        ExceptionGroup("several", [RefusedError(path="inner")]),
    ]


@pytest.mark.parametrize("error", exceptions(), ids=lambda error: type(error).__name__)
def test_any_exception_comes_back_from_a_worker_as_it_was_raised(error):
    def failing_shard(index):
        raise error

    with pytest.raises(type(error)) as raised:
        unpacked_result(packed_outcome(failing_shard, 0))
    assert raised.value is not error and str(raised.value) == str(error)
    for name in "code", "errno", "name":
        assert getattr(raised.value, name, None) == getattr(error, name, None)
    assert "in failing_shard" in str(raised.value.__cause__)


@pytest.mark.parametrize(
    ("place", "workers"), [(0, 2), pytest.param(1, 2, marks=pytest.mark.slow), (1, 1)]
)
@pytest.mark.filterwarnings("error:using one core")
def test_an_agents_own_exception_ends_an_evaluation(place, workers):
    error = exceptions()[place]
    vars(error).pop("lock", None)  # Or the agent that holds it could not go to a worker.

    def failing_agent(observation, mask):
        raise error

    with pytest.raises(type(error), match=str(error)) as raised:
        evaluate(failing_agent, deals=20, workers=workers, solver=False, progress=False)
    assert "in failing_agent" in "".join(traceback.format_exception(raised.value))
