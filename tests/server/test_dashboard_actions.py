"""The dashboard's forms and what they do, without a browser."""

import html
import re
import shlex
import time

import pytest

from fetchway.admin.keys import command_to_create
from fetchway.interfaces.http.dashboard import held
from tests.server.manual import hold, manual
from tests.server.running import fetch
from tests.site import PARAGRAPHS, article, redirect
from tests.support import age, inline_command, query, wait_until

HTML = {"Accept": "text/html"}
HOSTILE = "\"'><script>alert(1)</script>"


def browser(server, key=None):
    client = server.signed_in(key) if key else server.client()
    client.headers.update(HTML | {"Origin": server.url})
    client.follow_redirects = True
    return client


def words(response):
    main = re.search(r"<main>(.*)</main>", response.text, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())


def links(response, start):
    return [html.unescape(found) for found in re.findall(rf'href="({re.escape(start)}[^"]*)"', response.text)]


def fields_of(response, action=""):
    """What a browser would send of the page's first form whose address has `action`."""
    main = response.text.partition("<main>")[2]
    form = re.search(rf'(?s)<form[^>]*action="[^"]*{action}.*?</form>', main)[0]
    inputs = re.findall(r'<input ([^>]*?)name="(\w+)" value="([^"]*)"([^>]*)>', form)
    return {
        name: html.unescape(value)
        for kind, name, value, rest in inputs
        if "checkbox" not in kind or "checked" in rest
    }


def recorded(store):
    return query(store, "SELECT key, action, subject FROM actions ORDER BY id")


@pytest.fixture
def admin(server):
    return browser(server, server.key("boss", admin=True))


@pytest.mark.both_engines
def test_a_key_is_created_shown_once_updated_and_revoked(server, admin, store, page):
    made = admin.post(
        "/dashboard/keys/new", data={"name": "bot", "daily_budget": "0", "block_domains": "a.org"}
    )
    [key] = re.findall(r"fw_[0-9a-f]{48}", made.text)
    assert key not in str(made.url) and key not in admin.get(made.url).text
    agent = server.client(key)
    assert fetch(agent, page)["code"] == "budget_exceeded"
    listed = admin.get("/dashboard/keys")
    assert "cache only 0 of 0" in words(listed) and "1 budget_exceeded" in words(listed)
    refusals = [link for link in links(listed, "/log") if "budget_exceeded" in link]
    assert [page in admin.get(link).text for link in refusals] == [True, True]
    assert "budget_exceeded" not in words(admin.get("/dashboard/keys?from=2020-01-01&to=2020-01-02"))

    form = fields_of(admin.get("/dashboard/keys/edit?name=bot"))
    updated = admin.post("/dashboard/keys/edit", data=form | {"daily_budget": "5", "block_domains": ""})
    assert "Outbound calls a day: 0 → 5; Never these domains or paths: a.org → none" in words(updated)
    wait_until(lambda: fetch(agent, page)["ok"])
    assert "Outbound calls today 1 of 5" in words(admin.get("/dashboard/keys"))

    assert "Revoke bot ?" in words(admin.get("/dashboard/keys/revoke?name=bot"))
    assert query(store, "SELECT name FROM api_keys WHERE revoked_at IS NOT NULL") == []
    assert "Revoked bot." in words(admin.post("/dashboard/keys/revoke?name=bot"))
    wait_until(lambda: agent.get("/v1/usage").status_code == 401)
    assert recorded(store) == [("boss", f"{verb} key", "bot") for verb in ("create", "update", "revoke")]
    history = words(admin.get("/dashboard/actions"))
    assert re.search(
        r"Revoke key bot by boss dashboard \d{4}-.*Create key bot Outbound calls a day: 0; Never", history
    )
    assert key not in history


