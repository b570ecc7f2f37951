"""Stops a run that is stuck in a loop."""

import hashlib
from collections import OrderedDict

from fetchway.calls.context import Call
from fetchway.results import Code, Refused
from fetchway.rules.days import iso
from fetchway.store import calls
from fetchway.store.engine import Engine

ALLOWED = 5
WINDOW = 600.0
_CALLS_REMEMBERED = 20_000


class Repeats:
    """Counts this gateway's calls in memory, and other gateways' in the call log, so a hit writes nothing."""

    def __init__(self, store: Engine, gateway_id: int) -> None:
        self._store = store
        self._gateway_id = gateway_id
        self._times: OrderedDict[int, list[float]] = OrderedDict()

    async def check(self, call: Call, identity: object) -> None:
        if not call.run:
            return
        described = repr((call.caller.name, call.run, call.tool, identity)).encode()
        fingerprint = int.from_bytes(hashlib.blake2b(described, digest_size=8).digest(), signed=True)
        since = call.began_at - WINDOW
        elsewhere = await calls.repeats_elsewhere(self._store, fingerprint, iso(since), self._gateway_id)
        times = [time for time in self._times.get(fingerprint, ()) if time > since]
        if len(times) + elsewhere >= ALLOWED:
            raise Refused(
                Code.REPEATED_CALL,
                f"This run has already made this exact call {ALLOWED} times in ten minutes. "
                "Use the earlier result, change the arguments, or answer with what you have.",
                retry_after=round(times[0] - since, 1) if times else None,
            )
        call.fingerprint = fingerprint
        self._times[fingerprint] = [*times, call.began_at]
        self._times.move_to_end(fingerprint)
        if len(self._times) > _CALLS_REMEMBERED:
            self._times.popitem(last=False)
