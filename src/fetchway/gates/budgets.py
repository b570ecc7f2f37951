"""Budgets of calls, dollars and tokens. A charge comes before the request, so a crash never overspends."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

from fetchway.calls.context import Call
from fetchway.results import Code, Refused
from fetchway.rules.days import day_of, in_words
from fetchway.rules.money import to_micro, to_usd
from fetchway.runtime.cancellation import uninterrupted
from fetchway.settings import Settings
from fetchway.store import spending
from fetchway.store.engine import Engine, Row
from fetchway.store.lookups import Lookup
from fetchway.store.spending import ALL, EVERYONE, PROVIDER, RUN, Account, Amount


class _Limits(NamedTuple):
    outbound: int | None = None
    usd: float | None = None
    tokens: int | None = None


class Price(NamedTuple):
    """One outbound call, and for a provider the most that it can cost."""

    provider: str | None = None
    micro_usd: int = 0


@dataclass(slots=True)
class Bill:
    """What a call has cost. It stands at its price until the provider's answer says otherwise."""

    micro_usd: int = 0


class PastDailyUsd(Refused):
    """The price is more than is left, so something cheaper may still be afforded."""


class BudgetGate:
    def __init__(self, settings: Settings, store: Engine) -> None:
        self._settings = settings
        self._store = store

    def balance_lookups(self, call: Call) -> list[Lookup]:
        return [spending.balance_lookup(account) for account in self._accounts(call)]

    def check_headroom(self, call: Call, balances: Sequence[Row | None]) -> None:
        """Refuses early, before robots.txt or a wait. Only the charge is exact."""
        for (account, limits), used in zip(self._accounts(call).items(), balances, strict=True):
            self._check(account, limits, Amount(*used or ()), Amount(outbound=1, tokens=1))

    @asynccontextmanager
    async def charged(self, call: Call, price: Price) -> AsyncIterator[Bill]:
        """Charges the price on the way in, and settles the difference to the bill on the way out."""
        accounts, bill = await self._charge(call, price), Bill(price.micro_usd)
        try:
            yield bill
        finally:
            if difference := bill.micro_usd - price.micro_usd:
                await self._settle(call, accounts, difference)

    @uninterrupted
    async def _charge(self, call: Call, price: Price) -> list[Account]:
        accounts = self._accounts(call)
        if price.provider:
            daily = [account for account in accounts if account.scope == ALL]
            accounts |= {account._replace(scope=PROVIDER + price.provider): _Limits() for account in daily}
        await self._add(accounts, Amount(outbound=1, micro_usd=price.micro_usd))
        call.outbound += 1
        call.micro_usd += price.micro_usd
        return list(accounts)

    @uninterrupted
    async def _settle(self, call: Call, accounts: list[Account], difference: int) -> None:
        amounts = dict.fromkeys(accounts, Amount(micro_usd=difference))
        await self._store.write(spending.add(amounts, self._store.now()))
        call.micro_usd += difference

    async def charge_tokens(self, call: Call, tokens: int) -> None:
        """With no limit on tokens a hit writes nothing here, and the call log counts them in its batch."""
        if self._settings.daily_tokens is not None or call.caller.daily_tokens is not None:
            daily = {account: limits for account, limits in self._accounts(call).items() if account.day}
            await self._add(daily, Amount(tokens=tokens))
            call.tokens_charged = True

    async def _add(self, accounts: dict[Account, _Limits], wanted: Amount) -> None:
        def check(account: Account, used: Amount) -> None:
            self._check(account, accounts[account], used, wanted)

        await self._store.write(spending.add(dict.fromkeys(accounts, wanted), self._store.now(), check))

    def _accounts(self, call: Call) -> dict[Account, _Limits]:
        day = day_of(self._store.now(), self._settings.timezone).name
        accounts = {
            Account(owner, day, ALL): _Limits(limits.daily_budget, limits.daily_usd, limits.daily_tokens)
            for owner, limits in ((call.caller.name, call.caller), (EVERYONE, self._settings))
        }
        if call.run:
            accounts[Account(call.caller.name, "", RUN + call.run)] = _Limits(self._settings.run_budget)
        return accounts

    def _check(self, account: Account, limits: _Limits, used: Amount, wanted: Amount) -> None:
        if wanted.outbound and limits.outbound is not None and used.outbound >= limits.outbound:
            if not account.day:
                raise Refused(
                    Code.BUDGET_EXCEEDED,
                    f"This run has used its `run_budget` of {limits.outbound:,} outbound calls, which resets "
                    "only with a new run. Cached pages are still served; answer with what you have.",
                )
            raise self._exceeded(account, f"`daily_budget` of {limits.outbound:,} outbound calls is used up")
        if wanted.micro_usd and limits.usd is not None:
            left = max(to_micro(limits.usd) - used.micro_usd, 0)
            if wanted.micro_usd > left:
                price = f"${to_usd(left):g} is left, and this call may cost ${to_usd(wanted.micro_usd):g}"
                what = f"`daily_usd` of ${limits.usd:g} is used up ({price})"
                raise self._exceeded(account, what, kind=PastDailyUsd)
        if wanted.tokens and limits.tokens is not None and used.tokens + wanted.tokens > limits.tokens:
            left = max(limits.tokens - used.tokens, 0)
            state = (
                f"has only {left:,} left, and this result needs {wanted.tokens:,}" if left else "is used up"
            )
            advice = "Ask for a smaller max_length, or answer" if left else "Answer"
            raise self._exceeded(account, f"`daily_tokens` of {limits.tokens:,} {state}", advice)

    def _exceeded(
        self,
        account: Account,
        what: str,
        advice: str = "Cached pages are still served; answer",
        kind: type[Refused] = Refused,
    ) -> Refused:
        now, timezone = self._store.now(), self._settings.timezone
        wait = day_of(now, timezone).ends_at - now
        return kind(
            Code.BUDGET_EXCEEDED,
            f"{'This key' if account.owner else 'The gateway'}'s {what}; it resets at midnight {timezone}, "
            f"in {in_words(wait)}. {advice} with what you have.",
            retry_after=round(wait, 1),
        )
