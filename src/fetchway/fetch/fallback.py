"""When the next fetcher is tried, and which failure the caller hears of."""

from collections.abc import Iterator, Sequence

from fetchway.fetch.converter import UNREADABLE
from fetchway.gates.budgets import PastUsd
from fetchway.gates.circuit_breaker import all_failed
from fetchway.providers.base import ProviderFailure
from fetchway.results import Code, Refused
from fetchway.rules.wording import cause_and_advice


class Fallback:
    """Yields the names of the fetchers that are worth trying, given the failures that were recorded."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._failures: list[Refused | ProviderFailure] = []
        self._unaffordable: PastUsd | None = None

    def __iter__(self) -> Iterator[str]:
        for name in self._names:
            if (
                self._failures
                and isinstance(last := self._failures[-1], Refused)
                and not _another_may_succeed(last)
            ):
                return
            of_page = self._last_of_page()
            if name != "browser" or of_page is None or of_page.code == Code.NEEDS_JAVASCRIPT:
                yield name

    def record(self, name: str, failure: Refused | ProviderFailure) -> None:
        if isinstance(failure, PastUsd):
            self._unaffordable = failure
            return
        if isinstance(failure, ProviderFailure):
            failure = failure.target or failure
        elif name != "browser" and (earlier := self._last_of_page()):
            # What the browser made of a shell outranks a later fetcher's advice to use one.
            failure = earlier if earlier.code == failure.code == Code.NEEDS_JAVASCRIPT else failure
        self._failures.append(failure)

    def refusal(self) -> Refused:
        last = self._failures[-1] if self._failures else None
        if self._unaffordable and (not isinstance(last, Refused) or _another_may_succeed(last)):
            # The provider might have had the page, so this must not be remembered for callers who can pay.
            refusal = self._unaffordable.refusal
            causes = [f"{_cause(failure).rstrip('.')}." for failure in self._failures]
            return Refused(refusal.code, " ".join([*causes, refusal.reason]), retry_after=refusal.retry_after)
        if isinstance(last, Refused):
            return last
        cooldowns = [failure.cooldown for failure in self._failures if isinstance(failure, ProviderFailure)]
        return all_failed([_cause(failure) for failure in self._failures], cooldowns)

    def _last_of_page(self) -> Refused | None:
        """The latest failure that was about the page, rather than about a provider."""
        return next((failure for failure in reversed(self._failures) if isinstance(failure, Refused)), None)


def _cause(failure: Refused | ProviderFailure) -> str:
    """A refusal's advice is left out, since it is no longer the last word."""
    return cause_and_advice(failure)[0] if isinstance(failure, Refused) else failure.reason


def _another_may_succeed(refused: Refused) -> bool:
    """Never true of a refusal by policy or by the site. A 5xx with Retry-After asks us to stay away."""
    refusal = refused.refusal
    # Some sites turn robots away with a status of their own, such as 999.
    is_5xx = refusal.status in range(500, 600)
    is_outage = refused.code == Code.HTTP_ERROR and is_5xx and not refusal.retry_after
    return is_outage or refused.code in (Code.NETWORK_ERROR, *UNREADABLE)
