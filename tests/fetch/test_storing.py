"""What is stored, for whom and for how long, and what is said when it is not."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from fetchway import extract
from tests.extraction.files import pdf
from tests.site import Reply, article, redirect, text
from tests.support import age, inline_command, query


@pytest.fixture
def account(site):
    """A link for each user, which signs in and leads to /account."""
    site["/in"] = lambda request: redirect("/home", **{"Set-Cookie": f"user={request.query['token']}"})
    site["/home"] = redirect("/account")
    site["/account"] = lambda request: article(f"Balance of {request.headers['Cookie'] or 'nobody'}")
    return lambda user: site.url(f"/in?token={user}")


@pytest.mark.both_engines
def test_what_a_cookie_opened_reaches_only_those_with_the_link(gateway, site, account):
    web = gateway(search_providers=["local"])
    assert web.fetch(account("ann")).title == "Balance of user=ann"
    assert web.search("balance").hits == ()
    assert gateway(offline=True).fetch(site.url("/account")).code == "not_cached"
    assert web.fetch(site.url("/account")).title == "Balance of nobody"
    assert web.fetch(account("bob")).title == "Balance of user=bob"
    assert web.fetch(account("ann")).title == "Balance of user=ann"
    assert site.count("/account") == 3


def test_callers_at_the_same_moment_each_get_their_own(web, account):
    users = [f"u{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as threads:
        titles = [page.title for page in threads.map(web.fetch, map(account, users))]
    assert titles == [f"Balance of user={user}" for user in users]


def test_a_failure_without_the_cookie_does_not_stop_the_link(web, site, account):
    site["/account"] = lambda request: article() if request.headers["Cookie"] else Reply("Sign in", 401)
    assert web.fetch(site.url("/account")).status == 401
    assert web.fetch(account("ann")).ok


def test_a_meta_refresh_with_a_cookie_is_such_a_link(web, site, account):
    refresh = '<meta http-equiv="refresh" content="0; url=/account">'
    assert "ann" in web.fetch(site.serve("/t", Reply(refresh, headers={"Set-Cookie": "user=ann"}))).title
    assert web.fetch(site.url("/account")).title == "Balance of nobody"


def test_the_model_reads_on_by_the_link(web, account):
    shown = web.call_tool("fetch", {"url": account("ann"), "max_length": 200})
    assert f'call fetch with {{"url": "{account("ann")}"' in shown


@pytest.mark.parametrize("path", ["/in?token=ann", "/account"])
def test_purging_the_link_or_the_page_removes_it(web, site, account, store, path):
    web.fetch(account("ann"))
    assert inline_command("cache", "purge", site.url(path), "--store", store).returncode == 0
    assert query(store, "SELECT * FROM cache WHERE kind = 'page'") == []


@pytest.mark.parametrize(
    "leading",
    [
        lambda to: redirect(to, **{"Cache-Control": "no-store"}),
        lambda to: redirect(to, 301, **{"Cache-Control": "max-age=60, No-Store"}),
        lambda to: redirect(to, 307, **{"Cache-Control": "no-cache"}),
        lambda to: Reply(
            f'<meta http-equiv="refresh" content="0; url={to}">', headers={"Cache-Control": "no-store"}
        ),
    ],
)
def test_a_redirect_to_a_signed_address_is_asked_again(web, site, leading):
    site["/download"] = lambda _: leading(f"/file?signature={site.count('/download')}")
    site["/file"] = lambda request: text(f"Signed {request.query['signature']}")
    assert [web.fetch(site.url("/download")).text for _ in range(2)] == ["Signed 1", "Signed 2"]


@pytest.mark.parametrize(
    "headers",
    [{"Cache-Control": "no-store"}, {"Cache-Control": "max-age=600, private"}, {"Vary": "Accept, *"}],
)
def test_cache_control_forbids_storing_only_when_obeyed(gateway, site, store, headers):
    url = site.serve("/", Reply(article(), headers=headers))
    obeying, ignoring = gateway(cache_control="obey", search_providers=["local"]), gateway()
    assert "may not be kept" in obeying.fetch(url, max_length=100).notes[0]
    assert query(store, "SELECT * FROM cache WHERE kind = 'page'") == []
    assert [ignoring.fetch(url).cached for _ in range(2)] == [False, True]
    assert obeying.search("harbour").hits == ()
    assert not obeying.fetch(url).cached


@pytest.mark.both_engines
@pytest.mark.parametrize(
    "headers",
    [
        {"Cache-Control": "max-age=100"},
        {"Cache-Control": 'max-age=5, s-maxage="100", private="Set-Cookie"'},
        {"Cache-Control": "max-age=400", "Age": "300"},
    ],
)
def test_max_age_shortens_the_ttl_only_when_obeyed(gateway, site, store, headers):
    url = site.serve("/", Reply(article(), headers=headers))
    obeying = gateway(cache_control="obey")
    obeying.fetch(url)
    age(store, 50)
    assert obeying.fetch(url).cached
    age(store, 100)
    assert gateway().fetch(url).cached
    assert not obeying.fetch(url).cached


def test_max_age_never_lengthens_the_ttl(gateway, site, store):
    url = site.serve("/", Reply(article(), headers={"Cache-Control": "max-age=" + "9" * 400}))
    web = gateway(cache_control="obey", ttl=60)
    web.fetch(url)
    age(store, 100)
    assert not web.fetch(url).cached


def test_a_304_brings_a_new_max_age(gateway, site):
    url = site.serve("/", Reply(article(), headers={"Cache-Control": "no-cache", "ETag": '"1"'}))
    web = gateway(cache_control="obey")
    web.fetch(url)
    site["/"] = Reply(status=304, headers={"Cache-Control": "max-age=600"})
    assert web.fetch(url).ok
    assert web.fetch(url).ok
    assert site.count("/") == 2


SHELL = (
    '<html><body><nav><a href="/a">Tides</a> <a href="/b">Berths</a></nav><div id="root"></div>'
    "<footer>"
    + "".join(f'<p><a href="/{number}">Harbour office number {number}</a></p>' for number in range(30))
    + '</footer><script src="/app.js"></script></body></html>'
)


def test_full_reads_what_extract_reads(web, site):
    url = site.serve("/", SHELL)
    assert web.fetch(url).code == "needs_javascript"
    page = web.fetch(url, full=True)
    assert page.text == extract(SHELL, full=True).text
    assert "scripts" in page.notes[0]
    assert web.fetch(url, full=True, links=True).cached
    assert web.fetch(url).code == "needs_javascript"


def test_a_download_outlives_a_form_that_cannot_be_had(web, site):
    url = site.serve(
        "/a.pdf", Reply(pdf([[(72, 700, "The tide turns at noon.")]]), content_type="application/pdf")
    )
    assert web.fetch(url, raw=True).code == "unsupported_type"
    assert "noon" in web.fetch(url).text
    assert site.count("/a.pdf") == 1


def test_a_page_larger_than_the_cache_says_so(gateway, site, caplog):
    url = site.serve("/", text(" ".join(f"word{number}" for number in range(200_000))))
    web = gateway(cache_size=1_000_000)
    assert "`cache_size`" in web.fetch(url).notes[0]
    assert "`cache_size`" in web.call_tool("fetch", {"url": url, "start_index": 9000})
    assert "larger than `cache_size`" in caplog.text


def test_a_second_form_does_not_push_its_page_out(gateway, site):
    url = site.serve("/", text("tide " * 130_000))
    web = gateway(cache_size=1_000_000)
    assert web.fetch(url).ok
    assert web.fetch(url, raw=True).cached
    assert web.fetch(url).cached


@pytest.mark.both_engines
def test_a_stale_copy_is_logged_as_one(web, site, store):
    url = site.serve("/", article())
    web.fetch(url)
    age(store, 30 * 86400)
    site["/"] = Reply("Down", 503)
    assert [web.fetch(url).stale for _ in range(2)] == [True, True]
    assert web.usage()["total"]["hits"] == 0
    rows = [
        json.loads(line) for line in inline_command("log", "--json", "--store", store).stdout.splitlines()
    ]
    assert [row["stale"] for row in rows] == [False, True, True]
    assert "503" in rows[-1]["reason"]
    assert inline_command("log", "--store", store).stdout.count(" stale ") == 2
