"""Serper, which returns Google's results."""

from collections.abc import Iterator

from fetchway.providers import failures, filters
from fetchway.providers.api import ApiRequest, ApiResponse, Body, SearchService, given
from fetchway.providers.base import SearchRequest
from fetchway.providers.payload import at, list_at, text_at
from fetchway.providers.tidy import RawHit


class Search(SearchService):
    name = "serper"
    default_url = "https://google.serper.dev"
    key_variable = "SERPER_API_KEY"
    key_header = "X-API-KEY"
    list_price = 1.0
    # More would cost a second credit, and free accounts are then refused operators.
    most_results = 10
    error_path = ("message",)

    def build(self, request: SearchRequest, count: int) -> ApiRequest:
        language = filters.language_of(request)
        chinese = "zh-tw" if language.is_traditional_chinese else "zh-cn"
        body = given(
            q=filters.with_sites(request.query, request),
            num=count,
            tbs=request.recency and f"qdr:{request.recency[0]}",
            hl=chinese if language.code == "zh" else language.code,
            gl=language.region,
        )
        notes = filters.language_notes(self.name, request, applied=language.code)
        return ApiRequest("/search", json=body, notes=notes)

    def check(self, answer: ApiResponse) -> None:
        if answer.status == 403:
            raise failures.bad_key(self.name)
        if "not enough credits" in text_at(answer.body, "message").lower():
            raise failures.no_credit(self.name)
        super().check(answer)

    def read(self, body: Body, request: SearchRequest) -> Iterator[RawHit]:
        if at(body, "organic") is None and body.keys() & {"searchParameters", "credits"}:
            return
        for result in list_at(body, "organic"):
            yield at(result, "title"), at(result, "link"), at(result, "snippet"), at(result, "date")
