import random

import pytest

from fetchway.jobs import patterns
from fetchway.results import Refused


async def test_a_url_must_match_an_included_path_and_no_excluded_one():
    wanted = patterns.UrlFilter(patterns.UrlPatterns(include_paths=["^/docs/"], exclude_paths=[r"\d$"]))
    urls = [f"https://example.com{path}" for path in ("/docs/a", "/docs/2", "/blog/docs/a")]
    assert await wanted.passing(urls) == urls[:1]


async def test_patterns_have_a_bounded_share_of_the_processor(monkeypatch):
    monkeypatch.setattr(patterns, "_CPU_SECONDS_PER_CRAWL", 0.05)
    slow = patterns.UrlFilter(patterns.UrlPatterns(include_paths=["[ab]*a[ab]{1000}!"]))
    url = "https://example.com/" + "".join(random.Random(1).choices("ab", k=4000))
    with pytest.raises(Refused, match="take too long"):
        await slow.passing([url] * 10_000)
