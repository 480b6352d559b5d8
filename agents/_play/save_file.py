"""The file that holds the games, statistics and settings. No fault in it loses what it held."""

import itertools
import logging
import sys
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from scorpion_env._core import InputError

from .._storage.documents import read_document, write_document
from .saved import FORMAT, VERSION, Saved, first_fault, read_saved

_log = logging.getLogger(__name__)


class SaveFile:
    """`play.json` in a folder, which one server at a time may use.

    When it cannot be written, play goes on from memory and `warning` says why.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / "play.json"
        self._lock = FileLock(folder / "play.lock", thread_local=False)
        self._writable = False
        self._fault: str | None = None
        self._notice: str | None = None

    @property
    def warning(self) -> str | None:
        """What the player should know about the file, if anything."""
        return " ".join(filter(None, (self._notice, self._fault))) or None

    def dismiss_notice(self) -> None:
        """Stop mentioning that a damaged file was set aside."""
        self._notice = None

    def open(self) -> Saved:
        """Take the folder and read the file; a damaged one is set aside.

        Raises:
            InputError: Another server has the folder, or a later release wrote the file.
        """
        self._take_folder()
        try:
            return self._read()
        except BaseException:
            self.close()
            raise

    def write(self, saved: Saved) -> None:
        """Replace the file, whole or not at all. After a failure, the next write tries again."""
        if not self._writable:
            return
        try:
            write_document(self.path, FORMAT, VERSION, saved.model_dump())
        except OSError as error:
            self._cannot_write(error)
        else:
            self._fault = None

    def close(self) -> None:
        """Let another server have the folder."""
        self._writable = False
        self._lock.release()

    def _take_folder(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"another `scorpion play` keeps its games in {self.path.parent}: "
                "use that one, or give this one another --data-dir"
            ) from None
        except OSError as error:
            self._cannot_write(error)
        else:
            self._writable = True

    def _read(self) -> Saved:
        if not self.path.exists():
            return Saved()
        try:
            content = read_document(self.path, FORMAT, version=sys.maxsize)
        except InputError as error:
            return self._set_aside(str(error))
        del content["format"]
        if (version := content.pop("version")) > VERSION:
            raise InputError(
                f"{self.path} has format version {version}, and this release reads up to "
                f"{VERSION}: upgrade scorpion-env, or give another --data-dir"
            )
        try:
            return read_saved(content, version)
        except (ValidationError, InputError) as error:
            cause = first_fault(error) if isinstance(error, ValidationError) else error
            return self._set_aside(f"{self.path} is damaged ({cause})")

    def _set_aside(self, cause: str) -> Saved:
        names = (self.path.with_name(f"play.damaged-{n}.json") for n in itertools.count(1))
        aside = next(name for name in names if not name.exists())
        outcome = "It is left as it is"
        if self._writable:
            try:
                self.path.rename(aside)
                outcome = f"It is set aside as {aside.name}"
            except OSError as error:
                self._writable = False
                self._cannot_write(error)
        self._notice = f"{cause}. {outcome}, and games and statistics start afresh."
        _log.warning(self._notice)
        return Saved()

    def _cannot_write(self, error: OSError) -> None:
        fault = f"Your play is not being saved in {self.path.parent}: {error.strerror or error}."
        if fault != self._fault:
            _log.warning(fault)
        self._fault = fault
