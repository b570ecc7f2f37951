"""DeepSeek's search and fetch tools. Only an answer with results or content is billed."""

import re
from collections.abc import Iterator
from datetime import timedelta, timezone

from fetchway.providers import dates, failures, filters
from fetchway.providers.api import ApiRequest, ApiResponse, Body, FetchService, ProviderApi, SearchService
from fetchway.providers.base import ProviderFailure, SearchRequest
from fetchway.providers.payload import at, list_at, markdown_at, text_at
from fetchway.providers.tidy import RawHit
from fetchway.results import Code

_QUERY_LENGTH = 128
_URL_LENGTH = 8192
_BEIJING = timezone(timedelta(hours=8))
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,})")
_ESCAPE = re.compile(
    r"""
    ^\s*+[0-9]*+\\[-+.)\#=]         # Kept: without it the line would be a list item or a heading.
    | (?<!`)`++[^`]*+`++            # Kept: code.
    | \\([-+.,:;!?()\#=/%&'"{}@]) | (?<=[^\W_])\\(_)(?=[^\W_])
    | \\.
    """,
    re.VERBOSE,
)


class _DeepSeek(ProviderApi):
    name = "deepseek"
    default_url = "https://api.deepseek.com"
    key_variable = "DEEPSEEK_API_KEY"
    list_price = 0.75
    error_path = ("error", "message")


class Search(_DeepSeek, SearchService):
    def over_limit(self, request: SearchRequest) -> str | None:
        length = len(_query(request))
        return filters.past_limit(self.name, length, _QUERY_LENGTH, "characters, filters included")

    def build(self, request: SearchRequest, count: int) -> ApiRequest:
        notes = filters.language_notes(self.name, request, applied=filters.language_of(request).code)
        return ApiRequest("/v1/tools/search", json={"query": _query(request), "count": count}, notes=notes)

    def read(self, body: Body, request: SearchRequest) -> Iterator[RawHit]:
        for result in list_at(body, "results"):
            # A date is midnight in Beijing written in UTC, which is the day before.
            published = dates.moment(at(result, "date"))
            snippet = at(result, "snippet") or at(result, "summary")
            yield (
                at(result, "title"),
                at(result, "url"),
                snippet,
                published and published.astimezone(_BEIJING),
            )

    def cost(self, body: Body, request: SearchRequest) -> int:
        return self.price if isinstance(at(body, "results", 0), dict) else 0


class Fetch(_DeepSeek, FetchService):
    def build(self, url: str, max_age: int) -> ApiRequest:
        if len(url) > _URL_LENGTH:
            raise ProviderFailure(f"{self.name} takes URLs of at most {_URL_LENGTH} characters.")
        return ApiRequest("/v1/tools/fetch", json={"url": url})

    def check(self, answer: ApiResponse) -> None:
        if answer.status == 404 and "error" in answer.body:
            cause = "it may be gone, closed to robots, or a PDF or an image"
            raise failures.site_failure(self.name, Code.NO_CONTENT, cause)
        if answer.status in (408, 504):  # One slow site is no reason to rest the provider.
            raise failures.site_failure(self.name, Code.NETWORK_ERROR, "it timed out")
        super().check(answer)

    def read(self, body: Body) -> tuple[str, object, object]:
        return "\n".join(_unescaped_lines(markdown_at(body, "content"))), at(body, "title"), None

    def cost(self, body: Body) -> int:
        return self.price if text_at(body, "content") else 0


def _query(request: SearchRequest) -> str:
    # A query with parentheses finds nothing.
    words = " ".join(re.sub(r"[()]", " ", request.query).split()) or request.query
    query = filters.with_sites(words, request)
    if language := filters.language_of(request).code:
        query += f" lang:{language}"
    if request.recency:
        # `after:` leaves out the day that it names.
        query += f" after:{dates.earliest(request.recency).astimezone(_BEIJING).date() - timedelta(days=1)}"
    return query


def _unescaped_lines(markdown: str) -> Iterator[str]:
    """Drops the backslashes that DeepSeek puts before plain punctuation: they cost tokens and split words."""
    open_fence = ""
    for line in markdown.split("\n"):
        fence = _FENCE.match(line)
        if fence and fence[1].startswith(open_fence):
            open_fence = "" if open_fence else fence[1]
        yield line if open_fence else _ESCAPE.sub(lambda found: found[1] or found[2] or found[0], line)
