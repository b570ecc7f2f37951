import pytest

from fetchway.providers.base import FetchReply, ProviderFailure
from tests.providers.checks import NOT_THE_FORMAT, URL, damaged, failure_of
from tests.providers.fakes import FETCH_PATHS, KEY, MARKDOWN, error, error_reply, page_body, site_error
from tests.site import Reply

COSTS = {"deepseek": 750, "firecrawl": 5000, "jina": 250, "tavily": 1600, "exa": 1000}
QUOTES = COSTS | {"firecrawl": 100_000, "jina": 10_000}
every = pytest.mark.parametrize("name", FETCH_PATHS)


@every
async def test_a_page(fetcher, name):
    provider, fake = fetcher(name)
    fake.final_url = f"{URL}/today"
    assert await provider.fetch(URL, fresh=False) == FetchReply(
        MARKDOWN,
        title=None if name == "tavily" else "Tide tables",
        final_url=None if name == "deepseek" else fake.final_url,
        cost=COSTS[name],
    )
    assert provider.quote() == QUOTES[name]
    assert provider.cache is (name != "exa")


@every
async def test_a_price_is_per_thousand_pages(fetcher, name):
    assert (await fetcher(name, {"price": 2})[0].fetch(URL, fresh=False)).cost == 2000


FIRECRAWL_REQUEST = {
    "url": URL,
    "formats": ["markdown"],
    "onlyMainContent": True,
    "timeout": 20_000,
    "parsers": [{"type": "pdf", "maxPages": 20}],
    "proxy": "basic",
    "skipTlsVerification": False,
}


@pytest.mark.parametrize(
    ("name", "body", "usual", "when_fresh"),
    [
        ("deepseek", {"url": URL}, {}, {}),
        ("firecrawl", FIRECRAWL_REQUEST, {"maxAge": 3_600_000}, {"maxAge": 0}),
        ("jina", {"url": URL}, {}, {}),
        ("tavily", {"urls": [URL], "extract_depth": "basic", "format": "markdown", "timeout": 20}, {}, {}),
        ("exa", {"urls": [URL], "text": True}, {"maxAgeHours": 1}, {"maxAgeHours": 0}),
    ],
)
async def test_requests(fetcher, name, body, usual, when_fresh):
    provider, fake = fetcher(name)
    await provider.fetch(URL, fresh=False)
    await provider.fetch(URL, fresh=True)
    assert [request.json for request in fake.requests] == [body | usual, body | when_fresh]


async def test_jina_without_a_key_is_free_and_takes_its_options_as_headers(fetcher):
    provider, fake = fetcher("jina", {"api_key": None})
    del fake.options["api_key"]
    costs = [(await provider.fetch(URL, fresh=fresh)).cost for fresh in (False, True)]
    assert (costs, provider.quote()) == ([0, 0], 0)
    usual, fresh = (request.headers for request in fake.requests)
    assert (usual["Authorization"], usual["Accept"]) == (None, "application/json")
    assert (usual["X-Token-Budget"], usual["X-Cache-Tolerance"], usual["X-No-Cache"]) == (
        "200000",
        "3600",
        None,
    )
    assert fresh["X-No-Cache"] == "true"


async def test_jina_is_told_not_to_retry_through_its_proxies(fetcher):
    provider, fake = fetcher("jina")
    await provider.fetch(URL, fresh=False)
    assert fake.requests[0].headers["X-Proxy"] == "none"


@pytest.mark.parametrize(
    ("status", "title", "content", "code"),
    [
        (None, "Contact", "Call us.", None),
        (None, "Contact", "Write to the harbour office. This form is protected by reCAPTCHA.", None),
        (
            None,
            "Just a moment...",
            "example.org is performing a check, which takes a few seconds to end.",
            "bot_challenge",
        ),
        (None, "example.org", "Verify you are human by completing the action below.", "bot_challenge"),
        (None, "", "Just a moment", "bot_challenge"),
        (403, "example.org", "Sorry", "bot_challenge"),
        (404, "Not found", "Sorry", "http_error"),
    ],
)
async def test_jinas_captcha_warning_needs_a_second_sign(fetcher, status, title, content, code):
    provider, fake = fetcher("jina")
    fake.reply = page_body("jina", URL, content, title)
    failed = f"Target URL returned error {status}\n" if status else ""
    fake.reply["data"]["warning"] = f"{failed}This page may need a CAPTCHA"
    if code:
        assert (await failure_of(provider.fetch(URL, fresh=False))).target.code == code
    else:
        assert (await provider.fetch(URL, fresh=False)).markdown == content


