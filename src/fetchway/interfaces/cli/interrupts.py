"""Ctrl-C ends the process at once, except while something is open that must be closed.

Catching KeyboardInterrupt is not enough: raised inside an import, it can come out as another error, or be
printed and ignored.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from fetchway.interfaces.cli import INTERRUPTED


def exit_on_interrupt() -> None:
    # A shell starts background jobs with the signal ignored, and they stay so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _exit)


@contextmanager
def orderly_interrupts() -> Iterator[None]:
    """Puts Python's own handler back, which `asyncio.run` turns into a cancellation."""
    if signal.getsignal(signal.SIGINT) is not _exit:
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, _exit)


def _exit(*_: object) -> None:
    os._exit(INTERRUPTED)