@pytest.mark.both_engines
def test_bad_input_is_explained_and_changes_nothing(admin, store):
    for path, fields, said in (
        ("keys/new", {"name": HOSTILE}, "Name Expected letters"),
        ("keys/new", {"name": "boss"}, "is in use"),
        ("keys/new", {"name": "bot", "daily_usd": "-1"}, "Dollars a day Input should be greater"),
        ("keys/new", {"name": "bot", "allow_domains": "not one"}, "not a domain"),
        ("keys/edit", {"name": "nobody"}, "No key named"),
        ("keys/edit", {"name": "boss", "was_admin": "true"}, "signed in with this key"),
        ("keys/revoke?name=%00", {}, "No key named"),
        ("cache/purge", {"what": ""}, "Give a URL"),
        ("cache/purge", {"what": "not a domain", "all": "1"}, "Give a URL"),
        ("sites", {"query": "tides"}, "Give a site"),
        ("sites/crawl", {"url": "ftp://example.com"}, "http"),
        ("sites/crawl", {"url": "http://127.0.0.1/", "limit": "0"}, "Most pages Input should be greater"),
    ):
        response = admin.post(f"/dashboard/{path}", data=fields)
        assert (response.status_code, said in words(response)) == (400, True), (path, fields)
        assert "<script" not in response.text
    for path in (
        "cache?text=%00%25&start=-1",
        "actions?before=" + "9" * 30,
        "sites?result=old",
        "cache/purge",
    ):
        assert admin.get(f"/dashboard/{path}").status_code == 200
    for path in ("cache/page?id=%00", "sites/crawl?id=%00", "sites/cancel?id=1", "other"):
        assert admin.get(f"/dashboard/{path}").status_code == 404
    assert recorded(store) == []


def test_the_first_key_is_an_admin_s_and_signs_its_maker_in(server, store):
    local = browser(server)
    assert local.post("/dashboard/keys/new", data={"name": "bot"}).status_code == 400
    made = local.post("/dashboard/keys/new", data={"name": "ops", "admin": "true"})
    [key] = re.findall(r"fw_[0-9a-f]{48}", made.text)
    assert server.client(key).get("/v1/usage").status_code == 200
    assert server.anyone.get("/v1/usage").status_code == 401
    assert recorded(store) == [("", "create key", "ops")]
    assert local.post("/dashboard/keys/revoke?name=ops").url.path == "/sign-in"


def test_actions_need_an_admin_and_the_dashboard_s_own_form(server, admin, store, site, page):
    key = server.key("agent")
    fetch(server.client(key), page)
    agent, fields = browser(server, key), {"name": "agent", "admin": "true", "all": "1", "url": page}
    for path in (
        "keys/new",
        "keys/edit",
        "keys/revoke?name=boss",
        "cache/purge",
        "sites/crawl",
        "sites/cancel",
    ):
        refused = agent.post(f"/dashboard/{path}", data=fields)
        assert (refused.status_code, "needs an admin key" in words(refused)) == (403, True), path
        foreign = admin.post(f"/dashboard/{path}", data=fields, headers={"Origin": site.origin})
        assert (foreign.status_code, "not sent from the dashboard" in words(foreign)) == (403, True), path
    for path in ("cache", "cache/page", "cache/purge?all=1", "actions", "keys/new", "keys/edit?name=boss"):
        assert agent.get(f"/dashboard/{path}").status_code == 403
    own = agent.get("/dashboard/keys")
    assert "agent" in words(own) and "boss" not in words(own) and not links(own, "/dashboard/keys/")
    assert recorded(store) == [] and fetch(server.client(key), page)["cached"]


