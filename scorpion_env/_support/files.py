"""Write files whole or not at all."""

import contextlib
import os
import time
import uuid
from pathlib import Path

from .checks import SetupError

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def shipped(path: Path) -> Path:
    """Return `path`, a file or folder that comes with the package, if it is there to be opened."""
    if path.exists():
        return path
    if archive := next((parent for parent in path.parents if parent.is_file()), None):
        raise SetupError(
            f"{path.name} cannot be read, as scorpion-env is imported from the zip archive "
            f"{archive}: install it with pip, or unpack the archive"
        )
    raise SetupError(f"{path} is missing: reinstall scorpion-env")


def write_atomically(path: str | os.PathLike[str], data: bytes | str) -> None:
    """Replace the file at `path` with `data`; text is written as UTF-8."""
    path = Path(path)
    temporary = path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}.partial{path.suffix}")
    try:
        with temporary.open("wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    except OSError as error:  # Name the file that was asked for.
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _replace(new: Path, old: Path) -> None:
    """Rename `new` to `old`, with retries: Windows refuses while another program has it open."""
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            new.replace(old)
            return
        time.sleep(pause)
    new.replace(old)
