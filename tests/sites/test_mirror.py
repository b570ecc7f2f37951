"""A folder that is kept in step with a site."""

import asyncio
import json

import pytest

from fetchway.backends.local import LocalBackend
from fetchway.backends.mirror import Mirror
from fetchway.settings import Settings
from fetchway.sites.options import CrawlOptions
from tests.site import PARAGRAPHS, Reply
from tests.support import LOCAL_FLAGS, inline_command

NAMES = ("a", "b", "c", "d")


def page(name, *linked, depth=1):
    menu = "".join(f'<a href="/{each}">{each}</a>' for each in linked)
    text = f"<h1>{name}</h1><p>{PARAGRAPHS[0]} It is {depth} metres deep.</p>"
    return f"<title>{name}</title><nav>{menu}</nav><main>{text}</main>"


def state_of(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.iterdir()}


@pytest.fixture
def out(site, tmp_path):
    site["/"] = page("Home", *NAMES)
    for name in NAMES:
        site[f"/{name}"] = page(name, *NAMES)
    return tmp_path / "out"


@pytest.fixture
def sync(site, out, tmp_path):
    """Crawls into the folder, which has had its first crawl. Gives the changes, and whether it failed."""

    async def crawl(settings, given):
        backend = LocalBackend(
            Settings(store=str(tmp_path / "mirror.db"), allow_private=["127.0.0.1"], host_rate=0, **settings)
        )
        mirror = Mirror(out, {"url": site.url(), **given})
        try:
            updates = [update async for update in mirror.update(backend, CrawlOptions())]
        finally:
            await backend.close()
        changed = (each for each in updates if each.change not in (None, "unchanged"))
        return {each.file.stem: each.change for each in changed}, mirror.has_failed

    def sync(settings=(), **given):
        return asyncio.run(crawl(dict(settings), given))

    assert sync() == (dict.fromkeys(("index", *NAMES), "added"), False)
    return sync


def test_a_second_crawl_reports_exactly_what_was_edited_added_and_deleted(sync, site, out, tmp_path):
    (out / "notes.md").write_text("mine")
    before, linked = state_of(out), ("a", "b", "c", "new")
    site["/"], site["/d"] = page("Home", *linked), Reply(status=404)
    for name in linked:
        site[f"/{name}"] = page(name, *linked, depth=1 + (name == "a"))
    done = inline_command(
        "crawl", site.url(), "--out", out, "--json", "--store", tmp_path / "mirror.db", *LOCAL_FLAGS
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, len(lines)) == (0, 6)
    assert {line["file"]: line["change"] for line in lines if line["change"] != "unchanged"} == {
        f"{out}/a.md": "changed",
        f"{out}/new.md": "added",
        f"{out}/d.md": "removed",
    }
    assert {name for name, _ in before.items() ^ state_of(out).items()} == {"a.md", "new.md", "d.md"}
    assert sync() == ({}, False)


def test_a_deleted_page_that_is_still_linked_is_no_failure(sync, site):
    site["/d"] = Reply(status=410)
    assert [sync(), sync()] == [({"d": "removed"}, False), ({}, False)]


def test_pages_that_lost_their_links_are_asked_for(sync, site):
    site["/"], site["/a"], site["/moved"] = page("Home", "moved"), page("a", depth=2), page("b")
    site["/b"], site["/d"] = Reply(status=301, headers={"Location": "/moved"}), Reply(status=404)
    assert sync(depth=5) == ({"a": "changed", "moved": "added", "b": "removed", "d": "removed"}, False)


def test_a_crawl_that_is_cut_short_removes_nothing(sync, site):
    site["/"], site["/d"] = page("Home", "a"), Reply(status=404)
    assert sync(limit=2) == sync(depth=0, limit=3) == ({}, False)
    assert sync({"run_budget": 2}, run="night") == ({}, True)


def test_an_outage_removes_nothing(sync, site, out):
    before = state_of(out).keys()
    for reply in (Reply(status=503), Reply(status=404), Reply(status=302, headers={"Location": "/closed"})):
        for front in (reply, page("Back soon")):
            site["/"], site["/closed"] = front, page("Closed")
            for name in NAMES:
                site[f"/{name}"] = reply
            changes, has_failed = sync()
            assert has_failed and "removed" not in changes.values()
    assert before <= state_of(out).keys()


def test_a_page_keeps_its_file_when_a_plainer_name_becomes_free(sync, site, out):
    site["/"], site["/new"] = page("Home", "new", *NAMES), page("new")
    (out / "new.md").write_text("mine")
    [name] = sync()[0]
    assert name.startswith("new-") and (out / "new.md").read_text() == "mine"
    (out / "new.md").unlink()
    assert sync() == ({}, False)
