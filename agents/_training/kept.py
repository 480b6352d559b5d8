"""The things that an algorithm keeps in checkpoints, such as its optimiser.

A `state_dict` is stored as a tree of JSON whose leaves name arrays, so nothing is pickled. Arrays
of one shape at one place are stacked, so that a replay buffer takes a few, however long it is.
"""

import copy
import functools
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from scorpion_env._core import InputError

from .._networks.modules import as_array
from .._storage.run_folder import Checkpoint, arrays_under

Arrays = dict[str, np.ndarray]
Groups = list[dict[str, Any]]  # an optimiser's learning rate and so on, for each parameter group

_PLAIN = {bool, int, float, str, np.str_, type(None)}
_SEQUENCES = {kind.__name__: kind for kind in (tuple, set, frozenset, torch.Size)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_FACTORIES = {
    kind.__name__: kind for kind in (bool, int, float, str, list, set, dict, deque, Counter)
}
_MOST_PLACES = 1000  # Past so many stacks, the keys of dictionaries no longer tell places apart.


class Kept:
    """Things by name, and the states that a checkpoint holds for those not yet named again.

    Attributes:
        unused: For each of the latter, a function that returns its state and its `Groups`. It is
            called late, as the algorithm may first have to define the class of a named tuple.
    """

    def __init__(self, checkpoint: Checkpoint | None, device: torch.device) -> None:
        self._things: dict[str, Any] = {}
        self._resumed: dict[Optimizer, Groups] = {}  # until each takes its first step
        self.unused = _stored(checkpoint, device) if checkpoint else {}

    def add(self, name: str, thing: Any) -> None:
        """Put `thing` into all later checkpoints, and load any state that is stored for it."""
        if not isinstance(name, str):
            raise InputError(f"keep takes a name and then the thing, not a {type(name).__name__}")
        if name in self._things:
            raise InputError(f"keep was given the name {name!r} twice")
        if not (hasattr(thing, "state_dict") and hasattr(thing, "load_state_dict")):
            raise InputError(
                f"{name!r} cannot be kept: a {type(thing).__name__} lacks the methods state_dict "
                "and load_state_dict"
            )
        # This fails now, if the first checkpoint would.
        _Encoder().encode([thing.state_dict(), _groups(thing)], name)
        if name in self.unused:
            self._load(name, thing, *self.unused.pop(name)())
        self._things[name] = thing

    def encoded(self) -> tuple[Any, Arrays]:
        """Return all states as a JSON tree, and the arrays that it names."""
        trees = []
        arrays: Arrays = {}
        for number, (name, thing) in enumerate(self._things.items()):
            encoder = _Encoder()
            trees.append([name, encoder.encode([thing.state_dict(), _groups(thing)], name)])
            arrays |= {f"kept/{number}/{key}": stack for key, stack in encoder.stacked().items()}
        return trees, arrays

    def _load(self, name: str, thing: Any, state: Any, groups: Groups | None) -> None:
        if isinstance(thing, Optimizer):
            state = thing.state_dict() | state  # Version 1 has no `param_groups`.
        try:
            thing.load_state_dict(state)
        except (RuntimeError, ValueError, KeyError) as error:
            raise InputError(
                f"the checkpoint's {name!r} does not fit this {type(thing).__name__}: {error}"
            ) from error
        if optimiser := _optimiser(thing):
            if thing is optimiser:
                groups = _groups(thing)
            elif groups is None and isinstance(thing, LRScheduler):  # in version 2
                groups = self._resumed.get(optimiser) or [{"lr": lr} for lr in thing.get_last_lr()]
            self._resumed[optimiser] = groups or self._resumed.get(optimiser, [])
            optimiser.register_step_pre_hook(self._has_stepped)
        # Making a scheduler changes its optimiser's settings, whenever that was loaded.
        for optimiser, groups in self._resumed.items():
            for group, stored in zip(optimiser.param_groups, groups, strict=False):
                group.update(copy.deepcopy(stored))

    def _has_stepped(self, optimiser: Optimizer, *_: Any) -> None:
        self._resumed.pop(optimiser, None)


def _optimiser(thing: Any) -> Optimizer | None:
    """Return `thing` if it is an optimiser, or its optimiser if it is a scheduler."""
    found = thing if isinstance(thing, Optimizer) else getattr(thing, "optimizer", None)
    return found if isinstance(found, Optimizer) else None


def _groups(thing: Any) -> Groups | None:
    if (optimiser := _optimiser(thing)) is None:
        return None
    groups = optimiser.param_groups
    return [{k: copy.deepcopy(v) for k, v in group.items() if k != "params"} for group in groups]


class _Encoder:
    """Turns a state into JSON, and gathers its tensors and arrays."""

    def __init__(self) -> None:
        self._stacks: dict[Any, tuple[dict[str, Any], str, list[np.ndarray]]] = {}

    def stacked(self) -> Arrays:
        return {name: np.stack(arrays) for _, name, arrays in self._stacks.values()}

    def encode(self, value: Any, path: str) -> Any:
        kind: Any = type(value)
        if kind in _PLAIN:
            return value
        if kind is np.ndarray and value.dtype.kind in "biuf":
            return self._stack("array", value, path)
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            return self._stack("scalar", np.asarray(value), path)
        if isinstance(value, torch.Tensor) and not (value.is_sparse or value.is_complex()):
            half = value.dtype == torch.bfloat16
            return self._stack("tensor", as_array(value), path, bfloat16=half, cpu=value.is_cpu)
        if kind in _MAPPINGS.values():
            return {kind.__name__: self._pairs(value, path)}
        if kind is defaultdict and (factory := value.default_factory) in _FACTORIES.values():
            return {"defaultdict": self._pairs(value, path), "factory": factory.__name__}
        is_named = isinstance(value, tuple) and hasattr(value, "_fields")
        if is_named or kind in (list, deque, *_SEQUENCES.values()):
            items = [self.encode(item, path) for item in value]
            if is_named:
                return {"named": items, "as": _signature(kind)}
            if kind is deque:
                return {"deque": items, "maxlen": value.maxlen}
            return items if kind is list else {kind.__name__: items}
        raise InputError(
            f"{path} cannot be kept, as it holds a {kind.__name__}; a state_dict may hold numbers, "
            "text, and dense tensors and arrays, in dictionaries, lists, sets, tuples and deques. "
            "A defaultdict needs a built-in type for its default; keep any other as dict(...)"
        )

    def _pairs(self, mapping: dict[Any, Any], path: str) -> list[Any]:
        def inner(key: Any) -> str:
            return f"{path}/{key}" if len(self._stacks) < _MOST_PLACES else path

        return [[self.encode(k, path), self.encode(v, inner(k))] for k, v in mapping.items()]

    def _stack(self, kind: str, array: np.ndarray, path: str, **flags: bool) -> dict[str, Any]:
        """Add `array` to its stack, and return the leaf that stands for the stack's next array."""
        form = kind, path, array.dtype, array.shape, *flags.values()
        if form not in self._stacks:
            name = f"{len(self._stacks)}/{path}"
            self._stacks[form] = {kind: name, **flags}, name, []
        leaf, _, arrays = self._stacks[form]
        arrays.append(array)
        return leaf


def _decoded(tree: Any, stacks: Arrays, device: torch.device) -> Any:
    """Return the state that `_Encoder` made `tree` and `stacks` of."""
    taken: Counter[str] = Counter()
    class_of = functools.cache(_named_tuple)

    def take(name: str) -> np.ndarray:
        taken[name] += 1
        return np.array(stacks[name][taken[name] - 1])

    def decode(tree: Any) -> Any:
        if not isinstance(tree, dict):
            return [decode(item) for item in tree] if isinstance(tree, list) else tree
        kind, content = next(iter(tree.items()))
        match kind:
            case "array":
                return take(content)
            case "scalar":
                return take(content)[()]
            case "tensor":
                tensor = torch.tensor(take(content), device="cpu" if tree["cpu"] else device)
                return tensor.bfloat16() if tree["bfloat16"] else tensor
            case "named":
                return class_of(tree["as"])._make(decode(content))
            case "deque":
                return deque(decode(content), tree["maxlen"])
            case "defaultdict":
                return defaultdict(_FACTORIES[tree["factory"]], decode(content))
        items = decode(content)
        return _MAPPINGS[kind](dict(items)) if kind in _MAPPINGS else _SEQUENCES[kind](items)

    return decode(tree)


@functools.lru_cache
def _signature(kind: Any) -> str:
    return " ".join((kind.__name__, *kind._fields))


def _named_tuple(signature: str) -> Any:
    """Return the program's newest class of that name and those fields, or else make one.

    Nothing is imported, as a run folder never names code.
    """

    def classes(base: Any) -> Iterator[Any]:
        for kind in base.__subclasses__():
            yield from (kind, *classes(kind))

    found = [k for k in classes(tuple) if hasattr(k, "_make") and _signature(k) == signature]
    name, *fields = signature.split()
    return found[-1] if found else namedtuple(name, fields, rename=True)


def _stored(checkpoint: Checkpoint, device: torch.device) -> dict[str, Callable[[], Any]]:
    """Return `Kept.unused` for a checkpoint of any version."""
    arrays, trees = checkpoint.state, checkpoint.kept
    if isinstance(trees, list):
        return {
            name: functools.partial(_decoded, tree, arrays_under(f"kept/{n}/", arrays), device)
            for n, (name, tree) in enumerate(trees)
        }
    if trees:  # Version 2 has no stacks and no `Groups`.
        single = {name: array[None] for name, array in arrays.items()}
        pairs = [pair["tuple"] for pair in trees["dict"]]
        return {name: functools.partial(_decoded, [it, None], single, device) for name, it in pairs}
    states: dict[str, Any] = defaultdict(dict)  # Version 1 has `optimiser/NUMBER/PARAMETER/KEY`.
    for name, array in arrays_under("optimiser/", arrays).items():
        number, parameter, key = name.split("/")
        states[f"optimiser-{number}"].setdefault(int(parameter), {})[key] = torch.tensor(array)
    return {name: functools.partial(list, [{"state": it}, None]) for name, it in states.items()}