@pytest.mark.both_engines
def test_a_page_is_found_read_and_purged(server, admin, store, site, page):
    body = "".join(f"<p>Entry {number}. {PARAGRAPHS[0]}</p>" for number in range(400))
    long, moved = (
        site.serve("/Größe", article(html.escape(HOSTILE), body)),
        site.serve("/old", redirect(page, 301)),
    )
    site["/Gr%C3%B6%C3%9Fe"] = site.routes["/Größe"]
    agent = server.holder("agent")
    assert fetch(agent, long)["ok"] and fetch(agent, moved)["ok"]

    def found(text):
        return links(admin.get("/dashboard/cache", params={"text": text}), "/dashboard/cache/page")

    assert [len(found(text)) for text in ("", "127.0.0.1", "TIDES", moved, "t_des", "a.org")] == [
        4,
        4,
        2,
        1,
        0,
        0,
    ]
    assert all(admin.get(link).status_code == 200 for link in found(""))
    first = admin.get(*found(long))
    assert HOSTILE in words(first) and "<script" not in first.text and "fresh for" in words(first)
    assert "Entry 399." not in words(first)
    assert "Entry 399." in words(admin.get(f"{first.url}&start=999999"))
    age(store, 40 * 86400)
    assert "expired" in words(admin.get(first.url))

    assert "removes 2 entries" in words(admin.get("/dashboard/cache/purge", params={"what": moved}))
    assert len(found("")) == 4
    assert "2 entries." in words(admin.post("/dashboard/cache/purge", data={"what": moved}))
    assert "removes 2 entries" in words(admin.get("/dashboard/cache/purge?what=127.0.0.1"))
    assert "2 entries." in words(admin.post("/dashboard/cache/purge", data={"what": "127.0.0.1"}))
    tried = admin.post("/try", data={"url": page})
    admin.post("/dashboard/cache/purge", data={"all": "1"})
    assert not found("") and "not held any more" in words(admin.get(tried.url))
    assert recorded(store) == [("boss", "purge", what) for what in (moved, "127.0.0.1", "the whole cache")]


@pytest.mark.both_engines
def test_a_crawl_is_started_followed_and_searched(serve, store, site):
    server, urls = serve(known_urls_only=True), manual(site, 4)
    admin, released = browser(server, server.key("boss", admin=True)), hold(site, "/docs/page-2")
    running = admin.post("/dashboard/sites/crawl", data={"url": urls[0], "exclude": "*/page-3"})
    assert "Refresh" not in running.headers and admin.get(f"{running.url}&live=1").headers["Refresh"]
    released.set()
    wait_until(lambda: "Crawl completed" in words(admin.get(running.url)))
    done = admin.get(f"{running.url}&live=1")
    assert "Pages 3 Refused 0" in words(done) and "Refresh" not in done.headers
    assert "completed 3 pages" in words(admin.get("/dashboard/sites"))
    searched = admin.post("/dashboard/sites", data={"site": urls[0], "query": "about page-2", "count": "1"})
    assert f"1. About /docs/page-2 {urls[2]}" in words(searched)
    assert recorded(store) == [("boss", "start crawl", urls[0])]


def test_an_admin_cancels_another_key_s_crawl(server, admin, store, site):
    urls, agent = manual(site), server.holder("agent")
    hold(site, "/docs/page-2")
    job = agent.post("/v1/crawl", json={"url": urls[0]}).json()["id"]
    assert browser(server, server.key("other")).get(f"/dashboard/sites/crawl?id={job}").status_code == 404
    [cancel] = links(admin.get(f"/dashboard/sites/crawl?id={job}"), "/dashboard/sites/cancel")
    assert "started by agent" in words(admin.get(cancel))
    assert agent.get(f"/v1/crawl/{job}").json()["state"] != "cancelled"
    for _ in range(2):
        assert "Crawl cancelled" in words(admin.post(cancel))
    assert agent.get(f"/v1/crawl/{job}").json()["state"] == "cancelled"
    assert recorded(store) == [("boss", "cancel crawl", urls[0])]


def test_a_tried_answer_is_its_own_key_s(server, admin, page):
    tried = admin.post("/try", data={"url": page})
    assert PARAGRAPHS[0] in words(tried)
    assert "not held any more" in words(browser(server, server.key("other")).get(tried.url))


