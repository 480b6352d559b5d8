"""Telling agents of the same name apart, so that no folder of shards is taken for another's."""

import contextlib
import inspect
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scorpion_env import __version__
from scorpion_env._core import InputError, checksum

from .._agents.load import is_built_in
from .._jobs import stored_job
from .._storage.weights import WEIGHTS_FILE
from .digest import OpaqueError, digest
from .lineup import Entrant
from .players import SOLVER, AgentLike, AgentPlayer

_UNCHANGING = ("random", "stock-last", "greedy", SOLVER)
"""These win the same games in every release, so that a name says it all."""

_OPAQUE = "opaque"


def fingerprints(entrants: Sequence[Entrant], folder: Path) -> list[str]:
    """What stands for each player in the settings of the job in `folder`.

    Raises:
        ValueError: The folder holds results of an agent that cannot be told from another.
    """
    job = stored_job(folder)
    stored = job["settings"].get("fingerprints") if job else None
    if not job or not isinstance(stored, list) or len(stored) != len(entrants):
        return [_fingerprint(entrant, folder, resuming=False) for entrant in entrants]
    if job["version"] > 1 and job.get("release") == __version__:
        return [_fingerprint(entrant, folder, resuming=True) for entrant in entrants]
    found = []
    for place, (entrant, there) in enumerate(zip(entrants, stored, strict=True)):
        here, is_sure = _in_another_release(entrant.source, there, job["version"])
        if here == there and not is_sure:
            _accept_on_trust(entrant.player.name, place, job["settings"], folder)
        found.append(here)
    return found


def part_name(place: int) -> str:
    """What a player's shards are called."""
    return f"agent{place + 1}"


def _is_unchanging(source: AgentLike) -> bool:
    return isinstance(source, str) and source in _UNCHANGING


def _fingerprint(entrant: Entrant, folder: Path, resuming: bool) -> str:
    if _is_unchanging(entrant.source):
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


def _in_another_release(source: AgentLike, stored: str, version: int) -> tuple[str, bool]:
    """Its fingerprint there, as far as that can be known, and whether that identifies it."""
    if _is_unchanging(source):
        return source, True
    if version == 1:
        is_run = isinstance(source, str | os.PathLike) and not is_built_in(source)
        return _in_version_1(source), is_run
    return _OPAQUE if stored in _UNCHANGING else stored, False  # A digest holds the release.


def _accept_on_trust(name: str, place: int, settings: dict[str, Any], folder: Path) -> None:
    """Such results may be read, with a warning, but never added to."""
    played = len(list(folder.glob(f"{part_name(place)}-*.json"))) * settings.get("shard_size", 0)
    if played < settings.get("deals", 0):
        raise InputError(
            f"{folder} holds an unfinished job of another release, whose {name} may not be this "
            "one; finish it with that release, or choose another folder"
        )
    warnings.warn(
        f"{folder} was made by another release, and its results for {name} are those of the agent "
        "that played then, which may not be this one; to be sure, choose another folder",
        stacklevel=4,
    )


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
