"""Write a run's figures for TensorBoard.

The usual writer works on a thread of its own, where a full disk ends in a traceback. This one
writes at once, so the error reaches the caller.
"""

import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from .._storage.run_folder import Row


class EventLog:
    """A new file of events. It tells TensorBoard to drop what older files have from `step` on."""

    def __init__(self, folder: Path, step: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._append(file_version="brain.Event:2")
        self._append(step=step, session_log=SessionLog(status=SessionLog.START))

    def add(self, row: Row) -> None:
        values = [
            Summary.Value(tag=name, simple_value=row[name]) for name in row if name != "steps"
        ]
        self._append(step=int(row["steps"]), summary=Summary(value=values))

    def _append(self, **fields: Any) -> None:
        try:
            with self._path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
