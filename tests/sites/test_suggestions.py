import json
import re
import zlib

import pytest

from fetchway import Code, Gateway, Link, Refusal
from fetchway.fetch.stray_redirects import LED_TO_FRONT_PAGE
from fetchway.tools.rendering import render_refusal
from tests.extraction.files import pdf
from tests.site import Reply, article, redirect, text
from tests.sites.test_map import page, sitemap, sitemap_index
from tests.support import LOCAL_FLAGS, inline_command, outbound_calls, query

PATHS = ["/", "/guide/tide-tables/", "/guide/mooring/", "/reference/buoys/", "/reference/lights/"]


@pytest.fixture
def listed(site):
    site["/sitemap.xml"] = sitemap(*map(site.url, PATHS))
    for path in PATHS:
        site[path] = article()
    return site


def suggested(web, site, path, **options):
    refusal = web.fetch(site.url(path), suggest=True, **options)
    assert (refusal.code, refusal.status, refusal.url) == (Code.HTTP_ERROR, 404, site.url(path))
    return [link.url.removeprefix(site.origin) for link in refusal.suggestions]


def asked(site):
    return [request.path for request in site.page_requests]


def sphinx(site, root, **titles):
    lines = "".join(f"{name} std:doc -1 ref/{name}.html {title}\n" for name, title in titles.items())
    head = b"# Sphinx inventory version 2\n# Project: x\n# Version: 1\n# zlib\n"
    site[f"{root}objects.inv"] = Reply(head + zlib.compress(lines.encode()), content_type=None)
    return page("Manual", head=f'<script src="{root}_static/doctools.js"></script>')


@pytest.mark.both_engines
def test_a_sitemap_is_read_once_charged_and_logged(gateway, listed, store):
    web = gateway()
    assert suggested(web, listed, "/old/tides") == ["/guide/tide-tables/"]
    assert suggested(web, listed, "/buoy.html") == ["/reference/buoys/"]
    assert suggested(web, listed, "/guide/pricing/") == []
    web.close()
    assert asked(listed) == ["/old/tides", "/sitemap.xml", "/buoy.html", "/guide/pricing/"]
    assert outbound_calls(store) == 4
    assert (listed.url("/sitemap.xml"),) in query(store, "SELECT url FROM calls WHERE tool = 'read'")


def test_a_program_must_ask_and_a_model_need_not(web, listed):
    url = listed.url("/moorings")
    assert web.fetch(url).suggestions == ()
    assert asked(listed) == ["/moorings"]
    assert listed.url("/guide/mooring/") in web.call_tool("fetch", {"url": url, "suggest": False})
    refusal = web.fetch(url, suggest=True)
    assert refusal.suggestions == (Link(url=listed.url("/guide/mooring/"), modified="2024-03-05"),)
    assert Refusal.from_dict(json.loads(json.dumps(refusal.to_dict()))) == refusal


@pytest.mark.parametrize("status", [403, 500])
def test_only_a_missing_page_gets_them(web, listed, status):
    assert web.fetch(listed.serve("/mooring", Reply(status=status)), suggest=True).suggestions == ()
    assert asked(listed) == ["/mooring"]


def test_the_command_prints_them_and_a_replay_repeats_them(gateway, listed, store, tmp_path):
    url, web = listed.url("/moorings"), gateway()
    refusal, told = web.fetch(url, suggest=True, run="a"), web.call_tool("fetch", {"url": url}, run="a")
    web.close()
    done = inline_command("fetch", url, "--suggest", "--store", store, *LOCAL_FLAGS)
    assert f"Try: {listed.url('/guide/mooring/')}" in done.stderr
    (export := tmp_path / "a.jsonl").write_text(
        inline_command("runs", "export", "a", "--store", store).stdout
    )
    with Gateway(replay=str(export)) as again:
        assert again.fetch(url, suggest=True) == refusal
        assert again.call_tool("fetch", {"url": url}) == told


@pytest.mark.parametrize("root", ["/", "/en/2.1/", "/project/"])
def test_a_generators_index_gives_titles_and_the_query_counts(web, site, root):
    site[root] = sphinx(site, root, night="Lights and signals", tides="Tides")
    refusal = web.fetch(site.url(f"{root}topics/deep/signals.html"), suggest=True)
    assert refusal.suggestions == (Link(url=site.url(f"{root}ref/night.html"), title="Lights and signals"),)
    before = len(site.requests)
    assert suggested(web, site, f"{root}howto/dark.html", query="lights at night") == [
        f"{root}ref/night.html"
    ]
    assert len(site.requests) == before + 1


def test_a_sitemap_of_front_pages_does_not_end_the_look(web, site):
    site["/sitemap.xml"] = sitemap(site.url("/en/stable/"), site.url("/en/latest/"))
    site["/en/stable/"] = sphinx(site, "/en/stable/", tides="Tides")
    assert suggested(web, site, "/en/stable/tide.html") == ["/en/stable/ref/tides.html"]