@every
@pytest.mark.parametrize(
    ("kind", "rest"),
    [("bad_key", 900), ("no_credit", 900), ("rate_limit", 10), ("outage", 30), ("bad_request", 0)],
)
async def test_the_providers_own_errors_are_free_and_blame_no_site(fetcher, name, kind, rest):
    provider, fake = fetcher(name)
    fake.reply = error(name, kind)
    failure = await failure_of(provider.fetch(URL, fresh=False))
    assert (failure.cooldown, failure.cost, failure.target) == (rest, 0, None)


@pytest.mark.parametrize(
    ("name", "reply", "rest"),
    [
        ("deepseek", error_reply("deepseek", 403, "Security policy"), 0),
        ("deepseek", Reply("No such route", 404), 30),
        ("firecrawl", error_reply("firecrawl", 403, "Unsupported site"), 0),
        ("firecrawl", error_reply("firecrawl", 200, "Something broke"), 30),
        ("jina", error_reply("jina", 451, "Domain blocked"), 0),
        ("jina", Reply(error("jina", "no_credit").body), 900),
        ("exa", error_reply("exa", 422, "Unprocessable URL"), 0),
    ],
)
async def test_errors_of_one_provider(fetcher, name, reply, rest):
    provider, fake = fetcher(name)
    fake.reply = reply
    failure = await failure_of(provider.fetch(URL, fresh=False))
    assert (failure.cooldown, failure.cost, failure.target) == (rest, 0, None)


@pytest.mark.parametrize(("name", "cost"), [("firecrawl", 5000), ("jina", 250), ("tavily", 0), ("exa", 0)])
@pytest.mark.parametrize("status", [402, 403, 404, 429, 503])
async def test_a_sites_status_inside_a_200_is_the_sites(fetcher, name, cost, status):
    provider, fake = fetcher(name)
    fake.reply = site_error(name, status)
    failure = await failure_of(provider.fetch(URL, fresh=False))
    refusal = failure.target.refusal
    assert refusal.code == ("rate_limited" if status == 429 else "http_error")
    assert (refusal.status, refusal.url, failure.cooldown, failure.cost) == (status, URL, 0, cost)


def tavily_failure(words):
    return {"results": [], "failed_results": [{"url": URL, "error": words}]}


def exa_failure(tag, status=None):
    return {"results": [], "statuses": [{"status": "error", "error": {"tag": tag, "httpStatusCode": status}}]}


def jina_warning(warning):
    return {"code": 200, "data": {"content": "Just a moment", "warning": warning}}


@pytest.mark.parametrize(
    ("name", "reply", "code", "status"),
    [
        ("deepseek", site_error("deepseek", 404), "no_content", None),
        ("deepseek", error_reply("deepseek", 504, "Timed out"), "network_error", None),
        (
            "firecrawl",
            error_reply("firecrawl", 200, "", "SCRAPE_DNS_RESOLUTION_ERROR"),
            "network_error",
            None,
        ),
        ("firecrawl", error_reply("firecrawl", 500, "", "SCRAPE_SSL_ERROR"), "network_error", None),
        ("firecrawl", error_reply("firecrawl", 408, "Timed out"), "network_error", None),
        ("firecrawl", error_reply("firecrawl", 500, "", "SCRAPE_PDF_ANTIBOT_ERROR"), "bot_challenge", None),
        ("firecrawl", error_reply("firecrawl", 500, "", "SCRAPE_PDF_OCR_REQUIRED"), "no_content", None),
        ("jina", jina_warning("Target URL returned error 403\nIt may need a CAPTCHA"), "bot_challenge", 403),
        ("jina", error_reply("jina", 409, "Over budget", "BudgetExceededError"), "too_large", None),
        ("jina", error_reply("jina", 422, "No content"), "no_content", None),
        ("jina", {"code": 200, "data": {"url": URL}}, "no_content", None),
        ("tavily", tavily_failure("not reachable"), "network_error", None),
        ("tavily", tavily_failure(f"{URL}/forbidden-404 failed on port 443"), "network_error", None),
        ("tavily", tavily_failure("404 page not found"), "http_error", 404),
        ("tavily", tavily_failure("Access denied"), "http_error", 403),
        ("tavily", tavily_failure("Stopped by a CAPTCHA"), "bot_challenge", None),
        ("tavily", tavily_failure("Disallowed by robots.txt"), "robots_disallowed", None),
        ("tavily", {"results": [], "failed_results": []}, "no_content", None),
        ("exa", exa_failure("CRAWL_TIMEOUT", 408), "network_error", None),
        ("exa", exa_failure("SOURCE_NOT_AVAILABLE"), "http_error", 403),
        ("exa", exa_failure("UNSUPPORTED_URL"), "no_content", None),
        ("exa", error_reply("exa", 403, "Blocked", "ROBOTS_FILTER_FAILED"), "robots_disallowed", None),
    ],
)
async def test_a_pages_failure_does_not_rest_the_provider(fetcher, name, reply, code, status):
    provider, fake = fetcher(name)
    fake.reply = reply
    failure = await failure_of(provider.fetch(URL, fresh=False))
    assert (failure.target.code, failure.target.refusal.status, failure.cooldown) == (code, status, 0)


