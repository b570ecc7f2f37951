"""Workers that outlive their gateway and serve the next, since starting one costs more than most tests."""

import os
import sys

from fetchway.workers import process, roster

_MOST = 4
_LEAN_BYTES = 200 * 2**20


def _conditions():
    """What a worker takes from the process that starts it."""
    return os.getpid(), sys.executable, tuple(sys.path), tuple(map(os.environ.get, process._INHERITED))


class SpareWorkers:
    def __init__(self):
        self.is_sharing = False
        self._waiting = []

    def share(self, monkeypatch):
        """For one test: a gateway that closes leaves its idle workers here, and the next one takes them."""
        close = roster.Roster.close

        async def hand_over_and_close(closing):
            for worker in list(filter(_can_serve_again, closing.idle)):
                closing.idle.remove(worker)
                closing._all.remove(worker)
                self._keep(worker)
            await close(closing)

        monkeypatch.setattr(roster.Roster, "close", hand_over_and_close)
        monkeypatch.setattr(roster, "Worker", self._take)
        monkeypatch.setattr(self, "is_sharing", True)

    @property
    def pids(self):
        return {worker.process.pid for worker in self._waiting}

    def close(self):
        while self._waiting:
            _end(self._waiting.pop())

    def _take(self, *flags):
        conditions = _conditions()
        for worker in self._waiting[::-1]:
            if worker.conditions == conditions and self._claim(worker):
                return worker
        worker = process.Worker(*flags)
        worker.conditions = conditions
        return worker

    def _keep(self, worker):
        worker.text_id = None
        self._waiting.append(worker)
        for oldest in self._waiting[:-_MOST]:
            if self._claim(oldest):
                _end(oldest)

    def _claim(self, worker):
        """Each gateway has its own thread, and only one of them can remove a worker."""
        try:
            self._waiting.remove(worker)
        except ValueError:
            return False
        return True


def _can_serve_again(worker):
    return (
        hasattr(worker, "conditions")
        and worker.process.poll() is None
        and worker.measure_memory() < _LEAN_BYTES
    )


def _end(worker):
    if worker.conditions[0] == os.getpid():  # A forked child has its parent's list.
        worker.kill()
        worker.clean_up()


SPARE_WORKERS = SpareWorkers()
