"""Starts workers on demand, and replaces one that dies or passes a deadline.

They are plain subprocesses: `multiprocessing` would run a script with no main guard a second time.
"""

import asyncio
import logging
import os
import subprocess
import sys
from contextlib import suppress
from typing import Any

from fetchway.calls import Call
from fetchway.results import Code, Refused
from fetchway.threads import Threads
from fetchway.workers import frames

logger = logging.getLogger("fetchway")

# A job that takes longer gives up its place, so that slow pages cannot fill the pool.
_SLOW_JOB = 1.0
_MOST_SLOW_JOBS = 4
# A worker keeps the memory of its largest job, so it is replaced after one this large.
_LARGE_PAYLOAD = 5 * 2**20
# Workers parse hostile files, so they see no API key or other secret.
_INHERITED = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "LANG", "LD_LIBRARY_PATH", "PYTHONHOME")


class _Worker:
    def __init__(self, *flags: str) -> None:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        # -P keeps the working folder, which may be someone else's repository, off the import path.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fetchway.workers", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )

    def ask(self, job: dict[str, Any], payload: bytes) -> tuple[Any, bytes]:
        assert self.process.stdin and self.process.stdout
        frames.write(self.process.stdin, job, payload)
        return frames.read(self.process.stdout)

    def clean_up(self) -> None:
        with suppress(OSError), self.process:
            pass


class WorkerPool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._places = asyncio.Semaphore(size)
        self._threads = Threads("fetchway-worker", size + _MOST_SLOW_JOBS + 1)
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._slow: set[_Worker] = set()

    def warm_up(self) -> None:
        """Starts the first worker ahead of need, so that it loads while a page downloads."""
        if not self._workers:
            with suppress(OSError):  # The first job will meet the same fault, and report it.
                self._idle.append(self._start("--warm"))

    async def run(
        self, call: Call, name: str, payload: bytes = b"", /, **arguments: Any
    ) -> tuple[Any, bytes]:
        async with call.until_deadline("reading the page"):
            job = {"name": name, "seconds": call.time_left, "arguments": arguments}
            reply, result_payload = await self._ask(job, payload)
        if "refusal" in reply:
            raise Refused.from_dict(reply["refusal"])
        if "traceback" in reply:
            logger.error("A worker's %s job failed:\n%s", name, reply["traceback"])
            raise _failed("met a bug")
        return reply["result"], result_payload

    async def close(self) -> None:
        self._idle.clear()
        await asyncio.gather(*[self._retire(worker) for worker in list(self._workers)])
        self._threads.close()

    async def _ask(self, job: dict[str, Any], payload: bytes) -> tuple[Any, bytes]:
        await self._places.acquire()
        try:
            worker = self._take_idle() or self._start()
        except OSError as error:
            self._places.release()
            raise _failed(f"could not start ({error})") from None
        timer = asyncio.get_running_loop().call_later(_SLOW_JOB, self._set_aside, worker)
        is_reusable = False
        try:
            answer = await self._threads.run(worker.ask, job, payload)
            is_reusable = len(payload) < _LARGE_PAYLOAD
            return answer
        except (frames.BrokenFrame, OSError, ValueError):
            logger.error("A worker died during a %s job.", job["name"])
            raise _failed("died") from None
        finally:
            timer.cancel()
            if worker in self._slow:
                self._slow.remove(worker)
            else:
                self._places.release()
            if is_reusable and len(self._workers) - len(self._slow) <= self._size:
                self._idle.append(worker)
            elif worker in self._workers:
                self._retire(worker)

    def _start(self, *flags: str) -> _Worker:
        worker = _Worker(*flags)
        self._workers.add(worker)
        return worker

    def _take_idle(self) -> _Worker | None:
        while self._idle:
            worker = self._idle.pop()
            if worker.process.poll() is None:
                return worker
            self._retire(worker)
        return None

    def _set_aside(self, worker: _Worker) -> None:
        if len(self._slow) < _MOST_SLOW_JOBS:
            self._slow.add(worker)
            self._places.release()

    def _retire(self, worker: _Worker) -> asyncio.Future[None]:
        self._workers.remove(worker)
        worker.process.kill()
        return self._threads.run(worker.clean_up)


def _failed(how: str) -> Refused:
    return Refused(
        Code.INTERNAL_ERROR, f"The process that reads pages {how}. Try once more, or use another source."
    )