def test_what_is_held_has_bounds(monkeypatch):
    store = held.Held()
    others, *tokens = [store.put("a" if number else "b", number) for number in range(52)]
    assert [store.get("a", token) for token in tokens] == [None, *range(2, 52)] and store.get(
        "b", others
    ) == 0
    first, second = (store.put(owner, owner, 2**23 + 1) for owner in "cd")
    assert (store.get("c", first), store.get("d", second)) == (None, "d")
    monkeypatch.setattr(time, "monotonic", lambda real=time.monotonic: real() + 3600)
    assert store.get("d", second) is None


def test_a_browser_gets_a_page_and_a_program_json(server, store):
    navigation = HTML | {"Sec-Fetch-Dest": "document"}

    def answer(client, path, headers):
        response = client.get(path, headers=headers)
        return response.status_code, response.headers["Content-Type"].partition(";")[0].partition("/")[2]

    assert answer(server.anyone, "/nowhere", HTML) == (404, "html")
    assert answer(server.anyone, "/nowhere", {}) == (404, "json")
    assert answer(server.anyone, "/", HTML | {"Host": "example.com"}) == (403, "html")
    signed_in = server.signed_in(server.key("agent"))
    assert answer(signed_in, "/nowhere", HTML) == (404, "html")
    assert answer(signed_in, "/v1/usage", navigation) == (401, "html")
    assert answer(server.anyone, "/nowhere", HTML) == (401, "html")
    for path in ("/v1/usage", "/searxng/search?q=tides", "/v2/crawl/1", "/metrics"):
        assert answer(server.anyone, path, HTML) == (401, "json")
    query(store, "DROP TABLE calls")
    assert answer(signed_in, "/log", HTML) == (503, "html")


@pytest.mark.both_engines
def test_the_hint_makes_a_key_for_this_server(server, store):
    server.key("lost")

    def hint(**headers):
        page = server.anyone.get("/sign-in", headers=headers).text
        return html.unescape(re.search(r'id="key-command">(.*?)<', page)[1])

    made = inline_command(*shlex.split(hint())[1:])
    assert server.client(made.stdout.strip()).get("/v1/usage").status_code == 200
    assert hint(Host="fetchway.example.com").endswith("--store STORE")


@pytest.mark.parametrize(
    ("location", "named"),
    [
        ("/srv/my store.db", "'/srv/my store.db'"),
        ("postgresql://ops:s3:cr%40t@db:5432/web", "postgresql://ops@db:5432/web"),
        ("postgresql://db:5432/web?password=s3", "postgresql://db:5432/web"),
        ("postgresql://db:5432/web?user=a@b&password=s@3", "'postgresql://db:5432/web?user=a@b'"),
        ("postgresql://db/web?sslpassword=s3&sslmode=require", "'postgresql://db/web?sslmode=require'"),
    ],
)
def test_the_hint_holds_no_password(location, named):
    assert command_to_create(location) == f"fetchway keys create NAME --admin --store {named}"


def test_the_period_outlasts_forms_and_signing_in(server, page):
    period, key = {"from": "2026-03-01", "to": "2026-03-02"}, server.key("boss", admin=True)
    admin = browser(server)
    onward = admin.get("/dashboard/keys", params=period).url.params["next"]
    pages = [admin.post("/sign-in", data={"key": key, "next": onward})]
    pages.append(admin.post("/try", params=period, data={"url": page, "max_length": "200"}))
    for path in ("cache", "cache/purge?all=1", "sites", "actions", "keys/new", "keys/revoke?name=boss"):
        pages.append(
            admin.get(f"/dashboard/{path}{'&' if '?' in path else '?'}from=2026-03-01&to=2026-03-02")
        )
    for shown in pages:
        main = re.sub(r'(?s)<nav class="switch".*?</nav>', "", shown.text.partition("<main>")[2])
        for target in re.findall(r'(?:href|method="post" action)="([^"]*)"', main):
            assert "from=2026-03-01&amp;to=2026-03-02" in target, shown.url
    assert admin.post("/sign-out", params=period).url.params["next"] == "/?from=2026-03-01&to=2026-03-02"
