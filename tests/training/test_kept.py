"""What an algorithm keeps comes back from a checkpoint as if the run had never stopped."""

import collections
import itertools
import math
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch
from torch.optim import lr_scheduler as schedules

from scorpion_agents import train
from scorpion_agents._storage.run_folder import Checkpoint, RunFolder
from scorpion_agents._training.kept import Kept

CPU, DATA = torch.device("cpu"), Path(__file__).parents[1] / "data"


class Box:
    def __init__(self, state=None):
        self.state = state

    def state_dict(self):
        return self.state

    def load_state_dict(self, state):
        self.state = state


class Wrapped:
    """A user's own schedule, which does not say whose optimiser it has."""

    def __init__(self, optimiser):
        inner = schedules.LinearLR(optimiser, 0.1, 1, 6)
        self.step, self.state_dict = inner.step, inner.state_dict
        self.load_state_dict = inner.load_state_dict


class Step(NamedTuple):
    seen: np.ndarray
    action: int
    later: torch.Tensor | None

    def is_last(self):
        return self.later is None


@pytest.fixture
def resumed(tmp_path):
    def resumed(kept):
        tree, arrays = kept.encoded()
        RunFolder(tmp_path).write_checkpoint(Checkpoint(1, arrays, [], tree))
        return Kept(RunFolder(tmp_path).checkpoint(), CPU)

    return resumed


def warm_up(optimiser):
    return schedules.LinearLR(optimiser, 0.1, 1, 6)


def decay(optimiser):
    return schedules.ExponentialLR(optimiser, 0.9)


SCHEDULES = {
    "two": [warm_up, decay],
    "the warm-up last": [lambda it: schedules.MultiStepLR(it, [2, 5]), warm_up],
    "one cycle": [lambda it: schedules.OneCycleLR(it, 0.1, 12)],
    "cyclic": [lambda it: schedules.CyclicLR(it, 0.01, 0.1, 4)],
    "lambda": [lambda it: schedules.LambdaLR(it, lambda step: 1 / (1 + step))],
    "sequential": [lambda it: schedules.SequentialLR(it, [warm_up(it), decay(it)], [5])],
    "chained": [lambda it: schedules.ChainedScheduler([warm_up(it), decay(it)])],
    "wrapped": [Wrapped],
}


def orders(count, keep_optimiser):
    """Every order of making and keeping `count` schedulers, and of keeping their optimiser."""
    made = [("make", n) for n in range(count)]
    events = [*made, *(("keep", n) for n in range(count)), *[("keep", -1)] * keep_optimiser]
    for order in itertools.permutations(events):
        if all(order.index(make) < order.index(("keep", make[1])) for make in made):
            yield order


def learn(kept, weight, makers, order, updates):
    """Return the learning rate, the momentum and the weight at each update."""
    has_state = ("keep", -1) in order
    optimiser = (torch.optim.Adam if has_state else torch.optim.SGD)([weight], 0.1)
    things, seen = {-1: optimiser}, []
    for event, n in order:
        if event == "make":
            things[n] = makers[n](optimiser)
        else:
            kept.add(str(n), things[n])
    for _ in range(updates):
        weight.grad = weight.detach().cos()
        optimiser.step()
        group = optimiser.param_groups[0]
        seen.append((group["lr"], group.get("betas"), weight.item()))
        for n in range(len(makers)):
            things[n].step()
    return seen


@pytest.mark.parametrize(
    ("name", "keep_optimiser"), [*((name, True) for name in SCHEDULES), ("two", False)]
)
def test_schedules_go_on_in_any_order_of_making_and_keeping(resumed, name, keep_optimiser):
    makers = SCHEDULES[name]
    for order in orders(len(makers), keep_optimiser):
        whole = learn(Kept(None, CPU), torch.zeros(1, requires_grad=True), makers, order, 10)
        kept, weight, parts = Kept(None, CPU), torch.zeros(1, requires_grad=True), []
        for updates in (3, 1, 6):
            parts += learn(kept, weight, makers, order, updates)
            kept = resumed(kept)
        assert parts == whole, order


