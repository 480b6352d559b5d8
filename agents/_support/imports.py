"""Importing what may be missing: the packages of an extra, and a user's own code."""

import importlib
import operator
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from scorpion_env._core import InputError

_DOTTED_NAME = re.compile(r"(?!\d)\w+(\.(?!\d)\w+)*")


class MissingExtraError(ImportError):
    """A package is needed that only one of the project's extras installs."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra installs it.

    Raises:
        MissingExtraError: The module, or one that it needs, is not installed.
    """
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name or module} is not installed; it comes with the extra '{extra}': "
            f"pip install 'scorpion-env[{extra}]'",
            name=error.name,
        ) from error


def import_named(text: str) -> Any:
    """Import `module:name` or `path/file.py:name`. A module may be in the current folder."""
    source, _, name = text.strip().rpartition(":")
    file = Path(source).expanduser() if source.endswith(".py") else None
    if not _DOTTED_NAME.fullmatch(name) or not (file or _DOTTED_NAME.fullmatch(source)):
        raise InputError(f"name your code as module:name, such as networks:small, not {text!r}")
    if file and not file.is_file():
        raise InputError(f"there is no file {source}")
    folder, wanted = (file.resolve().parent, file.stem) if file else (Path.cwd(), source)
    if str(folder) not in sys.path:  # It stays there, for worker processes to find the code too.
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(wanted)
    except ModuleNotFoundError as error:
        if not f"{wanted}.".startswith(f"{error.name}."):
            raise
        raise InputError(f"there is no module {wanted}, installed or in {folder}") from None
    if file and not file.samefile(getattr(module, "__file__", None) or folder):
        raise InputError(f"{source} has the name of another module, {wanted}; rename the file")
    try:
        return operator.attrgetter(name)(module)
    except AttributeError:
        where = getattr(module, "__file__", None) or wanted
        raise InputError(f"{where} defines no {name!r}") from None
