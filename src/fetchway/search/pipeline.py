"""The search pipeline."""

from contextlib import nullcontext, suppress

from fetchway.arguments import SearchArguments
from fetchway.calls import Call
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.gates.provider_calls import all_failed
from fetchway.providers.base import ProviderFailure, SearchRequest
from fetchway.reading.tokens import estimate_tokens
from fetchway.resources import Resources
from fetchway.results import Code, Refused, Results
from fetchway.rules import urls
from fetchway.rules.domains import DomainLists
from fetchway.rules.money import to_usd
from fetchway.search import answers, hits, reading
from fetchway.search.answers import Answer
from fetchway.search.filters import COUNT_TO_FILTER, DomainFilter
from fetchway.search.local import LOCAL, LocalSearch
from fetchway.settings.model import name_of
from fetchway.store import failures
from fetchway.store.engine import StoreFailed


class SearchPipeline:
    def __init__(self, resources: Resources, fetching: FetchPipeline) -> None:
        self._resources = resources
        self._fetching = fetching
        self._local = LocalSearch(resources, fetching)
        names = list(dict.fromkeys(name_of(entry) for entry in resources.settings.search_providers))
        # `local` always answers, if only with nothing, so no provider after it is ever reached.
        self._names = names[: names.index(LOCAL) + 1] if LOCAL in names else names
        searchers = resources.providers.searchers
        self._cached_names = [name for name in self._names if name != LOCAL and searchers[name].cache]

    async def search(self, call: Call, arguments: SearchArguments) -> Results:
        resources = self._resources
        domains = DomainFilter(include=arguments.include_domains, exclude=arguments.exclude_domains)
        request = SearchRequest(
            query=arguments.query,
            count=max(arguments.count, COUNT_TO_FILTER) if domains.has_paths else arguments.count,
            recency=arguments.recency,
            language=arguments.language,
            include_domains=domains.hosts_to_include,
            exclude_domains=domains.hosts_to_exclude,
        )
        answer = await self._stored(call, request, arguments) or await self._ask(call, request, arguments)
        if answer.cached:
            call.saved_micro_usd = answer.micro_usd

        on_hosts = hits.merged(
            answer.hits, DomainLists(request.include_domains, request.exclude_domains).permits
        )
        wanted = [hit for hit in on_hosts if domains.permits(hit.url)] if domains.has_paths else on_hosts
        found = hits.merged(
            wanted, lambda host: resources.domains.permits(host) and call.caller.domains.permits(host)
        )
        notes = list(answer.notes)
        if len(wanted) < min(len(on_hosts), arguments.count):
            notes.append(
                f"Paths were applied to the first {len(on_hosts)} hits only, so more pages may match."
            )
        if len(found) < min(len(wanted), arguments.count):
            notes.append("Hits on domains that are blocked here were removed.")
        found = found[: arguments.count]
        if resources.settings.known_urls_only:
            await resources.known_urls.add(call, urls.keys_of(hit.url for hit in found))
        cost_of_reading = 0
        if arguments.read:
            found, cost_of_reading = await reading.with_passages(
                resources, self._fetching, call, arguments, found
            )
        return Results(
            query=arguments.query,
            hits=tuple(found),
            provider=answer.provider,
            notes=tuple(notes),
            cached=answer.cached,
            tokens=estimate_tokens(
                " ".join(f"{hit.title} {hit.url} {hit.text or hit.snippet}" for hit in found)
            ),
            cost_usd=to_usd(call.micro_usd + cost_of_reading),
        )

    async def _stored(self, call: Call, request: SearchRequest, arguments: SearchArguments) -> Answer | None:
        for name in self._cached_names:
            if answer := await answers.find(self._resources, call, name, request, arguments.max_age):
                return answer
        return None

    async def _ask(self, call: Call, request: SearchRequest, arguments: SearchArguments) -> Answer:
        resources, store = self._resources, self._resources.store
        if resources.settings.offline or self._names == [LOCAL]:
            if LOCAL in self._names:
                return await self._local.search(call, request)
            reason = (
                '`offline` is on, and this search is not stored. The provider "local" searches stored pages.'
            )
            raise Refused(Code.NOT_CACHED, reason)
        key = urls.digest(f"search {answers.identity(request)}")
        # Another gateway may have other providers or better keys, so a failure is remembered for this one.
        failure_key = urls.digest(f"{key} {resources.gateway_id}")
        since = 0 if arguments.max_age is None else call.began_at - arguments.max_age

        async def look() -> Answer | None:
            if not (answer := await self._stored(call, request, arguments)):
                await failures.raise_if_recent(store, failure_key, since=since)
            return answer

        flight = resources.flights.alone(call, key, look) if self._cached_names else nullcontext(await look())
        async with flight as answer:
            try:
                return answer or await self._first_to_answer(call, request)
            except Refused as refused:
                if refused.code == Code.PROVIDER_ERROR and call.outbound:
                    await store.write(failures.remember(failure_key, refused, store.now()))
                raise

    async def _first_to_answer(self, call: Call, request: SearchRequest) -> Answer:
        causes: list[str] = []
        rests: list[float] = []
        out_of_budget: Refused | None = None
        for name in self._names:
            if name != LOCAL and (limit := self._resources.providers.searchers[name].over_limit(request)):
                causes.append(limit)
                continue
            try:
                answer = await self._ask_one(call, name, request)
            except ProviderFailure as failure:
                causes.append(failure.reason)
                rests.append(failure.rest)
            except Refused as refused:
                # A later provider may be free.
                if refused.code != Code.BUDGET_EXCEEDED:
                    raise
                causes.append(f"{name} is past the budget.")
                out_of_budget = refused
            else:
                return answer._replace(notes=[*causes, *answer.notes])
        if out_of_budget:
            raise out_of_budget
        raise all_failed(causes, rests) if rests else Refused(Code.INVALID_REQUEST, " ".join(causes))

    async def _ask_one(self, call: Call, name: str, request: SearchRequest) -> Answer:
        if name == LOCAL:
            return await self._local.search(call, request)
        resources, searcher = self._resources, self._resources.providers.searchers[name]
        await resources.budgets.check_headroom(call)
        resources.warn_if_anonymous()
        reply = await resources.provider_calls.attempt(
            call,
            "search",
            name,
            searcher.quote(request),
            lambda: searcher.search(request),
            is_last=name == self._names[-1],
        )
        answer = Answer(name, reply.hits, reply.notes, reply.cost)
        if searcher.cache:
            with suppress(StoreFailed):  # It is paid for, so the caller may as well have it.
                await resources.store.write(answers.save(resources, request, answer))
        return answer
