"""Work as bytes, for another process or machine."""

import io
import sys
from typing import Any

import cloudpickle

from .shards import Work


class CopyError(Exception):
    """The work holds something that another process cannot have."""


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor) and value.device.type != "cpu":
            # Each worker would take its own share of the device's memory, if it has the device.
            raise CopyError(f"it holds a tensor on the device {value.device}")
        return super().reducer_override(value)


def pack(work: Work) -> bytes:
    """`work` and all that it holds, by value where another process could not import it."""
    packed = io.BytesIO()
    try:
        _Pickler(packed).dump(work)
    except MemoryError:
        raise
    except Exception as error:  # A user's object can raise anything.
        raise CopyError(str(error)) from error
    return packed.getvalue()


def unpack(packed: bytes) -> Work:
    """A copy of the work that was packed, whose arrays are its own to write to."""
    try:
        return cloudpickle.loads(packed)
    except MemoryError:
        raise
    except Exception as error:
        raise CopyError(f"a worker cannot load it ({type(error).__name__}: {error})") from error
