"""Files that carry the name and version of their format: JSON, and safetensors with a checksum."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from scorpion_env._core import InputError, write_atomically

MAX_BYTES = 64 * 2**20
_KEY = "scorpion-env"  # all metadata under one key, as the order of several would vary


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
    return _parse(path.read_bytes(), path, kind, version)


def _parse(text: str | bytes, path: Path, kind: str, version: int) -> dict[str, Any]:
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


def write_arrays(
    path: Path, kind: str, version: int, arrays: dict[str, np.ndarray], content: dict[str, Any]
) -> None:
    """Write named arrays and JSON `content`, whole or not at all."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    document = {"format": kind, "version": version, **content}
    document["sha256"] = _checksum(arrays, document)
    write_atomically(path, safetensors.numpy.save(arrays, {_KEY: json.dumps(document)}))


def read_arrays(
    path: Path, kind: str, version: int
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Read a file in the format `kind`, of `version` at the latest.

    Raises:
        ValueError: The file is damaged, of another format or of a later version.
    """
    path.open("rb").close()  # for the usual error, which names the path
    try:
        with safetensors.safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_KEY, "{}")
            document = _parse(text, path, kind, version)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged or is not a safetensors file ({error})") from None
    if document.pop("sha256", None) != _checksum(arrays, document):
        raise InputError(f"{path} is damaged: its contents do not match its checksum")
    return arrays, document


def _checksum(arrays: dict[str, np.ndarray], document: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(document).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()
