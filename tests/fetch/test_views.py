"""Every view of a stored page is a cache hit."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.site import PARAGRAPHS, article, redirect, text
from tests.support import age

FILLER = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)


def guide(chapters):
    body = "".join(f'<h2 id="c{number}">Chapter {number}</h2>{FILLER}' for number in range(chapters))
    lock = '<h2 id="locks">Écluses</h2><p>The lock opens at dawn: <a href="/rules">lock rules</a>.</p>'
    return article("Harbour guide", body + lock)


@pytest.mark.parametrize("chapters", [20, 100])
def test_every_view_comes_from_one_request(web, site, chapters):
    url = site.serve("/guide", guide(chapters))
    first = web.fetch(url)
    assert first.truncated
    assert len(first.text) <= 8000 < first.total_length
    assert first.outline[0].heading == "Harbour guide"
    views = [
        (web.fetch(url, query="when does the lock open", max_length=1000), "opens at dawn"),
        (web.fetch(url, section="ecluses"), "opens at dawn"),
        (web.fetch(url + "#locks"), "## Écluses"),
        (web.fetch(url, section="ecluses", links=True), f"[lock rules]({site.url('/rules')})"),
        (web.fetch(url, full=True), "About us"),
        (web.fetch(url, raw=True), "<!doctype html>"),
    ]
    for page, expected in views:
        assert page.cached
        assert expected in page.text
    assert site.count("/guide") == 1


def test_an_unknown_section_is_refused_with_the_nearest(web, site):
    refusal = web.fetch(site.serve("/guide", guide(2)), section="Eclair")
    assert refusal.code == "invalid_request"
    assert "Écluses" in refusal.reason


def test_a_fragment_survives_a_redirect(web, site):
    site["/guide"] = guide(20)
    assert web.fetch(site.serve("/old", redirect("/guide")) + "#locks").text.startswith("## Écluses")
    assert web.fetch(site.serve("/lock", redirect("/guide#locks"))).text.startswith("## Écluses")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(max_length=st.integers(20, 3000))
def test_slices_join_to_the_whole_text(web, site, max_length):
    url = site.serve("/guide", guide(5))
    whole, slices, index = web.fetch(url, max_length=10**6).text, [], 0
    while index is not None:
        page = web.fetch(url, start_index=index, max_length=max_length)
        assert len(page.text) <= max_length
        slices.append(page.text)
        index = page.next_index
    assert "".join(slices) == whole
    assert site.count("/guide") == 1


def test_paging_keeps_its_copy_when_the_ttl_has_just_passed(gateway, site, store):
    web, url = gateway(ttl=60), site.serve("/guide", guide(20))
    first = web.fetch(url)
    age(store, 100)
    assert web.fetch(url, start_index=first.next_index).cached
    assert not web.fetch(url).cached


@pytest.mark.parametrize("section", [None, "Log"])
def test_a_very_long_text(web, site, section):
    url = site.serve("/log", text("# Log\n\n" + "High water at noon.\n" * 100_000))
    page = web.fetch(url, start_index=7, section=section)
    assert page.text == "High water at noon.\n" * 400
    assert page.outline[0].heading == "Log"


def test_trafilatura_stays_selectable_on_the_same_stored_source(gateway, site):
    url = site.serve("/guide", guide(1))
    gateway().fetch(url)
    page = gateway(extractor="trafilatura").fetch(url)
    assert page.cached
    assert PARAGRAPHS[1] in page.text