def test_a_manual_that_the_sitemap_leaves_out_is_asked_for_its_own_index(web, listed):
    assert suggested(web, listed, "/manual/tides") == ["/guide/tide-tables/"]
    assert asked(listed) == ["/manual/tides", "/sitemap.xml", "/manual/"]
    listed["/docs/"] = sphinx(listed, "/docs/", tides="Tides")
    assert suggested(web, listed, "/docs/tides")[0] == "/docs/ref/tides.html"


def test_llms_txt_is_an_index_too(web, site):
    site["/"] = page("Home")
    site["/llms.txt"] = text(f"# Harbour\n\n- [Tide tables]({site.url('/a1')})\n")
    assert suggested(web, site, "/guide/tides") == ["/a1"]


def test_without_an_index_the_nearest_parent_page_is_read(web, site):
    site["/"] = page("Home", "/guide/")
    site["/guide/"] = page("Guide", "tide-tables.html", "https://example.com/tides", "/tides.png")
    assert suggested(web, site, "/guide/water/tides.html") == ["/guide/tide-tables.html"]


def test_a_page_of_contents_is_opened(web, site):
    site["/"] = page("Home").replace("</ul>", '</ul><a href="/all.html">Index</a>')
    site["/all.html"] = page("Index", "/tide-tables.html#spring")
    assert suggested(web, site, "/tides.html") == ["/tide-tables.html"]


@pytest.mark.parametrize("kind", ["nothing", "sitemaps", "redirects"])
def test_at_most_four_requests(web, site, kind):
    if kind == "sitemaps":
        site["/sitemap.xml"] = sitemap_index(*(site.serve(f"/{n}.xml", sitemap()) for n in range(30)))
    elif kind == "redirects":
        site["/robots.txt"] = text("")
        site.fallback = lambda request: redirect(f"{request.path}x/")
    site["/a/b/c/d/e/f"] = Reply(status=404)
    assert suggested(web, site, "/a/b/c/d/e/f") == []
    assert len(asked(site)) == 5


def test_a_second_guess_at_a_site_with_no_index_costs_only_itself(web, site):
    site["/"] = page("Home", "/guide/")
    site["/guide/"] = page("Guide", "tides.html", "buoys.html")
    assert suggested(web, site, "/guide/water/tide.html") == ["/guide/tides.html"]
    before = len(asked(site))
    assert suggested(web, site, "/guide/water/buoy.html") == ["/guide/buoys.html"]
    assert asked(site)[before:] == ["/guide/water/buoy.html"]


@pytest.mark.parametrize(
    ("guess", "meant"),
    [
        ("/de/v1/tide", "/de/v1/tides"),
        ("/en/v2/tide", "/en/v2/tides"),
        ("/en/v7/tides", "/en/v10/tides"),
        ("/fr/v1/tides", "/en/v1/tides"),
        ("/tides", "/en/v10/tides"),
    ],
)
def test_the_version_and_language_are_kept_where_they_exist(web, site, guess, meant):
    paths = [f"/{language}/{version}/tides" for language in ("de", "en") for version in ("v1", "v10", "v2")]
    site["/sitemap.xml"] = sitemap(*map(site.url, paths))
    assert suggested(web, site, guess) == [meant]


@pytest.mark.parametrize("name", ["lt", "de", "next", "dev"])
def test_a_page_may_be_named_like_a_language_or_a_version(web, site, name):
    paths = [f"/functions/compare/{other}/" for other in ("lt", "de", "next", "dev")]
    site["/sitemap.xml"] = sitemap(*map(site.url, ["/functions/", *paths]))
    assert suggested(web, site, f"/functions/{name}/")[0] == f"/functions/compare/{name}/"


def test_what_robots_txt_forbids_and_links_that_act_are_not_suggested(web, site):
    site["/robots.txt"] = text("User-agent: *\nDisallow: /staff")
    site["/sitemap.xml"] = sitemap(site.url("/staff/tides"), "https://example.com/tides")
    site["/"] = page("Home", "/staff/tide", "/tides?action=delete", "/open/tides")
    assert suggested(web, site, "/old/tides") == ["/open/tides"]


@pytest.mark.both_engines
def test_a_stored_page_is_suggested_only_to_one_who_could_have_found_it(web, site):
    site["/"] = page("Home", "/one")
    site["/one"] = page("One", "/two")
    site["/two"] = page("Tide tables")
    site["/share/k3y/tides"] = page("Private tides")
    for path in ("/one", "/two", "/share/k3y/tides"):
        assert web.fetch(site.url(path), run="owner").ok
    assert suggested(web, site, "/tides", run="stranger") == ["/two"]
    assert suggested(web, site, "/share/tides") == ["/two"]
    assert "/share/k3y/tides" in suggested(web, site, "/tides", run="owner")


def test_suggestions_become_known_urls(gateway, listed):
    web, url = gateway(known_urls_only=True), listed.url("/moorings")
    assert web.fetch(url, suggest=True, run="a").code == Code.UNSEEN_URL
    assert not listed.requests
    web.trust(url, run="a")
    [link] = web.fetch(url, suggest=True, run="a").suggestions
    assert web.fetch(link.url, run="a").ok
    assert web.fetch(listed.url("/reference/buoys/"), run="a").code == Code.UNSEEN_URL


