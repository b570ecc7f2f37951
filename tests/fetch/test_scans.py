import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from fetchway import AsyncGateway
from tests import scans
from tests.providers.fakes import FakeSearch, result
from tests.scans import ENGLISH, VIETNAMESE, picture, saved
from tests.site import Reply, Site
from tests.support import LOCAL, query

SHIPS = ["Albatross", "Bluebird", "Cormorant"]


@pytest.fixture(autouse=True)
def tesseract(tmp_path, monkeypatch):
    scans.need_tesseract()
    return scans.Watched(tmp_path, monkeypatch)


def serve(site, body, content_type="application/pdf", **reply):
    site["/scan"] = Reply(body, content_type=content_type, **reply)
    return site.url("/scan")


def log_book():
    return scans.pdf(*(picture(f"The ship {name} arrived.") for name in SHIPS))


def partly_scanned():
    return scans.pdf("A typed preface.", picture(ENGLISH), picture(VIETNAMESE), "A typed index.")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.both_engines
def test_a_partly_scanned_pdf_without_the_setting_and_then_with_it(site, gateway, tesseract):
    url, plain, reading = serve(site, partly_scanned()), gateway(), gateway(ocr=["eng", "vie"], timeout=60)
    before = plain.fetch(url)
    assert "[Page 2]\n\n[Not read" in before.text
    assert "A typed index." in before.text
    assert "pages 2-3" in before.notes[0]
    assert "`ocr`" in before.notes[0]

    page = reading.fetch(url)
    assert f"[Page 2]\n\n[Read by OCR]\n\n{ENGLISH.replace(chr(10), ' ')}" in page.text
    assert VIETNAMESE.replace("\n", " ") in page.text
    assert not page.truncated
    assert "pages 2-3 came from OCR" in page.notes[0]
    assert reading.fetch(url + "#page=4").text == "[Page 4]\n\nA typed index."
    assert "1874" in reading.fetch(url, links=True).text
    assert plain.fetch(url).text == before.text
    assert (site.count("/scan"), len(tesseract.pids)) == (1, 2)


@pytest.mark.parametrize(
    ("make", "content_type", "code"),
    [
        (lambda: scans.pdf(picture(ENGLISH)), "application/pdf", "no_content"),
        (lambda: saved(picture(ENGLISH), "PNG"), "image/png", "unsupported_type"),
    ],
)
def test_no_refusal_outlives_its_cause(site, gateway, monkeypatch, make, content_type, code):
    url = serve(site, make(), content_type)
    unset = gateway().fetch(url)
    assert (unset.code, "sets `ocr`" in unset.reason) == (code, True)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", os.devnull)
        no_program = gateway(ocr=["eng"], timeout=60).fetch(url)
    assert (no_program.code, "apt install tesseract-ocr" in no_program.reason) == (code, True)
    assert "tesseract-ocr-xyz" in gateway(ocr=["eng", "xyz"], timeout=60).fetch(url).reason

    page = gateway(ocr=["eng"], timeout=60).fetch(url)
    assert ("312 ships" in page.text, page.content_type) == (True, content_type)
    assert gateway().fetch(url).reason == unset.reason


