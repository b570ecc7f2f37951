import json
import re
import time
from pathlib import Path

import pytest

from tests.server.running import fetch
from tests.site import article
from tests.support import inline_command, query


@pytest.fixture
def keys(store):
    return lambda *arguments: inline_command("keys", *arguments, "--store", store)


@pytest.mark.both_engines
def test_a_key_is_made_listed_and_revoked(keys, store, server):
    limits = ["--daily-budget", 5, "--daily-usd", 0.5, "--daily-tokens", 900]
    made = keys("create", "Zoë", *limits, "--allow-domains", "Example.com,example.org", "--admin")
    assert re.fullmatch(r"fw_[0-9a-f]{48}\n", made.stdout)
    key = made.stdout.strip()
    assert key[3:] not in str(query(store, "SELECT * FROM api_keys")) + made.stderr
    assert server.client(key).get("/v1/usage").status_code == 200
    assert keys("revoke", "Zoë").stdout == "Revoked Zoë.\n"
    listed = json.loads(keys("list", "--json").stdout)
    assert listed.pop("created_at") <= listed.pop("revoked_at")
    assert listed == {
        "name": "Zoë",
        "admin": True,
        "daily_budget": 5,
        "daily_usd": 0.5,
        "daily_tokens": 900,
        "monthly_usd": None,
        "allow_domains": ["example.com", "example.org"],
        "block_domains": [],
        "sites": [],
    }
    assert keys("list").stdout.splitlines()[1].split()[:5] == ["Zoë", "revoked", "5", "0.5", "900"]


def test_mistakes_with_keys_are_explained(keys, server):
    assert "There are no keys" in keys("list").stderr
    server.key("taken")
    for arguments, status, cause in (
        (["create", "taken"], 1, "is in use"),
        (["revoke", "unknown"], 1, "No key named"),
        (["update", "unknown", "--admin"], 1, "No key named"),
        (["update", "taken"], 1, "Nothing to change"),
        (["create", "<b>"], 2, "letters, digits"),
        (["create", "new", "--daily-usd=-1"], 2, "daily_usd"),
        (["create", "new", "--allow-domains", "example.com:8080"], 2, "not a domain"),
    ):
        failed = keys(*arguments)
        assert (failed.returncode, failed.stdout) == (status, "")
        assert cause in failed.stderr


def test_no_file_of_the_store_holds_a_key(server, store):
    key = server.key("agent")
    assert server.anyone.get("/searxng/search", params={"q": "tides", "key": key}).status_code == 200
    server.signed_in(key).get("/")
    files = list(Path(store).parent.glob("store.db*"))
    assert files
    assert not any(key[3:].encode() in file.read_bytes() for file in files)


@pytest.mark.both_engines
def test_a_key_s_budget_stands_inside_the_gateway_s(serve, site):
    server = serve(daily_budget=3)
    small, large = server.holder("small", daily_budget=1), server.holder("large", daily_budget=100)
    urls = [site.serve(f"/{number}", article()) for number in range(4)]
    assert fetch(small, urls[0])["ok"]
    assert fetch(small, urls[1])["reason"].startswith("This key's `daily_budget`")
    assert fetch(large, urls[1])["ok"] and fetch(large, urls[2])["ok"]
    assert fetch(large, urls[3])["reason"].startswith("The gateway's `daily_budget`")
    assert fetch(small, urls[2])["cached"]
    assert len(site.page_requests) == 3


def test_a_key_has_its_own_dollars_and_tokens(searching, provider, page):
    poor = searching.holder("poor", daily_usd=0.01)
    assert poor.post("/v1/search", json={"query": "tides"}).json()["ok"]
    assert "This key's `daily_usd`" in poor.post("/v1/search", json={"query": "buoys"}).json()["reason"]
    assert len(provider.requests) == 1
    assert "This key's `daily_tokens`" in fetch(searching.holder("terse", daily_tokens=10), page)["reason"]


