import pytest

from tests.site import Reply, article, redirect, text
from tests.support import age, outbound_calls, query


@pytest.fixture
def site(site):
    site.fallback = article()
    return site


def allowed(web, site, *paths):
    results = [web.fetch(site.url(path)) for path in paths]
    assert {result.code for result in results if not result.ok} <= {"robots_disallowed"}
    return [result.ok for result in results]


@pytest.mark.parametrize(
    ("robots", "open_path", "closed_path"),
    [
        ("User-agent: *\nDisallow: /*?", "/page", "/page?x=1"),
        ("User-agent: *\nDisallow: /docs/\nAllow: /docs/open.html", "/docs/open.html", "/docs/shut.html"),
        ("\ufeffUser-agent: *\r\nDisallow: /shut\r\n", "/open", "/shut"),
        ("User-agent: *\nDisallow: /\n\nUser-agent: FetchWay\nDisallow: /shut", "/open", "/shut"),
        ("User-agent: tests\nDisallow: /\n\nUser-agent: *\nDisallow: /büro", "/open", "/b%C3%BCro"),
        ("User-agent: *\nDisallow: /shut\n" + "# padding\n" * 200_000, "/open", "/open/../shut"),
        ("User-agent: *\nContent-Signal: /shut ai-input=no\nContent-Signal: ai-train=no", "/open", "/shut"),
    ],
    ids=[
        "query",
        "longest match",
        "byte-order mark",
        "our own group",
        "token only",
        "2 MB",
        "signal for a path",
    ],
)
def test_rules(web, site, store, robots, open_path, closed_path):
    site["/robots.txt"] = text(robots)
    assert allowed(web, site, open_path, closed_path) == [True, False]
    assert (len(site.requests), outbound_calls(store)) == (2, 1)


def test_robots_txt_behind_a_redirect(web, site):
    site["/robots.txt"], site["/rules"] = redirect("/rules"), text("User-agent: *\nDisallow: /shut")
    assert allowed(web, site, "/open", "/shut") == [True, False]


def test_a_redirect_to_a_forbidden_path_gets_no_request(web, site):
    site["/robots.txt"], site["/open"] = text("User-agent: *\nDisallow: /shut"), redirect("/shut")
    assert allowed(web, site, "/open") == [False]
    assert site.count("/shut") == 0


def test_the_first_word_of_user_agent_is_the_token(gateway, site):
    site["/robots.txt"] = text("User-agent: harbourbot\nDisallow: /")
    assert allowed(gateway(user_agent="HarbourBot/2 (+ops@example.com)"), site, "/page") == [False]
    assert allowed(gateway(), site, "/page") == [True]


@pytest.mark.parametrize(
    ("status", "settings", "is_allowed"),
    [
        (404, {"robots_forbidden": "deny"}, True),
        (503, {}, False),
        (429, {}, False),
        (503, {"robots_unreachable": "allow"}, True),
        (403, {}, True),
        (401, {"robots_forbidden": "deny"}, False),
    ],
)
def test_an_unreadable_file(gateway, site, status, settings, is_allowed):
    site["/robots.txt"] = Reply("<html>User-agent: *\nDisallow: /</html>", status)
    assert allowed(gateway(**settings), site, "/a", "/b") == [is_allowed] * 2
    assert site.count("/robots.txt") == 1


def test_an_outage_closes_the_site_only_for_now(web, site, store):
    site["/robots.txt"] = Reply(status=503)
    assert allowed(web, site, "/page") == [False]
    site["/robots.txt"] = Reply(status=404)
    age(store, 31)
    assert allowed(web, site, "/page") == [True]


def test_its_retry_after_is_obeyed(web, site, store):
    site["/robots.txt"] = Reply(status=429, headers={"Retry-After": "600"})
    assert web.fetch(site.url("/page")).retry_after == 600
    age(store, 100)
    assert 400 < web.fetch(site.url("/page")).retry_after <= 500
    assert len(site.requests) == 1


def test_a_file_that_hangs(gateway, site):
    site["/robots.txt"] = site.hang
    refusal = gateway(timeout=1).fetch(site.url("/page"))
    assert refusal.code == "timeout"
    assert "robots_unreachable" in refusal.reason
    assert not site.page_requests
    assert gateway(timeout=10, robots_unreachable="allow").fetch(site.url("/page")).ok


