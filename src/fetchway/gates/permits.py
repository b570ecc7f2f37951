"""Leave to send one request: the host's turn has come, and the budgets have been charged."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from typing import NamedTuple

from fetchway.calls.context import Call
from fetchway.gates.budgets import Bill, BudgetGate, Price
from fetchway.gates.rate_limits import HostRateLimiter
from fetchway.rules.urls import Target
from fetchway.settings import Settings
from fetchway.store.engine import Engine
from fetchway.store.lookups import read_together


class Permit(NamedTuple):
    target: Target
    bill: Bill


class Permits:
    def __init__(
        self, settings: Settings, store: Engine, rate_limiter: HostRateLimiter, budgets: BudgetGate
    ) -> None:
        self._store = store
        self._rate_limiter = rate_limiter
        self._budgets = budgets
        self._must_warn = not (settings.contact or settings.user_agent)

    @asynccontextmanager
    async def for_page(
        self,
        call: Call,
        target: Target,
        crawl_delay: float,
        price: Price | None,
        confirm: Callable[[], Awaitable[None]] | None = None,
    ) -> AsyncIterator[Permit]:
        """No `price` is for a hop that an earlier one paid for. A provider too keeps the site's rate."""
        self._warn_if_anonymous()
        async with self._rate_limiter.acquire(call, target, crawl_delay):
            if confirm:
                await confirm()
            async with self._budgets.charged(call, price) if price else nullcontext(Bill()) as bill:
                yield Permit(target, bill)

    async def check_headroom(self, call: Call) -> None:
        """The charge alone would not notice that no tokens are left to return an answer with."""
        balances = await read_together(self._store, *self._budgets.balance_lookups(call))
        self._budgets.check_headroom(call, balances)

    @asynccontextmanager
    async def for_search(self, call: Call, price: Price) -> AsyncIterator[Bill]:
        self._warn_if_anonymous()
        async with self._budgets.charged(call, price) as bill:
            yield bill

    def _warn_if_anonymous(self) -> None:
        if self._must_warn:
            self._must_warn = False
            logging.getLogger("fetchway").warning(
                "No `contact` is set, so sites cannot tell whom to write to about these requests. "
                "Set it to an email address or a URL."
            )
