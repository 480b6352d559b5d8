"""Telling agents of the same name apart, so that a resumed job is not finished by another."""

import contextlib
import hashlib
import inspect
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._players.load import is_built_in
from .._storage.weights import WEIGHTS_FILE
from .games import SOLVER, AgentLike


def fingerprint(source: AgentLike) -> str:
    """A shipped agent's name, or a digest of a run's or model's weights or of a user's code."""
    if isinstance(source, str) and (source == SOLVER or is_built_in(source)):
        return source
    return hashlib.sha256(b"".join(_contents(source))).hexdigest()[:16]


def _contents(source: Any) -> Iterator[bytes]:
    if isinstance(source, str | os.PathLike):
        yield Path(source, WEIGHTS_FILE).read_bytes()
    elif hasattr(getattr(source, "policy", None), "state_dict"):
        for weights in source.policy.state_dict().values():
            yield weights.cpu().numpy().tobytes()
    else:
        code = source if inspect.isroutine(source) else type(source)
        yield code.__qualname__.encode()
        with contextlib.suppress(OSError, TypeError):  # Typed at a prompt, or compiled.
            yield inspect.getsource(code).encode()
        yield repr(_plain_settings(source)).encode()


def _plain_settings(source: Any) -> list[tuple[str, object]]:
    """The numbers and words that a function closes over, or that an object keeps in public."""
    if inspect.isfunction(source):
        settings = inspect.getclosurevars(source).nonlocals
    else:  # A partial function keeps them in `keywords`.
        settings = getattr(source, "keywords", None) or getattr(source, "__dict__", {})
    return sorted(
        (name, value)
        for name, value in settings.items()
        if isinstance(value, int | float | str) and not name.startswith("_")
    )