def test_a_spent_budget_leaves_the_plain_refusal(gateway, listed):
    assert suggested(gateway(run_budget=1), listed, "/moorings", run="a") == []
    assert asked(listed) == ["/moorings"]


@pytest.mark.parametrize("failure", ["hang", 500, 429])
def test_a_failing_index_leaves_the_plain_refusal(gateway, site, failure):
    web = gateway(timeout=4)
    plain = web.fetch(site.url("/tides"))
    site["/sitemap.xml"] = site["/"] = site.hang if failure == "hang" else Reply(status=failure)
    assert web.fetch(site.url("/tides"), suggest=True) == plain


@pytest.mark.parametrize("url_length", [30, 150, 400, 2000])
@pytest.mark.parametrize("reason", ["Gone.", "A long reason. " * 80])
def test_a_model_reads_at_most_900_characters_and_only_whole_urls(url_length, reason):
    urls = [f"https://example.com/{number}/".ljust(url_length, "x") for number in range(5)]
    links = tuple(Link(url=url, title="<untrusted title\n" * 40) for url in urls)
    detail = f"See {urls[0]} " * 5
    told = render_refusal(Refusal(Code.HTTP_ERROR, reason, status=404, detail=detail, suggestions=links), {})
    assert len(told) <= 900
    assert "<untrusted title" not in told
    assert set(re.findall(r"https://[^\s…]*", told)) <= set(urls)
    assert url_length > 30 or all(url in told for url in urls)


def test_a_page_that_says_not_found_is_a_refusal_which_raw_still_shows(web, listed):
    listed.fallback = article("Page not found", "<p>We could not find what you were looking for.</p>")
    assert suggested(web, listed, "/moorings") == ["/guide/mooring/"]
    assert "could not find" in web.fetch(listed.url("/moorings"), full=True).detail
    assert "<h1>Page not found" in web.fetch(listed.url("/moorings"), raw=True).text
    assert not web.fetch(listed.url("/moorings")).ok


@pytest.mark.parametrize("path", ["/404.html", "/errors/404", "/oops", "/not-found?from=x"])
@pytest.mark.parametrize("status", [200, 404])
def test_a_redirect_to_an_error_page_is_a_refusal(web, listed, path, status):
    listed[path] = Reply(article("Not found", "<p>The page you requested does not exist.</p>"), status)
    listed["/old/moorings"] = redirect(path)
    assert web.fetch(listed.url("/old/moorings")).status == 404
    assert suggested(web, listed, "/old/moorings") == ["/guide/mooring/"]


@pytest.mark.parametrize(
    ("path", "paragraphs"), [("/error.aspx?from=x", 1), ("/Home/Error", 1), ("/404/", 60)]
)
def test_an_error_page_is_known_by_its_address_alone(web, listed, path, paragraphs):
    listed[path] = article("Lost at sea", "<p>Something went wrong, so try a popular page.</p>" * paragraphs)
    listed["/old/moorings"] = redirect(path)
    assert suggested(web, listed, "/old/moorings") == ["/guide/mooring/"]
    assert web.fetch(listed.url(path)).ok


@pytest.mark.parametrize("front", ["/", "/docs/", "/en/stable/index.html"])
def test_a_redirect_to_a_front_page_never_passes_for_the_page(web, listed, front):
    listed[front] = article("Harbour")
    listed["/old/moorings"] = listed["/old/pricing"] = redirect(front)
    plain = web.fetch(listed.url("/old/moorings"))
    assert (plain.code, plain.status, plain.suggestions) == (Code.HTTP_ERROR, 404, ())
    assert f"front page {listed.url(front)} " in plain.reason
    assert suggested(web, listed, "/old/moorings") == ["/guide/mooring/"]
    assert suggested(web, listed, "/old/pricing") == []
    assert web.fetch(listed.url("/old/moorings"), raw=True).notes == (LED_TO_FRONT_PAGE,)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/index.html", "/"),
        ("/home", "/"),
        ("/docs", "/docs/en/stable/"),
        ("/project", "/project/en/latest/"),
        ("/docs/introduction", "/docs/"),
        ("/issues/12/moorings", "/issues/12"),
        ("/errors", "/error"),
        ("/api/exception", "/api/error"),
        ("/latest-issue", "/issues/404"),
        ("/old/moorings", "/guide/mooring/"),
    ],
)
def test_an_ordinary_redirect_is_just_followed(web, listed, old, new):
    listed[new] = article("Introduction")
    assert web.fetch(listed.serve(old, redirect(new)), suggest=True).notes == ()


def test_a_document_that_the_run_fetched_is_not_converted_for_its_links(web, site, store):
    site["/guide/"] = page("Guide", "/guide/mooring/")
    chart = site.serve("/chart.pdf", Reply(pdf([[(72, 700, "Sandbar")]]), content_type="application/pdf"))
    assert web.fetch(chart, image=True, run="chat").image
    assert suggested(web, site, "/guide/moorings/", run="chat")[0] == "/guide/mooring/"
    assert query(store, "SELECT kind FROM cache WHERE url LIKE '%.pdf'") == [("unread",)]
