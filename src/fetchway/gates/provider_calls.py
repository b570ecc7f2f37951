"""One attempt at a provider: charged before, settled after, and the provider rested if it is unwell."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from fetchway.calls import Call
from fetchway.gates.budgets import Budgets
from fetchway.providers.base import FetchReply, ProviderFailure, SearchReply
from fetchway.results import Code, Refused
from fetchway.rules.days import in_words

R = TypeVar("R", SearchReply, FetchReply)

_REST_AFTER_TIMEOUT = 30.0


class ProviderCalls:
    def __init__(self, budgets: Budgets) -> None:
        self._budgets = budgets
        # In memory: another gateway on the store may have a key that works.
        self._resting: dict[tuple[str, str], tuple[float, str]] = {}

    async def attempt(
        self,
        call: Call,
        service: str,
        name: str,
        quote: int,
        ask: Callable[[], Awaitable[R]],
        *,
        is_last: bool,
    ) -> R:
        """`service` is "search" or "fetch", which fail and are limited apart."""
        rests_until, cause = self._resting.get((service, name), (0.0, ""))
        if (rest := rests_until - time.monotonic()) > 0:
            raise ProviderFailure(f"{cause.rstrip('.')} (it is rested for {in_words(rest)} more).", rest=rest)
        async with call.until_deadline(f"waiting to ask {name}"):
            pass
        reservation = await self._budgets.charge(call, name, quote)
        try:
            reply = await _in_time(call, name, ask, call.time_left if is_last else call.time_left / 2)
        except ProviderFailure as failure:
            if failure.rest:
                self._resting[service, name] = (time.monotonic() + failure.rest, failure.reason)
            await self._budgets.settle(call, reservation, failure.cost)
            raise
        await self._budgets.settle(call, reservation, reply.cost)
        return reply


async def _in_time(call: Call, name: str, ask: Callable[[], Awaitable[R]], limit: float) -> R:
    try:
        async with asyncio.timeout(limit):
            return await ask()
    except TimeoutError:
        # A provider that was left only the end of a deadline has not shown that it is unwell.
        rest = _REST_AFTER_TIMEOUT if limit >= call.timeout / 5 else 0.0
        # It counts as free, as any call that brought no answer does, although the provider may yet bill it.
        raise ProviderFailure(f"{name} did not answer within {in_words(limit)}.", rest=rest) from None


def all_failed(causes: list[str], rests: list[float]) -> Refused:
    """`rests` holds each provider's rest, so that the refusal can say when one is back."""
    listed = "; ".join(cause.rstrip(".") for cause in causes)
    return Refused(
        Code.PROVIDER_ERROR,
        f"Every configured provider failed: {listed}.",
        retry_after=round(min(rests, default=0.0), 1) or None,
    )