def test_the_typed_pages_are_served_when_the_program_is_missing(site, gateway, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    page = gateway(ocr=["eng"], timeout=60).fetch(serve(site, partly_scanned()))
    assert "A typed index." in page.text
    assert "pages 2-3" in page.notes[0]
    assert "apt install tesseract-ocr" in page.notes[0]


def test_a_long_scan_is_read_in_parts_and_each_page_once(site, gateway, store, tesseract):
    url, web = serve(site, log_book()), gateway(ocr=["eng"], timeout=4)
    tesseract.allow(1)
    wait_until(lambda: web.fetch(url, max_age=None if tesseract.pids else 0).ok)
    first = web.fetch(url)
    assert first.text == "[Page 1]\n\n[Read by OCR]\n\nThe ship Albatross arrived.\n\n"
    assert (first.truncated, first.next_index) == (True, len(first.text))
    assert "not read pages 2-3 yet" in first.notes[-1]
    assert "not read pages 2-3 yet" in web.fetch(url, section="Page 3").reason
    stalled = web.fetch(url, start_index=first.next_index)
    assert (stalled.code, "pages 2-3" in stalled.reason) == ("timeout", True)

    # The page in hand is finished although no call waits for it.
    tesseract.allow(3)
    wait_until(lambda: query(store, "SELECT count(*) FROM scanned_pages") == [(2,)])
    later = gateway(ocr=["eng"], timeout=60)
    rest = later.fetch(url, start_index=first.next_index)
    assert rest.next_index is None
    assert "Cormorant" in rest.text
    assert first.text + rest.text == later.fetch(url).text
    assert len(tesseract.pids) == 3


@pytest.mark.both_engines
def test_callers_and_gateways_share_the_work(site, gateway, tesseract):
    url, gateways = serve(site, log_book()), [gateway(ocr=["eng"], timeout=60) for _ in range(2)]
    with ThreadPoolExecutor(4) as threads:
        [text] = set(threads.map(lambda web: web.fetch(url).text, gateways * 2))
    assert all(name in text for name in SHIPS)
    assert len(tesseract.pids) == 3


@pytest.mark.both_engines
def test_a_new_download_is_read_again_only_if_it_differs(site, gateway, store, tesseract):
    url, web = serve(site, saved(picture(ENGLISH), "PNG"), "image/png"), gateway(ocr=["eng"], timeout=60)
    assert web.fetch(url).text == web.fetch(url, max_age=0).text
    assert (site.count("/scan"), len(tesseract.pids)) == (2, 1)
    assert query(store, "SELECT size FROM cache_total") == query(store, "SELECT sum(size) FROM cache")
    serve(site, saved(picture("The harbour is closed."), "PNG"), "image/png")
    assert web.fetch(url, max_age=0).text.endswith("The harbour is closed.")


def test_a_scan_that_may_not_be_kept_leaves_nothing(site, gateway, store):
    url = serve(site, scans.pdf(picture(ENGLISH)), headers={"Cache-Control": "no-store"})
    assert "312 ships" in gateway(ocr=["eng"], timeout=60, cache_control="obey").fetch(url).text
    assert query(store, "SELECT * FROM scanned_pages") == []


@pytest.mark.both_engines
def test_local_search_finds_what_ocr_read(site, gateway):
    url, web = serve(site, partly_scanned()), gateway(ocr=["eng"], timeout=60, search_providers=["local"])
    gateway().fetch(url)
    assert not web.search("harbour").hits
    web.fetch(url)
    assert [hit.url for hit in web.search("harbour ships").hits] == [url]


@pytest.mark.parametrize("ending", ["cancel", "close"])
async def test_tesseract_ends_with_its_worker(site, store, tesseract, ending):
    url = serve(site, log_book())
    tesseract.allow(0)
    async with AsyncGateway(
        store=store, **LOCAL, ocr=["eng"], timeout=60 if ending == "cancel" else 6
    ) as web:
        fetching = asyncio.create_task(web.fetch(url))
        await asyncio.to_thread(wait_until, lambda: tesseract.pids)
        [pid] = tesseract.pids
        if ending == "cancel":
            fetching.cancel()
            await asyncio.to_thread(wait_until, lambda: has_ended(pid))
        else:
            assert (await fetching).code == "timeout"
            assert not has_ended(pid)
    wait_until(lambda: has_ended(pid))


def test_a_search_that_reads_a_scan_says_what_was_not_read(site, gateway):
    url = serve(site, partly_scanned())
    with Site() as api:
        provider = FakeSearch(api, "deepseek")
        provider.results = [result(url)]
        web = gateway(search_providers=["deepseek"], providers={"deepseek": provider.options})
        [note] = web.search("preface", read=1).notes
    assert note.startswith(f"{url}: The scanned pages 2-3 could not be read")
