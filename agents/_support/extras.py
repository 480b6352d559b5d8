"""Imports of packages that come only with an extra."""

import importlib
from types import ModuleType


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
