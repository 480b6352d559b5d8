"""The folder that keeps a job's settings, in `job.json`, and a file for each finished shard."""

import functools
import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

import scorpion_env
from scorpion_env import __version__
from scorpion_env._core import InputError

from .._storage.documents import read_document, write_document

_JOB_FORMAT = "scorpion-job"
_JOB_VERSION = 3  # Before it, an evaluation's settings held hashes of its agents, `fingerprints`.
_SHARD_FORMAT = "scorpion-shard"
_SHARD_VERSION = 1


def stored_settings(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the settings of the job in `folder`; they are empty if it holds none."""
    return _read_job(folder).get("settings", {})


def _read_job(folder: str | os.PathLike[str]) -> dict[str, Any]:
    file = Path(folder, "job.json")
    if not file.exists():
        return {}
    job = read_document(file, _JOB_FORMAT, _JOB_VERSION)
    if not isinstance(job.get("settings"), dict):
        raise InputError(f"{file} is damaged: it has no settings")
    return job


@functools.cache
def our_source_hash() -> str:
    """Return a hash of the source files of both packages."""
    packages = Path(scorpion_env.__file__).parent, Path(__file__).parents[1]
    files = (file for package in packages for file in sorted(package.rglob("[!.]*.py")))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


class ShardFolder:
    """Opens the folder of the job with these settings, or starts one in a new or empty folder.

    Raises:
        ValueError: The folder holds anything else, such as a job with other settings, or one that
            this release began before its source was edited.
    """

    def __init__(self, path: str | os.PathLike[str], settings: dict[str, Any]) -> None:
        self.path = Path(path)
        settings = json.loads(json.dumps(settings))  # as they read once stored
        job = _read_job(path) or self._start(settings)
        self.release, self._settings = job.get("release"), job["settings"]
        if self.release == __version__ and job.get("source") != our_source_hash():
            raise InputError(
                f"{self.path} was made with other source code of scorpion-env {__version__}, whose "
                "results may differ; undo the change to it, or choose another folder"
            )
        for key in [*settings, *self._settings]:
            there, here = self._settings.get(key), settings.get(key)
            if there != here and key != "fingerprints":
                raise InputError(
                    f"{self.path} was made with other settings: {key} is {json.dumps(there)} "
                    f"there and {json.dumps(here)} here; choose another folder"
                )

    def indices(self, name: str) -> set[int]:
        """Return the finished shards of the part of the job called `name`."""
        pattern = re.compile(rf"{re.escape(name)}-([0-9]+)\.json")
        matches = (pattern.fullmatch(file.name) for file in self.path.iterdir())
        return {int(match[1]) for match in matches if match}

    def read(self, name: str, index: int) -> dict[str, Any]:
        """Read a finished shard's result."""
        file = self._file(name, index)
        try:
            shard = read_document(file, _SHARD_FORMAT, _SHARD_VERSION)
            if shard.get("checksum") != self._checksum(file, shard.get("result")):
                raise InputError(f"{file} is damaged or belongs to another job")
        except InputError as error:
            raise InputError(f"{error}; delete it to have that shard run again") from None
        return shard["result"]

    def write(self, name: str, index: int, result: dict[str, Any]) -> None:
        """Store a shard's result, whole or not at all."""
        file = self._file(name, index)
        shard = {"result": result, "checksum": self._checksum(file, result)}
        write_document(file, _SHARD_FORMAT, _SHARD_VERSION, shard)

    def check_release(self) -> None:
        """Refuse to add to the shards of another release, whose agents and solver may differ."""
        if self.release != __version__:
            raise InputError(
                f"{self.path} holds an unfinished job of scorpion-env {self.release}, and this "
                f"is {__version__}; finish it with that release, or choose another folder"
            )

    def _start(self, settings: dict[str, Any]) -> dict[str, Any]:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, not a folder for shards")
        self.path.mkdir(parents=True, exist_ok=True)
        if any(not file.name.startswith(".") for file in self.path.iterdir()):
            raise InputError(f"{self.path} is not empty and has no job.json; choose another folder")
        job = {"release": __version__, "source": our_source_hash(), "settings": settings}
        write_document(self.path / "job.json", _JOB_FORMAT, _JOB_VERSION, job)
        return job

    def _file(self, name: str, index: int) -> Path:
        return self.path / f"{name}-{index:06}.json"

    def _checksum(self, file: Path, result: object) -> str:
        """Return a checksum of a result together with its job's settings and its file's name."""
        text = json.dumps([self._settings, file.name, result], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]
