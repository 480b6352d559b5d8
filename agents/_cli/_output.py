"""Where commands put their results."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import click

from scorpion_env._core import InputError


def print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(content, indent=2))


def prepare_file(path: Path) -> None:
    """Make the folder for `path`, and fail now, not after a long job, if it cannot be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file's name")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
