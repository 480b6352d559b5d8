"""Fingerprints of agents, so that a folder of shards is not resumed by another of the same name."""

import contextlib
import hashlib
import inspect
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scorpion_env import __version__
from scorpion_env._core import InputError

from .._agents.load import is_built_in
from .._jobs.digest import digest
from .._jobs.folder import stored_job
from .._storage.weights import WEIGHTS_FILE
from .lineup import Entrant
from .players import SOLVER, AgentLike, AgentPlayer

_UNCHANGING = ("random", "stock-last", "greedy", SOLVER)
"""These win the same games in every release, so their names are their fingerprints."""

_OPAQUE = "opaque"


def fingerprints(entrants: Sequence[Entrant], folder: Path) -> list[str]:
    """Return each player's fingerprint, for the settings of the job in `folder`.

    Raises:
        ValueError: The folder holds results of an agent that cannot be told from another.
    """
    job = stored_job(folder)
    stored = job["settings"].get("fingerprints") if job else None
    if not job or not isinstance(stored, list) or len(stored) != len(entrants):
        return [_fingerprint(entrant, folder, resuming=False) for entrant in entrants]
    if job["version"] > 1 and job.get("release") == __version__:
        return [_fingerprint(entrant, folder, resuming=True) for entrant in entrants]
    return [
        _in_another_release(entrant, there, job["version"], folder)
        for entrant, there in zip(entrants, stored, strict=True)
    ]


def _is_unchanging(source: AgentLike) -> bool:
    return isinstance(source, str) and source in _UNCHANGING


def _fingerprint(entrant: Entrant, folder: Path, resuming: bool) -> str:
    if _is_unchanging(entrant.source):
        return entrant.source
    assert isinstance(entrant.player, AgentPlayer)
    entrant.player.agent.reseed(0)  # What it drew in earlier games is no part of it.
    try:
        return digest(entrant.player.agent)
    except Exception as error:  # A user's object can raise anything.
        why = (
            f"{entrant.player.name} cannot be told from another agent ({error}); to resume, have "
            "it keep that in an object whose __getstate__ leaves it out"
        )
        if resuming:
            raise InputError(f"{folder} cannot be resumed, as {why}") from error
        warnings.warn(f"{folder} cannot be resumed later, as {why}", stacklevel=4)
        return _OPAQUE


def _in_another_release(entrant: Entrant, stored: str, version: int, folder: Path) -> str:
    """Return its fingerprint in that release, and warn if that may be another agent's."""
    source = entrant.source
    if _is_unchanging(source):
        return source
    if version > 1:  # Digests cannot be compared across releases.
        found = _OPAQUE if stored in _UNCHANGING else stored
    elif is_built_in(source):
        found = source
    else:
        found = hashlib.sha256(b"".join(_contents_in_version_1(source))).hexdigest()[:16]
        if isinstance(source, str | os.PathLike):
            return found  # A run's weights identify it.
    if found == stored:
        warnings.warn(
            f"{folder} was made by another release, and its results for {entrant.player.name} are "
            "those of the agent that played then, which may not be this one; to be sure, choose "
            "another folder",
            stacklevel=4,
        )
    return found


def _contents_in_version_1(source: Any) -> Iterator[bytes]:
    """Yield what version 1 hashed: weights, or source code and plain settings."""
    if isinstance(source, str | os.PathLike):
        with contextlib.suppress(FileNotFoundError):  # A name with options.
            yield Path(source, WEIGHTS_FILE).read_bytes()
        return
    if hasattr(getattr(source, "policy", None), "state_dict"):
        yield from (array.cpu().numpy().tobytes() for array in source.policy.state_dict().values())
        return
    code = source if inspect.isroutine(source) else type(source)
    yield code.__qualname__.encode()
    with contextlib.suppress(OSError, TypeError):  # Typed at a prompt, or compiled.
        yield inspect.getsource(code).encode()
    if inspect.isfunction(source):
        settings = inspect.getclosurevars(source).nonlocals
    else:
        settings = getattr(source, "keywords", None) or getattr(source, "__dict__", {})
    plain = (item for item in settings.items() if isinstance(item[1], int | float | str))
    yield repr(sorted(item for item in plain if not item[0].startswith("_"))).encode()
