"""What one key has read is not shown to another, and a URL's password is kept nowhere."""

import json
import re
import sqlite3
from contextlib import closing, suppress

import pytest

from fetchway.runtime.zstd import zstd
from fetchway.store.transfer import TABLES
from tests.providers.fakes import SEARCH_PATHS, FakeSearch, result
from tests.server.running import fetch
from tests.site import PARAGRAPHS, Reply, article, redirect
from tests.store.frozen import printed, restore
from tests.support import inline_command, query, wait_until

pytestmark = pytest.mark.both_engines

PASSWORD = "hunter2"


def note(title, words, more=""):
    return article(title, f"<p>{words}</p><p>{PARAGRAPHS[0]}</p>{more}")


@pytest.fixture
def private(site):
    return site.serve("/share?token=s3cr3t", note("Payroll", "The bosun earns doubloons."))


def found(client, words, **arguments):
    results = client.post("/v1/search", json={"query": words, **arguments}).json()
    return [hit["url"] for hit in results["hits"]]


def crawled(client, url, **arguments):
    path = "/v1/crawl/" + client.post("/v1/crawl", json={"url": url, **arguments}).json()["id"]
    wait_until(lambda: client.get(path).json()["state"] == "completed")
    return path


def everything_in(store):
    """Each value of each table, also decompressed."""
    values = [value for table in TABLES for row in query(store, f"SELECT * FROM {table}") for value in row]
    for packed in [value for value in values if isinstance(value, bytes)]:
        with suppress(zstd.ZstdError):
            values.append(zstd.decompress(packed))
    return repr(values)


def test_local_lists_to_a_key_only_what_it_fetched(server, site, private):
    ann, bob, admin = server.holder("ann"), server.holder("bob"), server.holder("ops", admin=True)
    before = bob.post("/v1/search", json={"query": "doubloons"}).json()
    assert fetch(ann, site.serve("/s", redirect(private)))["ok"]
    assert found(ann, "doubloons") == found(admin, "doubloons") == [private]
    assert bob.post("/v1/search", json={"query": "doubloons"}).json() == before
    assert fetch(bob, private)["cached"]
    assert found(bob, "doubloons") == [private]


def test_finders_outlast_a_new_copy_and_go_with_the_page(server, store, private):
    ann, bob = server.holder("ann"), server.holder("bob")
    assert fetch(ann, private)["ok"] and found(ann, "doubloons")
    assert not fetch(bob, private, max_age=0)["cached"]
    assert found(ann, "doubloons") == found(bob, "doubloons") == [private]
    assert inline_command("cache", "purge", private, "--store", store).returncode == 0
    assert query(store, "SELECT * FROM finders") == []
    assert fetch(bob, private)["ok"] and found(ann, "doubloons") == []
    assert fetch(ann, private)["cached"] and found(ann, "doubloons") == [private]


def test_only_an_admins_crawl_is_listed_to_all(server, site, private):
    ann, bob, admin = server.holder("ann"), server.holder("bob"), server.holder("ops", admin=True)
    site["/guide/"] = note("Guide", "Start here.", '<a href="/guide/locks">Locks</a>')
    locks = site.serve("/guide/locks", note("Locks", "The keeper answers on channel twelve."))
    crawled(ann, site.url("/guide/"))
    assert (found(ann, "keeper"), found(bob, "keeper")) == ([locks], [])
    crawled(admin, site.url("/guide/"))
    assert found(bob, "keeper") == [locks]
    batch = admin.post("/v2/batch/scrape", json={"urls": [private]}).json()["id"]
    wait_until(lambda: admin.get(f"/v2/batch/scrape/{batch}").json()["status"] == "completed")
    assert (found(admin, "doubloons"), found(bob, "doubloons")) == ([private], [])


def test_a_copy_with_credentials_and_one_without_are_listed_apart_and_purged_together(serve, site, store):
    def desk(request):
        return note("Desk", "Members pay doubloons." if request.headers["Cookie"] else "Guests pay euros.")

    url = site.serve("/desk", desk)
    server = serve(sites=[{"domain": "127.0.0.1", "headers": {"Cookie": "session=abcdefgh"}}])
    ann, bob = server.holder("ann", sites="127.0.0.1"), server.holder("bob")
    crawled(server.holder("ops", admin=True), url, limit=1)
    assert "euros" in fetch(bob, url)["text"]
    assert (found(ann, "doubloons"), found(bob, "doubloons"), found(bob, "euros")) == ([url], [], [url])
    assert printed(store, "cache", "purge", url) == [{"removed": 2}]


def test_local_as_a_fallback_shares_no_answer(serve, site, private):
    provider = FakeSearch(site, "tavily")
    site["/tavily" + SEARCH_PATHS["tavily"]] = Reply("Down", 500)
    server = serve(search_providers=["tavily", "local"], providers=provider.settings)
    ann, bob = server.holder("ann"), server.holder("bob")
    fetch(ann, private)
    assert (found(ann, "doubloons"), found(bob, "doubloons")) == ([private], [])


def test_a_name_passes_on_the_log_but_no_text(server, private):
    first = server.holder("agent")
    fetch(first, private)
    job = crawled(first, private, limit=1)
    assert found(first, "doubloons") and "doubloons" in first.get(job).text + first.get("/call?id=1").text
    server.revoke("agent")
    second = server.holder("agent")
    assert found(second, "doubloons") == []
    assert [page["code"] for page in second.get(job).json()["pages"]] == ["not_cached"]
    call = second.get("/call?id=1").text
    assert "s3cr3t" in call and "earns" not in call


