"""Tavily's `/search` and `/extract`."""

import secrets
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import format_datetime
from typing import Annotated, Any, ClassVar, Literal

from fastapi import FastAPI, Request, Response
from pydantic import Field

from fetchway.interfaces.http.compatible import common
from fetchway.interfaces.http.guard import visit_of
from fetchway.interfaces.http.limits import MOST_URLS_IN_A_BATCH
from fetchway.interfaces.http.replies import invalid, json_object, json_response
from fetchway.interfaces.http.shapes import request_body
from fetchway.results import Code, Hit, Page, Refusal
from fetchway.service import Service

# The client shows the reason only for 400, 401, 403, 429, 432 and 433.
_STATUSES = common.STATUSES | {Code.BUDGET_EXCEEDED: 432, Code.NOT_CACHED: 400}
_RECENCY = {"d": "day", "w": "week", "m": "month", "y": "year"}
_RECENCY_OF_DAYS = {1: "day", 7: "week", 30: "month", 31: "month", 365: "year"}
_CHUNK_LENGTH = 500


class TavilySearch(common.Options):
    unsupported: ClassVar[Mapping[str, tuple[object, ...]]] = {
        "topic": ("general",),
        "include_domains_mode": ("restrict",),
        "include_raw_content": (True, "markdown"),
        "days": (7, 1, 30, 31, 365),
        **dict.fromkeys(("include_answer", "include_images", "start_date", "end_date", "country"), ()),
        **dict.fromkeys(("exact_match", "filter_by_language", "filter_by_published_date", "safe_search"), ()),
    }

    query: str
    max_results: int = Field(default=5, ge=0, le=MOST_URLS_IN_A_BATCH)
    time_range: Literal["day", "week", "month", "year", "d", "w", "m", "y"] | None = None
    days: int = Field(default=0, description="1, 7, 30 or 365.")
    language: str | None = Field(default=None, description="A code, such as en.")
    include_domains: tuple[str, ...] = ()
    exclude_domains: tuple[str, ...] = ()
    include_raw_content: bool | Literal["markdown"] = Field(
        default=False, description="Adds each whole page."
    )
    max_age_hours: float | None = Field(default=None, ge=0, le=10**5)
    include_usage: bool = False
    topic: Literal["general"] | None = None

    @property
    def recency(self) -> str | None:
        if self.time_range:
            return _RECENCY[self.time_range[0]]
        # The client's `get_search_context` sends this pair unasked, and means no limit by it.
        return None if (self.topic, self.days) == ("general", 7) else _RECENCY_OF_DAYS.get(self.days)


class TavilyExtract(common.Options):
    unsupported: ClassVar[Mapping[str, tuple[object, ...]]] = {"format": ("markdown",), "include_images": ()}

    urls: str | Annotated[list[str], Field(min_length=1)] = Field(description="One URL, or up to 20.")
    query: str | None = Field(default=None, description="Return only the passages that best answer this.")
    chunks_per_source: int = Field(default=3, ge=1, le=5, description="With `query`: 500 characters each.")
    include_usage: bool = False


def add_routes(app: FastAPI, service: Service) -> None:
    described = common.described("Tavily")

    @app.post(
        "/tavily/search", openapi_extra=request_body(TavilySearch, {"query": "tide tables"}), **described
    )
    async def tavily_search(request: Request) -> Response:
        """Searches, for `TavilyClient(api_base_url=".../tavily")`."""
        began, visit = time.monotonic(), visit_of(request)
        wanted = TavilySearch.checked(await json_object(request, 400))
        answer: dict[str, Any] = {"query": wanted.query, "answer": None, "images": [], "results": []}
        if not wanted.max_results:
            return _stamped(answer, began, wanted.include_usage)
        max_age = wanted.max_age_hours and wanted.max_age_hours * 3600
        results = await common.search(
            *(service, visit, _STATUSES),
            query=wanted.query,
            count=wanted.max_results,
            recency=wanted.recency,
            language=wanted.language,
            include_domains=wanted.include_domains,
            exclude_domains=wanted.exclude_domains,
            max_age=max_age,
        )
        entries = [_entry(rank, hit) for rank, hit in enumerate(results.hits, 1)]
        if wanted.include_raw_content:
            urls = [hit.url for hit in results.hits]
            pages = await common.fetch_all(service, visit, urls, {**common.WHOLE_PAGE, "max_age": max_age})
            for entry, page in zip(entries, pages, strict=True):
                entry |= {"raw_content": page.text} if isinstance(page, Page) else {"error": page.reason}
        return _stamped(answer | {"results": entries, "notes": results.notes}, began, wanted.include_usage)

    example = {"urls": ["https://example.com/guide"]}

    @app.post("/tavily/extract", openapi_extra=request_body(TavilyExtract, example), **described)
    async def tavily_extract(request: Request) -> Response:
        """Reads whole pages. Those that fail are listed in `failed_results`."""
        began = time.monotonic()
        wanted = TavilyExtract.checked(await json_object(request, 400))
        urls = [wanted.urls] if isinstance(wanted.urls, str) else wanted.urls
        if len(urls) > MOST_URLS_IN_A_BATCH:
            raise invalid(400, f"One call takes at most {MOST_URLS_IN_A_BATCH} URLs, not {len(urls):,}.")
        passages = {"query": wanted.query, "max_length": wanted.chunks_per_source * _CHUNK_LENGTH}
        pages = await common.fetch_all(
            service, visit_of(request), urls, passages if wanted.query else common.WHOLE_PAGE
        )
        unpaid = [page for page in pages if isinstance(page, Refusal) and page.code == Code.BUDGET_EXCEEDED]
        if len(unpaid) == len(urls):
            raise common.rejection(unpaid[0], _STATUSES)
        read: list[dict[str, Any]] = []
        failed = []
        for url, page in zip(urls, pages, strict=True):
            if isinstance(page, Refusal):
                failed.append({"url": url, "error": page.reason, "code": page.code})
            else:
                read.append({"url": url, "title": page.title, "raw_content": page.text, "images": []})
        return _stamped({"results": read, "failed_results": failed}, began, wanted.include_usage)


def _entry(rank: int, hit: Hit) -> dict[str, Any]:
    day = hit.published and datetime.fromisoformat(hit.published).replace(tzinfo=UTC)
    return {
        "title": hit.title,
        "url": hit.url,
        "content": hit.snippet,
        "score": common.score(rank),
        "raw_content": None,
        "published_date": format_datetime(day, usegmt=True) if day else None,
    }


def _stamped(answer: dict[str, Any], began: float, include_usage: bool) -> Response:
    stamp = {"response_time": round(time.monotonic() - began, 3), "request_id": secrets.token_hex(8)}
    # fetchway counts calls and dollars, in /v1/usage, and has no credits.
    return json_response(answer | stamp | ({"usage": {"credits": 0}} if include_usage else {}))
