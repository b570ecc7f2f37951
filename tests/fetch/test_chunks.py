"""Texts that are longer than one stored chunk."""

import asyncio

import pytest

from fetchway.store import variants
from fetchway.store.variants import CHUNK_LENGTH
from tests.site import text
from tests.support import inline_command, query

pytestmark = pytest.mark.both_engines


def long_text(length, mark="é"):
    lines = (f"Line {number} {mark} 潮汐表 🌊 of the harbour.\n\n" for number in range(length // 30))
    return "".join(lines)[: length - 1] + "."


def slices(web, url, **options):
    start_index = 0
    while start_index is not None:
        page = web.fetch(url, start_index=start_index, **options)
        yield page.text
        start_index = page.next_index


@pytest.mark.parametrize("raw", [False, True])
def test_slices_join_to_the_whole_text(web, site, raw):
    for length in (CHUNK_LENGTH, CHUNK_LENGTH + 1, 2 * CHUNK_LENGTH, 3 * CHUNK_LENGTH + 7):
        url = site.serve(f"/{length}", text(whole := long_text(length)))
        assert web.fetch(url, raw=raw, max_length=10**6).text == whole
        for max_length in (7001, CHUNK_LENGTH, 70_000):
            assert "".join(slices(web, url, raw=raw, max_length=max_length)) == whole
        for start in (CHUNK_LENGTH - 1, length - 1):
            assert web.fetch(url, raw=raw, start_index=start, max_length=10**6).text == whole[start:]
        assert site.count(f"/{length}") == 1


def test_slices_of_a_page_that_is_not_stored(gateway, site):
    url = site.serve("/long", text(whole := long_text(3 * CHUNK_LENGTH)))
    assert "".join(slices(gateway(cache_size=10_000), url, max_length=25_000)) == whole
    assert site.count("/long") > 3


@pytest.mark.parametrize("boundary", [CHUNK_LENGTH, 3 * CHUNK_LENGTH])
def test_a_query_finds_words_that_straddle_two_chunks(web, site, boundary):
    filler, sentence = long_text(4 * CHUNK_LENGTH), "The lighthouse 灯台 opens at nine."
    url = site.serve("/long", text(f"{filler[: boundary - 9]}.\n\n{sentence}\n\n{filler[boundary:]}"))
    for is_cached in (False, True):
        page = web.fetch(url, query="lighthouse", max_length=1000)
        assert (sentence in page.text, page.cached) == (True, is_cached)


@pytest.mark.parametrize("view", [{"start_index": CHUNK_LENGTH - 50}, {"query": "harbour"}])
@pytest.mark.parametrize("fate", ["replaced", "evicted"])
def test_a_page_that_changes_while_it_is_read_is_never_a_mix(gateway, site, store, monkeypatch, fate, view):
    web, other, read_chunks = gateway(), gateway(), variants.read_chunks
    url = site.serve("/long", text(long_text(2 * CHUNK_LENGTH, "old")))
    assert web.fetch(url).ok
    site["/long"] = text(long_text(2 * CHUNK_LENGTH, "new"))

    async def change_first(*arguments):
        monkeypatch.setattr(variants, "read_chunks", read_chunks)
        if fate == "replaced":
            assert (await asyncio.to_thread(other.fetch, url, max_age=0)).ok
        else:
            query(store, "DELETE FROM cache")
        return await read_chunks(*arguments)

    monkeypatch.setattr(variants, "read_chunks", change_first)
    page = web.fetch(url, **view)
    assert ("new" in page.text, "old" in page.text, site.count("/long")) == (True, False, 2)


def test_chunks_leave_with_their_page(gateway, site, store):
    web = gateway(cache_size=300_000)
    for number in range(4):
        assert web.fetch(site.serve(f"/{number}", text(long_text(3 * CHUNK_LENGTH)))).ok
    [(pages,)] = query(store, "SELECT count(*) FROM renditions")
    assert 0 < pages < 4
    assert query(store, "SELECT count(*) FROM text_chunks") == [(2 * pages,)]


def test_a_copied_store_has_every_chunk(gateway, site, store, tmp_path):
    url = site.serve("/long", text(whole := long_text(25 * CHUNK_LENGTH)))
    with gateway(store=tmp_path / "source.db") as web:
        assert web.fetch(url).ok
    assert inline_command("store", "copy", tmp_path / "source.db", store).returncode == 0
    assert "".join(slices(gateway(offline=True), url, max_length=100_000)) == whole
