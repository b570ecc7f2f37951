"""A SearXNG instance of the operator's choice."""

from collections.abc import Iterator

from fetchway.providers import failures, filters
from fetchway.providers.api import ApiRequest, ApiResponse, Body, SearchService, given
from fetchway.providers.base import ProviderFailure, SearchReply, SearchRequest
from fetchway.providers.payload import at, list_at, text_at
from fetchway.providers.tidy import RawHit

_FULL_PAGE = 10


class Search(SearchService):
    name = "searxng"

    def build(self, request: SearchRequest, count: int) -> ApiRequest:
        language = filters.language_of(request)
        params = given(
            q=filters.without_commands(filters.with_sites(request.query, request)),
            format="json",
            time_range=request.recency,
            language=f"{language.code}-{language.region.upper()}".rstrip("-"),
        )
        return ApiRequest(
            "/search", params, notes=filters.language_notes(self.name, request, applied=language.code)
        )

    def check(self, answer: ApiResponse) -> None:
        if answer.status == 401:
            reason = "searxng wants a user name and password: put them in providers.searxng.base_url."
            raise ProviderFailure(reason, cooldown=failures.ACCOUNT_COOLDOWN)
        if answer.status == 403:
            reason = "searxng does not serve JSON: add `json` to `search.formats` in its settings.yml."
            raise ProviderFailure(reason, cooldown=failures.ACCOUNT_COOLDOWN)
        # The limiter names no wait, and no wait or header helps: it allows four JSON requests an hour.
        if answer.status == 429 and "Retry-After" not in answer.headers:
            reason = (
                "searxng's limiter turns API clients away: set `server.limiter: false` in its settings.yml, "
                "or add this gateway's address to `pass_ip` in its limiter.toml."
            )
            raise ProviderFailure(reason, cooldown=failures.ACCOUNT_COOLDOWN)
        super().check(answer)
        # With engines down, an empty list does not mean that nothing matches.
        if at(answer.body, "results") == [] and (down := at(answer.body, "unresponsive_engines", 0)):
            cause = self.quoted(f"{text_at(down, 0)}: {text_at(down, 1)}")
            reason = f"searxng found nothing while some of its engines were down ({cause})."
            raise ProviderFailure(reason, cooldown=failures.OUTAGE_COOLDOWN)

    def read(self, body: Body, request: SearchRequest) -> Iterator[RawHit]:
        for result in list_at(body, "results"):
            yield at(result, "title"), at(result, "url"), at(result, "content"), at(result, "publishedDate")

    async def search(self, request: SearchRequest) -> SearchReply:
        reply = await super().search(request)
        if _FULL_PAGE <= len(reply.hits) < request.count:
            reply.notes.append(f"searxng returns one page of results, which held {len(reply.hits)}.")
        return reply
