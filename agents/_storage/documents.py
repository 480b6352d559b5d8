"""JSON files that carry the name and version of their format."""

import json
from pathlib import Path
from typing import Any

from scorpion_env._core import InputError, write_atomically

MAX_BYTES = 64 * 2**20


def write_document(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    """Write `content`, whole or not at all."""
    text = json.dumps({"format": kind, "version": version, **content}, indent=2)
    write_atomically(path, f"{text}\n")


def read_document(path: Path, kind: str, version: int) -> dict[str, Any]:
    """Read a file in the format `kind`, of `version` at the latest.

    Raises:
        ValueError: The file is too large, damaged, of another format or of a later version.
    """
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is not a {kind} file: it is over {MAX_BYTES >> 20} MiB")
    return parse_document(path.read_bytes(), path, kind, version)


def parse_document(text: str | bytes, path: Path, kind: str, version: int) -> dict[str, Any]:
    """Do as `read_document` does, for `text` that has been read from `path`."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged or is not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != kind:
        raise InputError(f"{path} is not a {kind} file")
    found = document.get("version")
    if type(found) is not int or found < 1:
        raise InputError(f"{path} is damaged: its format version is {found!r}")
    if found > version:
        raise InputError(
            f"{path} has format version {found}, and this release reads up to {version}; "
            "upgrade scorpion-env"
        )
    return document
