"""Safetensors files that carry the name and version of their format, and a checksum."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from scorpion_env._core import InputError, write_atomically

from .documents import parse_document

_KEY = "scorpion-env"  # all under one key, as the order of several would vary from file to file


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
            document = parse_document(text, path, kind, version)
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
