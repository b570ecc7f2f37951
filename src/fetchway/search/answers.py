"""A provider's answer, and its place in the cache. Hits are stored as given, and filtered on every read."""

import json
import math
import unicodedata
from typing import NamedTuple

from fetchway.calls import Call
from fetchway.providers.base import SearchRequest
from fetchway.resources import Resources
from fetchway.results import Hit
from fetchway.rules import urls
from fetchway.store import cache
from fetchway.store.cache import Entry
from fetchway.store.engine import Transaction
from fetchway.zstd import zstd

_OPERATORS = ("AND", "OR", "NOT")


class Answer(NamedTuple):
    provider: str
    hits: list[Hit]
    notes: list[str]
    micro_usd: int = 0
    cached: bool = False


def identity(request: SearchRequest) -> str:
    """Equal for requests that differ only in case, spacing or the order of their domains."""
    words = unicodedata.normalize("NFKC", request.query).split()
    query = " ".join(word if word in _OPERATORS else word.casefold() for word in words)
    domains = [sorted(set(request.include_domains)), sorted(set(request.exclude_domains))]
    return json.dumps([query, request.count, request.recency, (request.language or "").lower(), *domains])


async def find(
    resources: Resources, call: Call, provider: str, request: SearchRequest, max_age: float | None
) -> Answer | None:
    settings = resources.settings
    max_age = math.inf if settings.offline else settings.ttl_search if max_age is None else max_age
    entry, _ = await cache.find(resources.store, _key(resources, provider, request))
    if entry is None or call.began_at - entry.fetched_at >= max_age:
        return None
    if (body := await cache.body_of(resources.store, entry)) is None:
        return None
    hits, notes = json.loads(zstd.decompress(body))
    found = [Hit(title=title, url=url, snippet=snippet, published=day) for title, url, snippet, day in hits]
    return Answer(provider, found, notes, entry.micro_usd, cached=True)


def save(resources: Resources, request: SearchRequest, answer: Answer) -> Transaction[bool]:
    hits = [(hit.title, hit.url, hit.snippet, hit.published) for hit in answer.hits]
    entry = Entry(
        *(_key(resources, answer.provider, request), "search", "", "", resources.store.now()),
        revision=cache.new_revision(),
        source=answer.provider,
        micro_usd=answer.micro_usd,
    )
    body = zstd.compress(json.dumps([hits, answer.notes]).encode())
    return cache.save(entry, body, {}, resources.settings.cache_size)


def _key(resources: Resources, provider: str, request: SearchRequest) -> str:
    # Two SearXNG instances are two providers.
    configured = resources.settings.providers.get(provider)
    return urls.digest(f"search {provider} {configured and configured.base_url} {identity(request)}")
