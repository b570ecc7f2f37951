"""Shares the workers fairly: between callers, and between small and large jobs."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple

from fetchway.calls.context import Call
from fetchway.results import Code, Refused
from fetchway.runtime.semaphores import FairSemaphore, KeyedSemaphore
from fetchway.runtime.spool import Spool
from fetchway.runtime.threads import Threads
from fetchway.workers import frames
from fetchway.workers.process import Worker
from fetchway.workers.roster import Roster

logger = logging.getLogger("fetchway")

_LARGE_JOB = 2 * 2**20
# A job that takes longer gives up its place, so that slow pages cannot fill a lane.
_SLOW_JOB_SECONDS = 1.0
_MOST_SLOW_SMALL_JOBS, _MOST_SLOW_LARGE_JOBS = 4, 1
_WATCH_INTERVAL = 0.05
# A worker keeps the memory of its largest job, so it is replaced after either of these.
_BLOATING_PAYLOAD = 5 * 2**20
_BLOATED_MEMORY = 300 * 2**20
_WAITING = "waiting for a worker to read the page"


class Deferred(NamedTuple):
    """A payload that is read only once a worker is free for it, so that a queue of jobs holds no bytes."""

    size: int
    load: Callable[[], Awaitable[bytes | Spool]]
    # For a text that the worker keeps. A worker that has it already is sent no payload.
    text_id: str | None = None

    @classmethod
    def of(cls, payload: bytes | Spool) -> "Deferred":
        async def load() -> bytes | Spool:
            return payload

        return cls(len(payload), load)


class _Lane:
    def __init__(self, size: int, most_slow: int) -> None:
        self.places = FairSemaphore(size)
        self._most_slow = most_slow
        self._slow: set[Worker] = set()

    def set_aside(self, worker: Worker) -> None:
        if worker not in self._slow and len(self._slow) < self._most_slow:
            self._slow.add(worker)
            self.places.release()

    def leave(self, worker: Worker | None) -> None:
        if worker in self._slow:
            self._slow.remove(worker)
        else:
            self.places.release()


class WorkerPool:
    """Small and large jobs each have their own lane, so that a small page never waits for a large one."""

    def __init__(self, size: int, memory_limit: int) -> None:
        self._memory_limit = memory_limit
        self._small = _Lane(size, _MOST_SLOW_SMALL_JOBS)
        self._large = _Lane(size, _MOST_SLOW_LARGE_JOBS)
        self._threads = Threads(
            "fetchway-worker", 2 * size + _MOST_SLOW_SMALL_JOBS + _MOST_SLOW_LARGE_JOBS + 1
        )
        self._roster = Roster(size, self._threads)
        self._large_texts = KeyedSemaphore(1)
        self._large_results = FairSemaphore(size + _MOST_SLOW_LARGE_JOBS)

    @property
    def has_started(self) -> bool:
        return len(self._roster) > 0

    def warm_up(self) -> None:
        """Starts the first worker ahead of need, so that it loads while a page downloads."""
        self._roster.warm_up()

    @asynccontextmanager
    async def room_for_result(self, call: Call, payload_size: int) -> AsyncIterator[None]:
        """To hold around a job and the storing of its result, or large ones pile up behind a slow store."""
        async with AsyncExitStack() as held:
            if payload_size >= _LARGE_JOB:
                async with call.waiting(_WAITING):
                    await _take_place(self._large_results, call, payload_size)
                held.callback(self._large_results.release)
            yield

    async def run(
        self,
        call: Call,
        name: str,
        payload: bytes | Spool | Deferred = b"",
        /,
        *,
        if_out_of_time: Refused | None = None,
        **arguments: Any,
    ) -> tuple[Any, bytes]:
        """Runs one of `jobs.JOBS`, and returns its JSON value and its bytes.

        A job that sets a `cpu_limit` comes with the refusal for passing it.
        """
        payload = payload if isinstance(payload, Deferred) else Deferred.of(payload)
        lane = self._large if payload.size >= _LARGE_JOB else self._small
        async with AsyncExitStack() as held:
            async with call.waiting(_WAITING):
                if payload.text_id and lane is self._large:
                    # One after another, so that all of them find the worker that keeps the text.
                    await held.enter_async_context(self._large_texts.hold(payload.text_id))
                await _take_place(lane.places, call, payload.size)
            job = {"name": name, "seconds": call.time_left, "arguments": arguments}
            reply, result_payload = await self._run_in_place(call, lane, job, payload, if_out_of_time)
        if "refusal" in reply:
            raise Refused.from_dict(reply["refusal"])
        if "traceback" in reply:
            logger.error("A worker's %s job failed:\n%s", name, reply["traceback"])
            raise _failed("met a bug")
        return reply["result"], result_payload

    async def close(self) -> None:
        await self._roster.close()
        self._threads.close()

    async def _run_in_place(
        self, call: Call, lane: _Lane, job: dict[str, Any], payload: Deferred, if_out_of_time: Refused | None
    ) -> tuple[Any, bytes]:
        worker, is_sound = None, True
        try:
            async with call.until_deadline("reading the page"):
                worker = self._take(payload)
                is_kept = payload.text_id and worker.text_id == payload.text_id
                content = b"" if is_kept else await payload.load()
                is_sound = False
                reply, result_payload = await self._ask(worker, lane, job, content, if_out_of_time)
                is_sound = "traceback" not in reply
                worker.text_id = payload.text_id or worker.text_id
                return reply, result_payload
        finally:
            if worker:
                self._dismiss(worker, payload, is_sound=is_sound)
            lane.leave(worker)

    def _take(self, payload: Deferred) -> Worker:
        try:
            # A worker that such a job takes never returns, so one that is loaded stays for small pages.
            return self._roster.take(payload.text_id, leave_idle=int(payload.size >= _BLOATING_PAYLOAD))
        except OSError as error:
            raise _failed(f"could not start ({error})") from None

    async def _ask(
        self,
        worker: Worker,
        lane: _Lane,
        job: dict[str, Any],
        content: bytes | Spool,
        if_out_of_time: Refused | None,
    ) -> tuple[Any, bytes]:
        began = time.monotonic()
        answer = self._threads.run(worker.ask, job, content)
        try:
            await asyncio.wait([answer], timeout=_WATCH_INTERVAL)
            while not answer.done():
                await asyncio.wait([answer], timeout=_WATCH_INTERVAL)
                if worker.measure_memory() > self._memory_limit:
                    raise self._out_of_memory()
                if time.monotonic() - began > _SLOW_JOB_SECONDS:
                    lane.set_aside(worker)
            return answer.result()
        except (frames.BrokenFrame, OSError, ValueError):
            if if_out_of_time is not None and await self._threads.run(worker.ran_out_of_time):
                raise if_out_of_time from None
            logger.error("A worker died during a %s job.", job["name"])
            raise _failed("died") from None
        finally:
            if not answer.cancel():
                answer.exception()  # Marks it as seen, or asyncio would log it.

    def _dismiss(self, worker: Worker, payload: Deferred, *, is_sound: bool) -> None:
        is_bloated = payload.size >= _BLOATING_PAYLOAD or worker.peak_memory >= _BLOATED_MEMORY
        if is_sound and payload.size >= _LARGE_JOB and payload.text_id and worker.text_id == payload.text_id:
            self._roster.reserve(worker)
        elif is_sound and not is_bloated:
            self._roster.give_back(worker)
        else:
            self._roster.retire(worker)

    def _out_of_memory(self) -> Refused:
        return Refused(
            Code.TOO_LARGE,
            f"Reading this page takes more than {self._memory_limit:,} bytes of memory. Use another source, "
            "or have an operator raise `worker_memory`.",
        )


async def _take_place(places: FairSemaphore, call: Call, payload_size: int) -> None:
    size_class = payload_size.bit_length() // 2
    await places.acquire(call.caller.name, (call.run, call.queued, size_class))


def _failed(how: str) -> Refused:
    return Refused(
        Code.INTERNAL_ERROR, f"The process that reads pages {how}. Try once more, or use another source."
    )
