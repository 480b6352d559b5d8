"""Telling agents of the same name apart, so that no folder of shards is taken for another's."""

import contextlib
import inspect
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scorpion_env import __version__
from scorpion_env._support.checks import InputError
from scorpion_env._support.files import checksum

from .._jobs import stored_job
from .._players.load import is_built_in
from .._storage.weights import WEIGHTS_FILE
from .digest import OpaqueError, digest
from .lineup import Entrant
from .players import SOLVER, AgentPlayer

_UNCHANGING = ("random", "greedy", SOLVER)
"""These win the same games in every release, so that a name says it all."""

_OPAQUE = "opaque"


def fingerprints(entrants: Sequence[Entrant], folder: str | os.PathLike[str]) -> list[str]:
    """What stands for each player in the settings of the job in `folder`.

    Raises:
        ValueError: The folder holds results of an agent that cannot be told from another.
    """
    job = stored_job(folder)
    stored = job["settings"].get("fingerprints") if job else None
    if not job or not isinstance(stored, list) or len(stored) != len(entrants):
        return [_fingerprint(entrant, folder, resuming=False) for entrant in entrants]
    if job["version"] == 1 or job.get("release") != __version__:
        pairs = zip(entrants, stored, strict=True)
        return [_of_another_release(*pair, job["version"], folder) for pair in pairs]
    return [_fingerprint(entrant, folder, resuming=True) for entrant in entrants]


def _fingerprint(entrant: Entrant, folder: object, resuming: bool) -> str:
    if isinstance(entrant.source, str) and entrant.source in _UNCHANGING:
        return entrant.source
    assert isinstance(entrant.player, AgentPlayer)
    entrant.player.agent.reseed(0)  # What it drew in earlier games is no part of it.
    try:
        return digest(entrant.player.agent)[:16]
    except OpaqueError as error:
        why = (
            f"{entrant.player.name} cannot be told from another agent ({error}); to resume, have "
            "it keep that in an object whose __getstate__ leaves it out"
        )
        if resuming:
            raise InputError(f"{folder} cannot be resumed, as {why}") from error
        warnings.warn(f"{folder} cannot be resumed later, as {why}", stacklevel=4)
        return _OPAQUE


def _of_another_release(entrant: Entrant, stored: str, version: int, folder: object) -> str:
    """The stored fingerprint, unless the agent is known to be another. Digests do not compare."""
    source = entrant.source
    if isinstance(source, str) and source in _UNCHANGING:
        return source
    if version == 1:
        if (found := _in_version_1(source)) != stored:
            return found
        if isinstance(source, str | os.PathLike) and not is_built_in(source):
            return stored  # It is a digest of the whole file of weights.
    elif stored in _UNCHANGING:
        return _OPAQUE
    warnings.warn(
        f"{folder} was made by another release, and its results for {entrant.player.name} are "
        "those of the agent that played then, which may not be this one; to be sure, start anew",
        stacklevel=4,
    )
    return stored


def _in_version_1(source: Any) -> str:
    """A shipped agent's name, or a digest of weights, or of source code and plain settings."""
    return source if is_built_in(source) else checksum(*_contents_in_version_1(source))[:16]


def _contents_in_version_1(source: Any) -> Iterator[bytes | str]:
    if isinstance(source, str | os.PathLike):
        with contextlib.suppress(FileNotFoundError):  # A name with options.
            yield Path(source, WEIGHTS_FILE).read_bytes()
        return
    if hasattr(getattr(source, "policy", None), "state_dict"):
        yield from (array.cpu().numpy().tobytes() for array in source.policy.state_dict().values())
        return
    code = source if inspect.isroutine(source) else type(source)
    yield code.__qualname__
    with contextlib.suppress(OSError, TypeError):  # Typed at a prompt, or compiled.
        yield inspect.getsource(code)
    if inspect.isfunction(source):
        settings = inspect.getclosurevars(source).nonlocals
    else:
        settings = getattr(source, "keywords", None) or getattr(source, "__dict__", {})
    plain = (item for item in settings.items() if isinstance(item[1], int | float | str))
    yield repr(sorted(item for item in plain if not item[0].startswith("_")))
