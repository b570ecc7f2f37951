"""Which worker processes exist: started on demand, reused while they are lean, and retired."""

import asyncio
from contextlib import suppress

from fetchway.runtime.threads import Threads
from fetchway.workers.process import Worker

# A worker that keeps a large text is set apart for that text, and retired when nobody asks for it.
_MOST_RESERVED = 2
_RESERVED_SECONDS = 15.0
# Starting a worker costs as much as thirty pages, so one that a large or slow job called for stays a while.
_MOST_SPARE = 1
_SPARE_SECONDS = 10.0


class Roster:
    def __init__(self, most_idle: int, threads: Threads) -> None:
        self._most_idle = most_idle
        self._threads = threads
        self._all: set[Worker] = set()
        self.idle: list[Worker] = []
        self._reserved: dict[Worker, asyncio.TimerHandle] = {}
        self._trimming: asyncio.TimerHandle | None = None

    def __len__(self) -> int:
        return len(self._all)

    def warm_up(self) -> None:
        if not self._all:
            with suppress(OSError):  # The first job will meet the same fault, and report it.
                self.idle.append(self._start("--warm"))

    def take(self, text_id: str | None, *, leave_idle: int) -> Worker:
        """The worker that keeps the text, or else an idle or a new one."""
        keeping = [
            worker for worker in (*self._reserved, *self.idle) if text_id and worker.text_id == text_id
        ]
        for worker in keeping[:1] + self.idle[leave_idle:][::-1]:
            if worker in self._all:
                self._unlist(worker)
                if worker.process.poll() is None:
                    return worker
                self.retire(worker)
        return self._start()

    def give_back(self, worker: Worker) -> None:
        self.idle.append(worker)
        if len(self.idle) > self._most_idle + _MOST_SPARE:
            self.retire(self.idle[0])
        if len(self.idle) > self._most_idle and not self._trimming:
            self._trimming = asyncio.get_running_loop().call_later(_SPARE_SECONDS, self._retire_spares)

    def reserve(self, worker: Worker) -> None:
        self._reserved[worker] = asyncio.get_running_loop().call_later(_RESERVED_SECONDS, self.retire, worker)
        if len(self._reserved) > _MOST_RESERVED:
            self.retire(next(iter(self._reserved)))

    def retire(self, worker: Worker) -> asyncio.Future[None]:
        self._unlist(worker)
        self._all.discard(worker)
        worker.kill()
        return self._threads.run(worker.clean_up)

    async def close(self) -> None:
        if self._trimming:
            self._trimming.cancel()
        await asyncio.gather(*[self.retire(worker) for worker in list(self._all)])

    def _retire_spares(self) -> None:
        self._trimming = None
        for worker in self.idle[: -self._most_idle]:
            self.retire(worker)

    def _start(self, *flags: str) -> Worker:
        worker = Worker(*flags)
        self._all.add(worker)
        return worker

    def _unlist(self, worker: Worker) -> None:
        if timer := self._reserved.pop(worker, None):
            timer.cancel()
        if worker in self.idle:
            self.idle.remove(worker)
