import asyncio
import threading
import traceback
from datetime import date
from types import SimpleNamespace

import pytest

from fetchway.providers.base import FetchReply, SearchRequest
from fetchway.results import Hit
from fetchway.settings import ConfigError
from tests.providers.checks import TIDES, URL, days_ago, failure_of
from tests.providers.fakes import KEY


@pytest.fixture
def own(providers):
    def make(function, max_bytes=1000, **attributes):
        mine = SimpleNamespace(name="mine", search=function, fetch=function, **attributes)
        made = providers(search_providers=[mine], fetchers=[mine], max_bytes=max_bytes)
        return made.searchers["mine"], made.fetchers["mine"]

    return make


def listing(query, count):
    return [
        {"title": f"<b>{query}</b> {count}", "url": URL, "published": date(2026, 3, 2)},
        Hit(title="Two", url=f"{URL}/2", snippet="a\nb", text="not from a fetch"),
    ]


async def awaiting(query, count):
    return listing(query, count)


def generating(query, count):
    yield from listing(query, count)


@pytest.mark.parametrize("search", [listing, awaiting, generating, lambda *given: awaiting(*given)])
async def test_a_searcher_may_be_written_in_any_style(own, search):
    searcher, _ = own(search, price=2.5, cache=False)
    reply = await searcher.search(TIDES)
    assert reply.hits == [
        Hit(title="tides 5", url=URL, published="2026-03-02"),
        Hit(title="Two", url=f"{URL}/2", snippet="a b"),
    ]
    assert (reply.cost, searcher.quote(TIDES), searcher.cache) == (2500, 2500, False)


async def test_a_fetcher_is_free_and_cached_unless_it_says_otherwise(own):
    _, fetcher = own(lambda url: f"# {url}")
    assert await fetcher.fetch(URL, fresh=False) == FetchReply(f"# {URL}", None, None, 0)
    assert fetcher.cache


async def test_recency_is_applied_by_date(own):
    dated = [{"url": f"{URL}/{age}", "published": days_ago(age)} for age in range(19, 0, -1)]
    searcher, _ = own(lambda _, count: [*dated, {"url": URL}][:count])
    reply = await searcher.search(SearchRequest("tides", 2, "day", "de"))
    assert [hit.url for hit in reply.hits] == [f"{URL}/1", URL]
    assert "language" in reply.notes[0] and "no date" in reply.notes[1]


@pytest.mark.parametrize("kind", [ValueError, TimeoutError, StopIteration, SystemExit])
async def test_an_exception_is_a_free_failure_whose_message_is_withheld(own, kind, caplog):
    def broken(*_):
        raise kind(f"GET /?key={KEY}")

    searcher, fetcher = own(broken, price=1)
    for call, rest in ((searcher.search(TIDES), 30), (fetcher.fetch(URL, fresh=False), 0)):
        failure = await failure_of(call)
        assert (failure.cost, failure.cooldown) == (0, rest)
        assert KEY not in "".join(traceback.format_exception(failure))
    assert "mine raised" in caplog.text and KEY not in caplog.text
    assert kind is not ValueError or "test_own.py" in caplog.text


@pytest.mark.parametrize("value", [None, 7, b"bytes", {"url": URL}, [URL], [{"link": URL}]])
async def test_a_wrong_return_value_says_what_is_right(own, value):
    searcher, fetcher = own(lambda *_: value)
    assert "list of hits" in (await failure_of(searcher.search(TIDES))).reason
    assert "Markdown" in (await failure_of(fetcher.fetch(URL, fresh=False))).reason


@pytest.mark.parametrize(("markdown", "code"), [(" \n", "no_content"), ("x" * 1001, "too_large")])
async def test_an_empty_or_huge_page(own, markdown, code):
    assert (await failure_of(own(lambda _: markdown)[1].fetch(URL, fresh=False))).target.code == code


async def test_a_blocking_provider_can_be_abandoned(own):
    release = threading.Event()
    searcher, _ = own(lambda *_: release.wait(10))
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(searcher.search(TIDES), 0.05)
    release.set()


@pytest.mark.parametrize("price", [-1, "cheap", float("nan")])
async def test_a_wrong_price(own, price):
    with pytest.raises(ConfigError, match=r"search_providers: mine\.price"):
        own(listing, price=price)


async def test_two_providers_may_not_share_a_name(providers):
    twins = [SimpleNamespace(name="mine", search=search) for search in (listing, awaiting)]
    with pytest.raises(ConfigError, match="named 'mine'"):
        providers(search_providers=twins)