async def test_jinas_other_warnings_leave_the_page(fetcher):
    provider, fake = fetcher("jina")
    fake.reply = jina_warning("This is a cached snapshot")
    assert (await provider.fetch(URL, fresh=False)).markdown == "Just a moment"


@every
async def test_an_empty_page(fetcher, name):
    provider, fake = fetcher(name)
    fake.markdown = ""
    failure = await failure_of(provider.fetch(URL, fresh=False))
    assert (failure.target.code, failure.cost) == ("no_content", 0 if name == "deepseek" else COSTS[name])


@every
async def test_a_malformed_reply(fetcher, name):
    provider, fake = fetcher(name)
    for body in NOT_THE_FORMAT:
        fake.reply = Reply(body)
        failure = await failure_of(provider.fetch(URL, fresh=False))
        assert (failure.reason, failure.cost, failure.target) == (f"{name} sent a malformed reply.", 0, None)


@every
async def test_no_odd_value_raises_anything_else_or_passes_the_quote(fetcher, name):
    provider, fake = fetcher(name)
    for body in (page_body(name, URL), site_error(name, 404).body):
        for fake.reply in damaged(body):
            try:
                outcome = await provider.fetch(URL, fresh=False)
                assert outcome.markdown.encode()
            except ProviderFailure as failure:
                outcome = failure
            assert 0 <= outcome.cost <= provider.quote()


@every
async def test_an_echoed_key_is_not_kept_in_the_page(fetcher, name):
    provider, fake = fetcher(name)
    fake.markdown = fake.title = f"You sent {KEY}"
    assert KEY not in repr(await provider.fetch(URL, fresh=False))


async def test_a_placeholder_key_does_not_damage_the_page(fetcher):
    provider, fake = fetcher("deepseek", {"api_key": "tide"})
    del fake.options["api_key"]
    assert (await provider.fetch(URL, fresh=False)).markdown == MARKDOWN


@pytest.mark.parametrize(
    ("metadata", "credits", "cut"),
    [
        ({"numPages": 3}, 3, False),
        ({"numPages": 3, "creditsUsed": 4}, 4, False),
        ({"numPages": 20, "totalPages": 20}, 20, False),
        ({"numPages": 20, "totalPages": 90}, 20, True),
    ],
)
async def test_firecrawl_bills_a_pdf_by_its_pages_and_says_where_it_stopped(fetcher, metadata, credits, cut):
    provider, fake = fetcher("firecrawl")
    fake.reply = page_body("firecrawl", URL, title=["First", "Second"])
    fake.reply["data"]["metadata"].update(metadata)
    page = await provider.fetch(URL, fresh=False)
    assert (page.title, page.cost, "first 20 pages" in page.markdown) == ("First", credits * 5000, cut)


@pytest.mark.parametrize("url", ["https://x.com/harbour", "https://mobile.twitter.com/harbour/status/12345"])
async def test_firecrawl_is_not_sent_a_page_that_costs_more_than_is_reserved(fetcher, url):
    provider, fake = fetcher("firecrawl")
    failure = await failure_of(provider.fetch(url, fresh=False))
    assert "30 credits" in failure.reason
    assert (failure.cooldown, failure.cost, fake.requests) == (0, 0, [])
    assert (await provider.fetch("https://linux.com/", fresh=False)).markdown == MARKDOWN
    assert (await fetcher("firecrawl", {"price": 0})[0].fetch(url, fresh=False)).markdown == MARKDOWN


async def test_deepseek_is_not_sent_a_url_past_its_limit(fetcher):
    provider, fake = fetcher("deepseek")
    failure = await failure_of(provider.fetch(URL + "x" * 8192, fresh=False))
    assert "8192" in failure.reason
    assert (failure.cooldown, fake.requests) == (0, [])


@pytest.mark.parametrize(
    ("escaped", "plain"),
    [
        (r"High\-water is at 12\.30 \(see max\_depth\)\!", "High-water is at 12.30 (see max_depth)!"),
        (r"1986\. A year", None),
        (r"\- no list, \*no stress\*, \_none\_, a \| b, \\( x \\)", None),
        (r"Match `a\.b` or ``c\.d``", None),
        ("````re\n```\na\\.b\n````\nEnd\\.", "````re\n```\na\\.b\n````\nEnd."),
    ],
)
async def test_deepseeks_needless_backslashes_go(fetcher, escaped, plain):
    provider, fake = fetcher("deepseek")
    fake.markdown = escaped
    assert (await provider.fetch(URL, fresh=False)).markdown == (plain or escaped)
