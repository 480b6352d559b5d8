"""An environment's `spec`, which can be written as JSON in whatever form its keywords came."""

import dataclasses
import enum
import json
from collections.abc import Sequence, Set
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from .settings import RANGE_KEYS


class _Spec(EnvSpec):
    """A spec whose keywords stay as the user gave them, until it is written."""

    def to_json(self) -> str:
        plain = dataclasses.replace(self, kwargs=_for_json(self.kwargs))
        return EnvSpec.to_json(plain)


class HasSpec:
    """A mixin that makes `spec` writable as JSON when Gymnasium sets it, after the constructor."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec
        if spec is not None:
            try:
                json.dumps(spec.kwargs)
            except TypeError:
                given = (field.name for field in dataclasses.fields(spec) if field.init)
                self._spec = _Spec(**{name: getattr(spec, name) for name in given})


def _for_json(value: Any) -> Any:
    if isinstance(value, range):  # It may be far too long to list.
        return {key: getattr(value, key) for key in RANGE_KEYS}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, dict):
        return {key: _for_json(item) for key, item in value.items()}
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, Set | Sequence) and not isinstance(value, str):
        return [_for_json(item) for item in (sorted(value) if isinstance(value, Set) else value)]
    return value