def test_what_is_kept_after_an_update_leaves_the_learning_rate_alone(resumed):
    def start(kept):
        optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], 0.1)
        kept.add("optimiser", optimiser)
        return optimiser

    start(kept := Kept(None, CPU))
    kept.add("late", Box(1))
    optimiser = start(kept := resumed(kept))
    optimiser.step()
    optimiser.param_groups[0]["lr"] = 0.5
    kept.add("late", Box())
    assert optimiser.param_groups[0]["lr"] == 0.5


def typed_state():
    return {
        "steps": collections.deque(
            [Step(np.arange(n), n, torch.ones(2) * n) for n in (2, 3, 2)], 5
        ),
        "counts": collections.Counter("scorpion"),
        "lists": collections.defaultdict(list, {(1, 2): [np.float32(0.1), np.bool_(True)]}),
        "ordered": collections.OrderedDict(b=torch.tensor([1e20], dtype=torch.bfloat16), a={3}),
        np.int64(7): (torch.Size([2, 3]), frozenset(), np.zeros((0, 3)), np.array(1), -math.inf),
    }


def test_every_type_comes_back_as_it_was(resumed):
    (kept := Kept(None, CPU)).add("box", Box(typed_state()))
    kept = resumed(kept)
    assert list(kept.unused) == ["box"]
    kept.add("box", box := Box())
    assert repr(box.state) == repr(typed_state())
    assert not box.state["steps"][0].is_last()
    assert not kept.unused


def test_a_named_tuple_may_be_defined_within_the_algorithm(resumed):
    (kept := Kept(None, CPU)).add("box", Box(collections.namedtuple("Local", "a b")(1, 2)))
    kept = resumed(kept)
    local = collections.namedtuple("Local", "a b")
    kept.add("box", box := Box())
    assert (type(box.state), box.state) == (local, (1, 2))


@pytest.mark.parametrize(
    "value",
    [
        collections.defaultdict(lambda: 1),
        type("Mine", (dict,), {})(),
        type("Mine", (list,), {})(),
        np.ma.masked_array([1], [True]),
        np.array(["text"]),
    ],
)
def test_what_would_come_back_as_something_else_is_refused_at_once(value):
    with pytest.raises(
        ValueError, match=f"box/it cannot be kept, as it holds a {type(value).__name__}"
    ):
        Kept(None, CPU).add("box", Box({"it": value}))


@pytest.mark.parametrize("count", [5000, pytest.param(200_000, marks=pytest.mark.slow)])
def test_a_long_buffer_is_stored_in_few_arrays(resumed, count):
    rows = np.arange(4 * count, dtype=np.float32).reshape(count, 4)
    buffer = collections.deque((row, n, n % 2 == 0) for n, row in enumerate(rows))
    table = {n: rows[n] for n in range(5000)}
    (kept := Kept(None, CPU)).add("buffer", box := Box())
    box.state = buffer, table
    if count == len(table):
        assert len(kept.encoded()[1]) < 1010
    resumed(kept).add("buffer", box)
    assert box.state[0] is not buffer
    np.testing.assert_array_equal([row for row, *_ in box.state[0]], rows)
    np.testing.assert_array_equal(list(box.state[1].values()), rows[:5000])
    assert box.state[0][-1][1:] == (count - 1, False)


def keeping(box, rates):
    def algorithm(run):
        optimiser = run.keep("optimiser", torch.optim.SGD(run.network.parameters(), 1.0))
        both = [run.keep(make.__name__, make(optimiser)) for make in (warm_up, decay)]
        run.keep("box", box)
        while True:
            rates.append(optimiser.param_groups[0]["lr"])
            optimiser.step()
            for schedule in both:
                schedule.step()
            yield 10, {}

    return algorithm


@pytest.mark.parametrize("sample", ["checkpoint-v2-schedules", "checkpoint-v3"])
def test_a_stored_run_goes_on_with_its_warm_up(tmp_path, sample):
    run, box, rates = shutil.copytree(DATA / sample, tmp_path / "run"), Box(), []
    train(run, overrides={"steps": 40}, resume=True, algorithm=keeping(box, rates))
    assert rates == pytest.approx([(0.1 + 0.15 * n) * 0.9**n for n in (2, 3)])
    assert repr(box.state) == repr(typed_state() if sample == "checkpoint-v3" else None)