@pytest.mark.both_engines
def test_a_key_s_domain_lists_cover_the_cache_and_local_search(server, page):
    free = server.holder("free")
    fetch(free, page)
    assert [hit["url"] for hit in free.post("/v1/search", json={"query": "sandbar"}).json()["hits"]] == [page]
    for name, domains in (("block_domains", "127.0.0.1"), ("allow_domains", "example.com")):
        bound = server.holder(name, **{name: domains})
        assert fetch(bound, page)["code"] == "blocked_domain"
        assert bound.post("/v1/search", json={"query": "sandbar"}).json()["hits"] == []


@pytest.mark.both_engines
def test_a_key_sees_only_its_own_calls(server, site):
    one, two, admin = server.holder("one"), server.holder("two"), server.holder("boss", admin=True)
    hidden, own = site.serve("/hidden", article()), site.serve("/own", article())
    for run in ("hidden-run", "shared"):
        fetch(one, hidden, run=run)
    fetch(two, own, run="shared")
    for path in ("/v1/usage", "/", "/log", "/log?key=one", "/log.csv?key=one", "/run?run=shared&key=one"):
        assert "/hidden" in admin.get(path).text, path
        seen = two.get(path).text
        assert "shared" in seen
        assert "/hidden" not in seen and "hidden-run" not in seen, path
    assert two.get("/run?run=hidden-run").status_code == 404
    assert [client.get("/v1/usage").json()["total"]["calls"] for client in (one, two, admin)] == [2, 1, 3]


def test_a_name_can_be_given_a_new_key_and_keeps_its_day_s_use(server, site, page):
    fetch(server.holder("agent", daily_budget=1), page)
    server.revoke("agent")
    assert fetch(server.holder("agent", daily_budget=1), site.url("/next"))["code"] == "budget_exceeded"


@pytest.mark.both_engines
def test_an_update_changes_only_what_is_given_and_reaches_a_running_server(keys, server, site):
    key = keys("create", "crew", "--daily-budget", 0, "--daily-tokens", 900, "--admin").stdout.strip()
    client, url = server.client(key), site.serve("/tides", article())

    def outcome():
        return client.post("/v1/fetch", json={"url": url}).json().get("code", "ok")

    assert outcome() == "budget_exceeded"
    changed = json.loads(keys("update", "crew", "--daily-budget", "none", "--json").stdout)
    assert (changed["daily_budget"], changed["daily_tokens"], changed["admin"]) == (None, 900, True)
    time.sleep(1)
    assert outcome() == "ok"
    shown = keys("update", "crew", "--block-domains", "127.0.0.1", "--no-admin", "--monthly-usd", 2.5).stdout
    assert shown.splitlines()[1].split()[:8] == ["crew", "active", "-", "-", "900", "2.5", "-", "127.0.0.1"]
    time.sleep(1)
    assert outcome() == "blocked_domain"
    assert json.loads(keys("update", "crew", "--block-domains", "", "--json").stdout)["block_domains"] == []


@pytest.mark.both_engines
def test_a_grant_of_sites_is_made_changed_and_kept_by_the_dashboard(server, store):
    def keys(*arguments):
        done = inline_command("keys", *arguments, "--store", store, "--json")
        return json.loads(done.stdout.splitlines()[0]) if done.stdout else done.returncode

    keys("create", "agent", "--sites", "Wiki.example.com,example.org")
    assert keys("update", "agent", "--daily-budget", 5)["sites"] == ["wiki.example.com", "example.org"]
    assert keys("update", "agent", "--sites", "example.org/hr") == 2
    admin = server.holder("ops", admin=True)
    assert (
        'name="sites" value="wiki.example.com, example.org"'
        in admin.get("/dashboard/keys/edit?name=agent").text
    )
    assert admin.post("/dashboard/keys/edit", data={"name": "agent"}).status_code == 303
    assert keys("list")["sites"] == ["wiki.example.com", "example.org"]
    assert admin.post("/dashboard/keys/edit", data={"name": "agent", "sites": "*"}).status_code == 303
    assert keys("list")["sites"] == ["*"]
    assert keys("update", "agent", "--sites", "")["sites"] == []