def test_no_route_shows_another_keys_link(server, store, private):
    ann, bob, admin = server.holder("ann"), server.holder("bob"), server.holder("ops", admin=True)
    for _ in range(5):
        fetch(ann, private, run="shared")
    job = crawled(ann, private, run="shared").rpartition("/")[2]
    tried = ann.post("/try", data={"url": private}, headers={"Accept": "text/html"}).headers["location"]
    [(key,)] = query(store, "SELECT key FROM cache WHERE url LIKE '%s3cr3t'")
    routes = {re.sub(r"\{\w+\}", job, route.path) for route in server.guard.app.routes}
    searches = ("", "id=1", f"id={job}", f"id={key}", "run=shared&key=ann", "text=share", "key=-", "name=ann")
    paths = [tried, *(f"{route}?{search}" for route in routes - {"/mcp"} for search in searches)]

    def showing(client):
        secrets = re.compile("s3cr3t|doubloons|Payroll")
        return {path.partition("?")[0] for path in paths if secrets.search(client.get(path).text)}

    assert showing(bob) == set()
    assert showing(ann) >= {"/log", "/log.csv", "/call", "/run", "/try", "/v1/usage", f"/v1/crawl/{job}"}
    assert showing(admin) >= {"/dashboard/cache", "/dashboard/cache/page", "/dashboard/sites/crawl"}
    assert fetch(ann, private, run="shared")["code"] == "repeated_call"
    assert fetch(bob, private, run="shared")["ok"]


def test_a_password_in_any_argument_is_kept_nowhere(serve, site, store, page):
    provider = FakeSearch(site, "tavily", lambda asked: [result(page, "Tides", f"All about {asked}.")])
    server = serve(search_providers=["tavily"], providers=provider.settings)
    client = server.holder("ops", admin=True)
    host = site.origin.removeprefix("http://")
    for secret in (
        f"http://ada:{PASSWORD}@{host}/",
        f"ada:{PASSWORD}@{host}/x",
        f"https://{PASSWORD}@{host}",
    ):
        prose = f"log in to {secret} please"
        calls = {
            "/v1/fetch": ({"url": page}, ("url", "query", "terms", "section", "run", "max_age", "link")),
            "/v1/search": (
                {"query": "fees"},
                ("query", "site", "terms", "run", "include_domains", "language"),
            ),
            "/v1/map": ({"url": page}, ("url", "query", "run")),
            "/v1/crawl": ({"url": page, "limit": 1}, ("url", "include", "exclude", "run")),
            "/v1/trust": ({"text": page, "run": "r"}, ("text", "run")),
            "/v2/scrape": ({}, ("url",)),
            "/v2/search": ({}, ("query",)),
            "/v2/batch/scrape": ({"urls": [page], "ignoreInvalidURLs": True}, ("urls",)),
            "/extract": ({"urls": [page]}, ("urls", "query")),
        }
        for route, (usual, names) in calls.items():
            for name in names:
                for value in (secret, prose, [page, secret]):
                    assert client.post(route, json=usual | {name: value}).status_code < 500
        for odd in ({"url": page, secret: 1}, {"url": {"href": [secret]}}):
            client.post("/v1/fetch", json=odd)
        client.post("/v1/search", json={"query": prose, "site": page})
        client.post("/v1/fetch", json={"url": page}, headers={"X-Fetchway-Run": secret})
        client.post("/dashboard/sites/crawl", data={"url": page, "exclude": secret, "run": secret})
        client.post("/dashboard/cache/purge", data={"what": secret})
    server.close()
    kept = everything_in(store)
    assert "log in to" in kept
    assert not re.findall(".{0,200}hunte.{0,40}", kept)
    if "://" not in store:
        with closing(sqlite3.connect(store)) as connection:
            assert PASSWORD.encode() not in connection.serialize()


def test_a_models_password_is_kept_nowhere_and_its_refusal_replays(gateway, store, page, tmp_path):
    secret = page.replace("//", f"//ada:{PASSWORD}@")
    with gateway() as web:
        refusal = web.search("fees", site=secret, run="r")
        for arguments in (json.dumps({"link": secret}), json.dumps({"url": secret})[:-1], [secret]):
            assert "Refused" in web.call_tool("fetch", arguments, run="r")
        assert "Refused" in web.call_tool(secret, {}, run="r")
        assert web.fetch(page, query="mail from:ann@example.com", run="user:ann@example.com").ok
    kept = everything_in(store)
    assert "hunte" not in kept and "from:ann@example.com" in kept and "user:ann@example.com" in kept
    (export := tmp_path / "r.jsonl").write_text(
        inline_command("runs", "export", "r", "--store", store).stdout
    )
    assert gateway(replay=str(export)).search("fees", site=secret) == refusal


def test_the_upgrade_removes_passwords_that_format_2_kept(store):
    restore(store, 2)
    query(store, f"UPDATE calls SET query = 'see http://ada:{PASSWORD}@example.com/' WHERE id = 1")
    assert PASSWORD in repr(
        [zstd.decompress(row[0]) for row in query(store, "SELECT zstd FROM kept_records")]
    )
    assert printed(store, "log", 1)[0]["query"] == "see http://example.com/"
    assert PASSWORD not in everything_in(store)