def test_the_file_is_read_again_after_a_day_and_the_old_one_serves_in_an_outage(web, site, store):
    site["/robots.txt"] = text("User-agent: *\nDisallow: /a")
    assert allowed(web, site, "/a", "/b") == [False, True]
    site["/robots.txt"] = text("User-agent: *\nDisallow: /b")
    age(store, 86401)
    assert allowed(web, site, "/a", "/b") == [True, False]
    site["/robots.txt"] = Reply(status=503)
    age(store, 86401)
    assert allowed(web, site, "/a", "/b") == [True, False]


def test_pages_stored_while_ignoring_robots_are_checked_before_they_are_served(gateway, site):
    site["/robots.txt"] = text("User-agent: *\nDisallow: /shut")
    assert allowed(gateway(robots="ignore"), site, "/open", "/shut") == [True, True]
    assert site.count("/robots.txt") == 0
    assert gateway(offline=True).fetch(site.url("/shut")).code == "not_cached"
    assert allowed(gateway(), site, "/open", "/shut") == [True, False]
    assert len(site.page_requests) == 2


def test_pages_stored_under_a_lenient_policy_do_not_reach_a_strict_one(gateway, site):
    site["/robots.txt"] = Reply(status=403)
    assert allowed(gateway(), site, "/page") == [True]
    assert allowed(gateway(robots_forbidden="deny"), site, "/page") == [False]


@pytest.mark.parametrize(
    ("robots", "is_allowed"),
    [
        ("User-agent: *\nContent-Signal: search=yes, ai-train=no, use=reference\nAllow: /", True),
        (
            "User-agent: *\ncontent-signal: Search=yes,AI-Input = No\nAllow: /\n\nUser-agent: *\nAllow: /",
            False,
        ),
        ("User-agent: other\nContent-Signal: ai-input=no\n\nUser-agent: *\nAllow: /", True),
        ("User-agent: *\nContent-Signal: ai-input=no\n\nUser-agent: fetchway\nAllow: /", True),
        ("# Content-Signal: ai-input=no\nUser-agent: *\nAllow: /", True),
    ],
)
def test_content_signal_in_robots_txt(web, site, robots, is_allowed):
    site["/robots.txt"] = text(robots)
    assert allowed(web, site, "/page") == [is_allowed]


def test_content_signal_as_a_header(gateway, site):
    site["/page"] = Reply(article(), headers={"Content-Signal": "ai-input=no"})
    assert allowed(gateway(), site, "/page") == [False]
    assert allowed(gateway(robots="ignore"), site, "/page") == [True]
    assert allowed(gateway(), site, "/page") == [False]


@pytest.mark.parametrize("where", ["header", "robots.txt"])
def test_use_immediate_stores_nothing(web, site, store, where):
    if where == "header":
        site["/page"] = Reply(article(), headers={"Content-Signal": "use=immediate"})
    else:
        site["/robots.txt"] = text("User-agent: *\nContent-Signal: use=immediate")
    assert [web.fetch(site.url("/page"), links=True).cached for _ in range(2)] == [False, False]
    assert not query(store, "SELECT 1 FROM cache WHERE kind <> 'robots'")


def test_known_rules_hold_when_robots_txt_breaks_off_and_that_is_allowed(gateway, site, store):
    site["/robots.txt"] = text("User-agent: *\nDisallow: /private")
    site.fallback = article()
    web = gateway(robots_unreachable="allow")
    assert web.fetch(site.url("/private")).code == "robots_disallowed"
    age(store, 2 * 86400)
    site["/robots.txt"] = Reply(b"User", headers={"Content-Length": 99, "Connection": "close"})
    assert web.fetch(site.url("/private")).code == "robots_disallowed"
    assert web.fetch(site.url("/public")).ok


def test_no_stale_copy_is_served_of_a_page_that_has_since_been_forbidden(web, site, store):
    url = site.serve("/private", article())
    assert web.fetch(url).ok
    age(store, 2 * 86400)
    site["/robots.txt"] = text("User-agent: *\nDisallow: /private")
    assert web.fetch(site.serve("/busy", Reply(status=429, headers={"Retry-After": 600}))).status == 429
    assert web.fetch(url).code == "robots_disallowed"
