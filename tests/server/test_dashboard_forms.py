"""Forms that are sent twice or by two admins, and what the pages for actions report."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.manual import hold, manual
from tests.server.running import fetch
from tests.server.test_dashboard_actions import browser, fields_of, links, recorded, words
from tests.site import article, redirect
from tests.support import inline_command, query, wait_until

pytestmark = pytest.mark.both_engines
SECRET = r"fw_[0-9a-f]{48}"


@pytest.fixture
def boss(server):
    return server.key("boss", admin=True)


@pytest.fixture
def admin(server, boss):
    return browser(server, boss)


def test_a_form_that_is_sent_again_acts_once(serve, server, boss, admin, store, site, page):
    elsewhere = browser(serve(), boss)

    def send(shown_at, path, **typed):
        """Twice together, once more, and last to another server."""
        form = fields_of(admin.get(shown_at), path.partition("?")[0]) | typed

        def post(client):
            return client.post(path, data=form)

        with ThreadPoolExecutor(2) as threads:
            return [*threads.map(post, [admin, admin]), post(admin), post(elsewhere)]

    *made, late = send("/dashboard/keys/new", "/dashboard/keys/new", name="bot")
    [key] = {re.search(SECRET, each.text)[0] for each in made}
    assert "bot was created" in words(late) and key not in late.text
    assert key not in str(query(store, "SELECT * FROM sent_forms"))
    for saved in send("/dashboard/keys/edit?name=bot", "/dashboard/keys/edit", monthly_usd="2.5"):
        assert "Updated bot. Dollars a month: none → 2.5" in words(saved)
    *tried, _ = send("/try", "/try", url=page, refresh="true")
    assert len({each.url for each in tried}) == 1
    for purged in send(f"/dashboard/cache/purge?what={page}", "/dashboard/cache/purge"):
        assert ": 1 entry." in words(purged)
    assert len({each.url.query for each in send("/dashboard/sites", "/dashboard/sites/crawl", url=page)}) == 1
    for revoked in send(*["/dashboard/keys/revoke?name=bot"] * 2):
        assert "Revoked bot." in words(revoked)
    actions = ["create key", "update key", "purge", "start crawl", "revoke key"]
    assert [action for _, action, _ in recorded(store)] == actions
    for refused in send("/dashboard/keys/new", "/dashboard/keys/new", name="boss"):
        assert "is in use" in words(refused)


def test_the_first_key_survives_the_loss_of_its_reply(server):
    first = browser(server)
    form = fields_of(first.get("/dashboard/keys/new")) | {"name": "ops"}
    second = browser(server)
    second.cookies.update(first.cookies)
    first.post("/dashboard/keys/new", data=form)
    [key] = re.findall(SECRET, second.post("/dashboard/keys/new", data=form).text)
    assert server.client(key).get("/v1/usage").status_code == 200
    assert browser(server).post("/dashboard/keys/new", data=form).url.path == "/sign-in"


def test_an_edit_changes_only_what_was_edited(server, admin, store):
    server.key("bot", admin=True, daily_usd=5, block_domains="a.org")
    first, second, third = (fields_of(admin.get("/dashboard/keys/edit?name=bot")) for _ in range(3))
    del first["admin"]
    admin.post("/dashboard/keys/edit", data=first | {"block_domains": "a.org, b.org/hr"})
    admin.post("/dashboard/keys/edit", data=second | {"daily_budget": "7", "sites": "c.org"})
    clash = admin.post("/dashboard/keys/edit", data=third | {"block_domains": "d.org"})
    assert "Someone else has just changed this to a.org, b.org/hr" in words(clash)
    stored = "SELECT admin, daily_budget, daily_usd, block_domains, sites FROM api_keys WHERE name = 'bot'"
    assert query(store, stored) == [(0, 7, 5, "a.org,b.org/hr", "c.org")]
    admin.post("/dashboard/keys/edit", data=fields_of(clash))
    assert query(store, stored) == [(0, 7, 5, "d.org", "c.org")]


def test_the_keys_page_says_which_budget_blocks(searching, page):
    admin = browser(searching, searching.key("boss", admin=True))

    def card(name):
        return re.search(rf"\b{name} created(.*?)(?: created |$)", words(admin.get("/dashboard/keys")))[1]

    for name, limit in (("daily", "daily_usd"), ("monthly", "monthly_usd")):
        agent = searching.holder(name, **{limit: 0.01})
        answers = [agent.post("/v1/search", json={"query": f"{name} {number}"}).json() for number in range(3)]
        assert [answer["ok"] for answer in answers] == [True, False, False]
    assert "This key's limit on dollars a day refused 2 calls today" in card("daily")
    assert "Spend today $0.008 of $0.01 Spend this month $0.008 · no limit" in card("daily")
    assert "This key's limit on dollars a month refused 2 calls today" in card("monthly")
    assert "Spend this month $0.008 of $0.01" in card("monthly")
    assert fetch(searching.holder("free", daily_usd=0), page)["ok"]
    assert "free calls only $0.00 of $0.00" in card("free")
    assert not re.search("used up|refused", card("free"))
    assert not fetch(searching.holder("terse", daily_tokens=5), page)["ok"]
    assert "limit on tokens a day refused 1 call today" in card("terse")


def test_what_a_search_of_the_cache_lists_is_purged(server, admin, site, page):
    agent = server.holder("agent")
    for path in ("/a/price.html", "/b/price.html", "/Caf%C3%A9", "/plain"):
        assert fetch(agent, site.serve(path, article()))["ok"]
    fetch(agent, site.serve("/former-home", redirect(page, 301)))
    kept, gone = (admin.post("/try", data={"url": url}) for url in (page, site.url("/a/price.html")))

    def find(text):
        return admin.get("/dashboard/cache", params={"text": text})

    def found(text):
        return links(find(text), "/dashboard/cache/page")

    assert [len(found(text)) for text in ("Café", "CAFÉ", "caf%c3%a9", "former-home")] == [1] * 4
    assert "Main text" in words(admin.get(*found("Café")))
    schemeless = site.url("/plain").removeprefix("http://")
    for text, button, count in (("price.html", 0, 2), (schemeless, 1, 1), ("former-home", 0, 1)):
        offered = links(find(text), "/dashboard/cache/purge?")[1:]
        assert len(offered) == button + 1
        asked = admin.get(offered[button])
        assert f"removes {count} entr" in words(asked)
        assert f": {count} entr" in words(admin.post("/dashboard/cache/purge", data=fields_of(asked)))
        assert not found(text)
    assert "not held any more" in words(admin.get(gone.url))
    assert "What the agent gets" in words(admin.get(kept.url))


def test_a_try_counts_the_tokens_that_the_log_does(admin, store, page):
    shown = re.search(r"counted as (\d+) tokens", words(admin.post("/try", data={"url": page})))[1]
    admin.get("/log")
    assert query(store, "SELECT tokens FROM calls") == [(int(shown),)]


def test_a_crawl_says_that_it_failed_or_stopped(admin, site):
    def ended(url, limit):
        job = admin.post("/dashboard/sites/crawl", data={"url": url, "limit": limit}).url
        wait_until(lambda: "Kept until" in words(admin.get(job)))
        return words(admin.get(job))

    assert re.search("Crawl failed.*404", ended(site.url("/gone/"), 9))
    assert re.search("Crawl stopped at its limit.*Limit 2 of 2", ended(manual(site)[0], 2))
    assert re.search("2 of 2 stopped at its limit.* failed", words(admin.get("/dashboard/sites")))


def test_the_command_line_and_the_api_are_recorded(server, boss, admin, store, site):
    for arguments in (
        "keys create bot",
        "keys update bot --daily-usd 1",
        "keys revoke bot",
        "cache purge",
    ):
        assert inline_command(*arguments.split(), "--store", store).returncode == 0
    start = manual(site)[0]
    hold(site, "/docs/")
    for client in (server.client(boss), server.holder("agent")):
        for _ in range(2):
            job = client.post("/v1/crawl", json={"url": start}, headers={"Idempotency-Key": "a"}).json()["id"]
            client.delete(f"/v1/crawl/{job}")
        batch = client.post("/v2/batch/scrape", json={"urls": [start]}).json()["id"]
        client.delete(f"/v2/batch/scrape/{batch}")
    assert query(store, "SELECT via, key, action FROM actions ORDER BY id") == [
        *(("command line", "", action) for action in ("create key", "update key", "revoke key", "purge")),
        *(("API", "boss", f"{verb} {kind}") for kind in ("crawl", "batch") for verb in ("start", "cancel")),
    ]
    assert re.search(
        "Cancel batch .* by boss API .* Revoke key bot command line", words(admin.get("/dashboard/actions"))
    )
