"""Runs blocking code that a deadline may abandon."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike in `asyncio.to_thread`, work that hangs holds up neither DNS look-ups nor the program's exit."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except (StopIteration, SystemExit) as error:
                # One cannot be set on an asyncio future, and the other would stop the loop.
                outcome.set_exception(RuntimeError(type(error).__name__))
            except Exception as error:
                outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(outcome)
