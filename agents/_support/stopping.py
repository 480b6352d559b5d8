"""Deferring Ctrl-C and SIGTERM until the work in hand is saved."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType


class Terminated(KeyboardInterrupt):
    """SIGTERM arrived. It ends a program as Ctrl-C does."""


@contextlib.contextmanager
def deferred_stop(describe: Callable[[], str]) -> Iterator[Callable[[], bool]]:
    """Yield a function that says whether to stop. If so, raise after the block, with `describe()`.

    A second Ctrl-C stops at once. A second SIGTERM does not, as one that is sent both to a process
    and to its group arrives twice. A handler that the program had set for SIGTERM is called last.
    """
    received: list[int] = []
    main = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    before = {
        number: handler
        for number, handler in handlers.items()
        if main and (callable(handler) or (number, handler) == (signal.SIGTERM, signal.SIG_DFL))
    }

    def defer(number: int, _: FrameType | None) -> None:
        received.append(number)
        if number == signal.SIGINT:
            signal.signal(number, before[signal.SIGINT])

    for number in before:
        signal.signal(number, defer)
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if signal.SIGTERM in received:
        if callable(handler := before[signal.SIGTERM]):
            handler(signal.SIGTERM, None)
        raise Terminated(describe())
    if received:
        raise KeyboardInterrupt(describe())
