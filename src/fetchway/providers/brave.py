"""Brave's web search. Its standard terms allow only transient storage of results."""

from collections.abc import Iterator

from fetchway.providers import failures, filters
from fetchway.providers.api import ApiRequest, ApiResponse, Body, SearchService, given
from fetchway.providers.base import SearchRequest
from fetchway.providers.payload import at, list_at, text_at
from fetchway.providers.tidy import RawHit

_QUERY_LENGTH = 600
_QUERY_WORDS = 75
# Brave refuses the whole search over any other `search_lang`.
_LANGUAGES = (
    "ar bg bn ca cs da de el en en-gb es et eu fi fr gl gu he hi hr hu is it jp kn ko lt lv ml mr ms nb nl "
    "pa pl pt-br pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant"
)
_SPELLINGS = {"ja": "jp", "no": "nb", "pt": "pt-br", "zh": "zh-hans"}


class Search(SearchService):
    name = "brave"
    default_url = "https://api.search.brave.com"
    key_variable = "BRAVE_API_KEY"
    key_header = "X-Subscription-Token"
    list_price = 5.0
    may_store = False
    most_results = 20
    error_path = ("error", "detail")

    def over_limit(self, request: SearchRequest) -> str | None:
        query = filters.with_sites(request.query, request)
        too_long = filters.past_limit(self.name, len(query), _QUERY_LENGTH, "characters, filters included")
        words = len(query.split())
        return too_long or filters.past_limit(self.name, words, _QUERY_WORDS, "words, filters included")

    def build(self, request: SearchRequest, count: int) -> ApiRequest:
        language = _search_lang(filters.language_of(request))
        params = given(
            q=filters.with_sites(request.query, request),
            count=count,
            result_filter="web",
            text_decorations="false",
            freshness=request.recency and f"p{request.recency[0]}",
            search_lang=language,
        )
        notes = filters.language_notes(self.name, request, applied=language)
        return ApiRequest("/res/v1/web/search", params, notes=notes)

    def check(self, answer: ApiResponse) -> None:
        code = text_at(answer.body, "error", "code")
        if code == "SUBSCRIPTION_TOKEN_INVALID":
            raise failures.bad_key(self.name)
        if code == "QUOTA_LIMITED":
            raise failures.no_credit(self.name)
        if (code == "RATE_LIMITED" or answer.status == 429) and "Retry-After" not in answer.headers:
            # The first number is for the window of one second, the other for the month.
            reset = answer.headers.get("X-RateLimit-Reset", "").partition(",")[0]
            raise failures.rate_limited(self.name, failures.wait_from(reset))
        super().check(answer)

    def read(self, body: Body, request: SearchRequest) -> Iterator[RawHit]:
        if at(body, "web") is None and (at(body, "type") == "search" or at(body, "query", "original")):
            return
        for result in list_at(body, "web", "results"):
            yield at(result, "title"), at(result, "url"), at(result, "description"), at(result, "page_age")


def _search_lang(language: filters.Language) -> str | None:
    if language.is_traditional_chinese:
        return "zh-hant"
    spellings = (f"{language.code}-{language.region}", _SPELLINGS.get(language.code, language.code))
    return next((spelling for spelling in spellings if spelling in _LANGUAGES.split()), None)
