"""Threads for blocking work.

`ThreadPoolExecutor` refuses work once the interpreter starts to exit, which is when a gateway that nobody
closed writes its last log rows. It also delays that exit until a hung DNS look-up returns.
"""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Job = tuple[asyncio.Future[Any] | None, Callable[..., Any], tuple[Any, ...]]


class Threads:
    """Up to `limit` daemon threads, started on demand. With one, jobs run in the order given."""

    def __init__(self, name: str, limit: int) -> None:
        self._name = name
        self._limit = limit
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._started = 0

    def run(self, function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        """The job runs even if the future is cancelled."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._submit((future, function, arguments))
        return future

    def start(self, function: Callable[[], object]) -> None:
        self._submit((None, function, ()))

    def close(self) -> None:
        for _ in range(self._started):
            self._jobs.put(None)
        self._jobs, self._idle, self._started = SimpleQueue(), threading.Semaphore(0), 0

    def _submit(self, job: _Job) -> None:
        self._jobs.put(job)
        if self._started < self._limit and not self._idle.acquire(blocking=False):
            self._started += 1
            threading.Thread(
                target=_work, args=(self._jobs, self._idle), name=self._name, daemon=True
            ).start()


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    """On a thread of its own, so that work which hangs past its deadline holds up nothing else."""
    with closing(Threads("fetchway-task", 1)) as thread:
        return await thread.run(contextvars.copy_context().run, function, *arguments)


def _work(jobs: SimpleQueue[_Job | None], idle: threading.Semaphore) -> None:
    while job := jobs.get():
        _run(*job)
        del job  # Its arguments may be large.
        idle.release()


def _run(
    future: asyncio.Future[Any] | None, function: Callable[..., Any], arguments: tuple[Any, ...]
) -> None:
    result = None
    error: Exception | None = None
    try:
        result = function(*arguments)
    except (StopIteration, SystemExit) as raised:
        # One cannot be set on a future, and the other would stop the loop.
        error = RuntimeError(type(raised).__name__)
    except Exception as raised:
        error = raised
    if future:
        with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
            future.get_loop().call_soon_threadsafe(_settle, future, result, error)


def _settle(future: asyncio.Future[Any], result: object, error: Exception | None) -> None:
    if future.cancelled():
        return
    if error:
        future.set_exception(error)
    else:
        future.set_result(result)
