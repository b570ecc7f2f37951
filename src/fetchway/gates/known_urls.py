"""`known_urls_only`: a run fetches only URLs that it has met, so it cannot build one around a secret."""

from collections.abc import Sequence

from fetchway.calls.arguments import TrustArguments
from fetchway.calls.context import Call
from fetchway.results import Code, Refused
from fetchway.rules import urls
from fetchway.rules.urls import Target
from fetchway.store import known_urls
from fetchway.store.engine import Engine

LIFETIME = 86400.0
# Longer, which also makes them the last to go when a run is full of links.
TRUSTED_LIFETIME = 7 * 86400.0
MOST_PER_RUN = 20_000


class KnownUrls:
    def __init__(self, store: Engine, *, is_on: bool) -> None:
        self.is_on = is_on
        self._store = store

    async def check(self, call: Call, target: Target) -> None:
        if not call.run:
            raise Refused(
                Code.UNSEEN_URL,
                "`known_urls_only` is on, and this call has no run, so it knows no URLs. "
                "Pass `run`, or the header X-Fetchway-Run for MCP over HTTP.",
            )
        if not await known_urls.has(self._store, call.caller.name, call.run, target.key):
            raise Refused(
                Code.UNSEEN_URL,
                "`known_urls_only` is on, and this run has not met this exact URL in a search result, a "
                "fetched page or the user's message. Search for it, or use a link exactly as a page gave it.",
            )

    async def add(self, call: Call, keys: Sequence[str], lifetime: float = LIFETIME) -> None:
        if call.run and keys:
            until = self._store.now() + lifetime
            await self._store.write(known_urls.add(call.caller.name, call.run, keys, until, MOST_PER_RUN))

    async def trust(self, call: Call, arguments: TrustArguments) -> None:
        # The run's own row takes one place, and URLs that expire together are forgotten together.
        await self.add(
            call, urls.keys_of(urls.found_in(arguments.text))[: MOST_PER_RUN - 1], TRUSTED_LIFETIME
        )
