"""With the real `firecrawl-py`."""

import asyncio

import pytest
import requests
from firecrawl import AsyncFirecrawl, Firecrawl, V1FirecrawlApp
from firecrawl.v2.types import ScrapeOptions
from firecrawl.v2.utils import error_handler as errors

from tests.providers.fakes import error
from tests.site import PARAGRAPHS, Reply, article, text
from tests.support import age


@pytest.fixture
def firecrawl(searching):
    return Firecrawl(api_key=searching.key("agent"), api_url=searching.url)


def test_scrape_gives_the_whole_page_with_its_links(firecrawl, site):
    body = "".join(f"<p>{PARAGRAPHS[0]} That was day {number}.</p>" for number in range(100))
    url = site.serve(
        "/long", article(body=f'{body}<p>{PARAGRAPHS[1]} <a href="/chart">See the chart</a>.</p>')
    )
    document = firecrawl.scrape(url)
    assert len(document.markdown) > 16_000
    assert f"[See the chart]({site.url('/chart')})" in document.markdown
    about = document.metadata
    assert (about.title, about.source_url, about.status_code) == ("Tide tables", url, 200)
    assert (about.cache_state, firecrawl.scrape(url).metadata.cache_state) == ("miss", "hit")


def test_scrape_options(firecrawl, site, page, store):
    both = firecrawl.scrape(page, formats=["markdown", {"type": "rawHtml"}], max_age=0)
    assert both.raw_html == article()
    assert "About us" not in both.markdown
    assert "About us" in firecrawl.scrape(page, only_main_content=False).markdown
    age(store, 100)
    firecrawl.scrape(page, max_age=1_000_000)
    assert site.count("/tides") == 1
    firecrawl.scrape(page, max_age=50_000)
    assert site.count("/tides") == 2


def test_the_max_age_that_the_client_adds_leaves_the_ttl_alone(serve, site, page, store):
    server = serve(ttl="1h")
    firecrawl = Firecrawl(api_key=server.key("agent"), api_url=server.url)
    firecrawl.scrape(page, formats=["markdown"])
    age(store, 2 * 3600)
    firecrawl.scrape(page, formats=["markdown"])
    assert site.count("/tides") == 2
    age(store, 5 * 3600)
    site["/tides"] = Reply(status=500)
    assert PARAGRAPHS[0] in firecrawl.scrape(page, formats=["markdown"]).markdown


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("method", ["scrape_url", "map_url", "async_crawl_url", "search"])
def test_the_v1_client_is_told_to_use_v2(server, site, page, method):
    client = V1FirecrawlApp(api_key=server.key("agent"), api_url=server.url)
    with pytest.raises(requests.HTTPError, match="serves only v2") as raised:
        getattr(client, method)(page)
    assert raised.value.response.status_code == 404
    assert not site.requests


def test_a_site_s_error_is_a_document_with_its_status(firecrawl, site):
    document = firecrawl.scrape(site.url("/gone"))
    assert (document.markdown, document.metadata.status_code) == ("", 404)
    assert "404" in document.metadata.error


def test_search(firecrawl, provider, page):
    first, _ = firecrawl.search("tides", sources=["web"], tbs="qdr:m").web
    assert (first.url, first.title, first.description) == (page, "Tide tables", "High water at noon.")
    assert provider.requests[0].json["time_range"] == "month"
    assert len(firecrawl.search("tides", limit=1).web) == 1
    assert firecrawl.search("tides", include_domains=["example.com"]).web == []


def test_search_can_scrape_its_hits(firecrawl, page):
    first, second = firecrawl.search("tides", scrape_options=ScrapeOptions(formats=["markdown"])).web
    assert PARAGRAPHS[0] in first.markdown
    assert (first.metadata.url, first.metadata.description) == (page, "High water at noon.")
    assert (second.markdown, second.metadata.title, second.metadata.status_code) == (None, "Moorings", 404)


def test_the_async_client(searching, page):
    async def both():
        client = AsyncFirecrawl(api_key=key, api_url=searching.url)
        return await client.search("tides"), await client.scrape(page, formats=["markdown"])

    key = searching.key("agent")
    found, scraped = asyncio.run(both())
    assert found.web[0].url == page
    assert PARAGRAPHS[0] in scraped.markdown


def test_what_cannot_be_honoured_is_named_and_costs_nothing(firecrawl, site, page):
    for options, named in (
        ({"formats": ["markdown", "screenshot"]}, "screenshot"),
        ({"formats": ["html"]}, "html"),
        ({"actions": [{"type": "wait", "milliseconds": 5}]}, "actions"),
        ({"include_tags": ["main"]}, "includeTags"),
        ({"headers": {"Cookie": "a=b"}}, "headers"),
        ({"wait_for": 500}, "waitFor"),
        ({"mobile": True}, "mobile"),
        ({"proxy": "stealth"}, "proxy"),
        ({"store_in_cache": False}, "storeInCache"),
    ):
        with pytest.raises(errors.BadRequestError, match=named):
            firecrawl.scrape(page, **options)
    for options, named in (
        ({"sources": ["images"]}, "images"),
        ({"tbs": "qdr:h"}, "tbs"),
        ({"location": "Norway"}, "location"),
        ({"limit": 51}, "limit"),
        ({"limit": 21, "scrape_options": ScrapeOptions(formats=["markdown"])}, "at most 20"),
        ({"scrape_options": ScrapeOptions(mobile=True)}, "mobile"),
    ):
        with pytest.raises(errors.BadRequestError, match=named):
            firecrawl.search("tides", **options)
    assert not site.requests


def test_refusals_raise_the_client_s_own_errors(searching, firecrawl, provider, site, page):
    site["/robots.txt"] = text("User-agent: *\nDisallow: /private")
    with pytest.raises(errors.WebsiteNotSupportedError, match=r"robots\.txt"):
        firecrawl.scrape(site.url("/private"))
    with pytest.raises(errors.UnauthorizedError, match="unknown or revoked"):
        Firecrawl(api_key="fc-wrong", api_url=searching.url).scrape(page)
    with pytest.raises(errors.PaymentRequiredError, match="daily_budget"):
        Firecrawl(api_key=searching.key("none", daily_budget=0), api_url=searching.url).scrape(page)
    with pytest.raises(errors.RateLimitError):
        firecrawl.scrape(site.serve("/busy", Reply(status=429, headers={"Retry-After": "3600"})))
    provider.reply = error("tavily", "outage")
    with pytest.raises(errors.InternalServerError, match="tavily"):
        firecrawl.search("tides")
