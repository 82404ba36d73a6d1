"""Holding Ctrl-C back until a piece of work is whole."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_interrupt() -> Iterator[list[int]]:
    """Deliver SIGINT when the block ends. The list given is empty until one has arrived.

    A second one is delivered at once, so that a user's model that never returns can be stopped.
    """
    arrived: list[int] = []
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield arrived
        return

    def note(number: int, frame: object) -> None:
        arrived.append(number)
        if len(arrived) > 1:
            arrived.clear()
            handler(number, None)

    signal.signal(signal.SIGINT, note)
    try:
        yield arrived
    finally:
        signal.signal(signal.SIGINT, handler)
    if arrived:
        handler(signal.SIGINT, None)
