"""Sites that answer every unknown URL with their front page."""

from itertools import count

import pytest

from fetchway import Code
from fetchway.fetch.catch_alls import IS_FRONT_PAGE, MAY_BE_FRONT_PAGE
from tests.site import PARAGRAPHS, Reply, article
from tests.sites.test_map import page
from tests.sites.test_suggestions import asked, suggested
from tests.support import outbound_calls

CANONICAL = '<link rel="canonical" href="https://harbour.example/">'
NOWHERE = "/fetchway-check/no-such-page"


def front(head=CANONICAL, *hrefs):
    return page("Harbour", *hrefs or ("guide/mooring.html", "guide/tide-tables.html"), head=head)


@pytest.mark.both_engines
def test_a_guess_is_refused_with_suggestions_for_one_more_request(gateway, site, store):
    site.fallback, web = Reply(front()), gateway()
    for path in ("/guide/moorings", "/guide/moorings", "/tides"):
        refusal = web.fetch(site.url(path))
        assert (refusal.code, refusal.status) == (Code.HTTP_ERROR, 404)
        assert "sends its front page" in refusal.reason
    assert asked(site) == ["/guide/moorings", NOWHERE, "/tides"]
    assert suggested(web, site, "/docs/old/mooring") == ["/guide/mooring.html"]
    assert suggested(web, site, "/no-such-page") == []
    assert web.fetch(site.url("/tides"), raw=True).ok
    assert not web.fetch(site.url("/tides"), full=True).ok
    assert not web.fetch_many([site.url("/buoys")])[0].ok
    web.close()
    assert outbound_calls(store) == len(asked(site))


def test_each_sign_of_a_front_page_counts(web, site):
    signs = [
        front('<meta property="og:url" content="/index.html">'),
        front('<link rel="canonical" href="/en/">'),
        front('<link rel="canonical" href="./">'),
        front('<script data-url_root="./"></script>', "#"),
        front("").replace("<main>", '<a class="md-logo" href="."></a><main>'),
        front("").replace("<main>", '<nav><a aria-current="page" href="/">Start</a></nav><main>'),
        page("Home | Harbour"),
        front('<link rel="canonical" href="file:///usr/share/doc/harbour/html/index.html">'),
        front('<link rel="next" href="preface.html">'),
    ]
    for number, html in enumerate(signs):
        site.fallback = Reply(html.replace("</h1>", f" {number}</h1>"))
        assert web.fetch(site.url(f"/guide/{number}/buoys.html"), max_age=0).status == 404, number


def test_a_front_page_with_no_sign_is_known_by_its_stored_text(gateway, site):
    site.fallback = Reply(front(""))
    assert gateway().fetch(site.url("/")).ok
    assert gateway().fetch(site.url("/guide/buoys")).status == 404


def test_a_manual_may_catch_only_its_own_folder(web, site):
    manual = Reply(front('<link rel="canonical" href="/pilot/">'))
    site["/"] = page("Other things")
    site.fallback = lambda request: manual if request.path.startswith("/pilot/") else Reply(status=404)
    assert suggested(web, site, "/pilot/old/moorings/") == ["/pilot/guide/mooring.html"]


def test_a_counter_on_the_front_page_does_not_hide_it(web, site):
    visits = count()
    site.fallback = lambda _: front().replace("</ul>", f"</ul><p>You are visitor {next(visits)} today.</p>")
    assert web.fetch(site.url("/buoys")).status == 404


@pytest.mark.parametrize("catches_all", [False, True])
def test_real_pages_with_a_wrong_canonical_cost_one_request_in_all(web, site, catches_all):
    if catches_all:
        site.fallback = Reply(front())
    for name, body in zip(("a/one", "b/two"), PARAGRAPHS, strict=False):
        url = site.serve(f"/{name}", article("Harbour", f"<p>{name}</p>" + f"<p>{body}</p>" * 2, CANONICAL))
        assert web.fetch(url).notes == web.fetch(url).notes == ()
    assert asked(site) == ["/a/one", NOWHERE, "/b/two"]


def test_aliases_and_ordinary_pages_cost_nothing(web, site):
    site.fallback = Reply(front())
    site["/guide/mooring"] = article("Mooring | Harbour", head=CANONICAL)
    site["/plain"] = page("Lights")
    site["/12345/any-words"] = page("Buoys", head='<link rel="canonical" href="/12345/">')
    paths = ["/", "/index.html", "/en/", "/de", "/home", "/docs/latest/", "/en/index.html", *site.routes]
    for path in paths:
        assert web.fetch(site.url(path)).notes == ()
    assert asked(site) == paths


def test_another_name_for_the_front_page_stands_where_missing_pages_are_told(web, site):
    assert web.fetch(site.serve("/introduction", front())).notes == ()


def test_an_applications_routes_are_not_missing(web, site):
    site.fallback = Reply(front(CANONICAL, "/fares"))
    assert web.fetch(site.url("/fares")).notes == (IS_FRONT_PAGE,)
    shell = '<div id="root"></div><script src="/app.js"></script>'
    site.fallback = Reply(front().replace("<main>", f"{shell}<main>"))
    assert web.fetch(site.url("/settings"), max_age=0).ok
    site.fallback = Reply(f"<title>Harbour</title>{CANONICAL}{shell}")
    assert web.fetch(site.url("/account"), max_age=0).code == Code.NEEDS_JAVASCRIPT


def test_the_check_meets_the_gates_and_cannot_lose_the_page(gateway, site):
    site.fallback = Reply(front())
    web = gateway(run_budget=1)
    assert web.fetch(site.url("/buoys"), run="a").notes == (MAY_BE_FRONT_PAGE,)
    assert asked(site) == ["/buoys"]
    assert web.fetch(site.url("/buoys"), run="b").status == 404


def test_robots_txt_may_forbid_the_check(web, site):
    site.fallback = Reply(front())
    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /fetchway", content_type="text/plain")
    assert web.fetch(site.url("/buoys")).notes == (MAY_BE_FRONT_PAGE,)
    assert asked(site) == ["/buoys"]
