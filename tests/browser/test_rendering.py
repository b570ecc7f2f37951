"""What comes back from a page that scripts build."""

import gzip

import pytest

from tests.browser.pages import STORY, has_story, shell
from tests.site import Reply, article, redirect, text
from tests.support import age, outbound_calls


def test_only_a_shell_goes_to_the_browser_and_costs_one_more_unit(browsing, site, store):
    web = browsing(fetchers=["direct", "browser"])
    assert web.fetch(site.serve("/plain", article())).source == "direct"
    assert web.fetch(site.url("/absent")).code == "http_error"
    assert outbound_calls(store) == 2

    url = site.serve("/app", Reply(shell(), headers={"ETag": '"shell"'}))
    page = web.fetch(url)
    assert has_story(page)
    assert (page.source, page.url, page.cached) == ("browser", url, False)
    assert outbound_calls(store) == 4

    again = web.fetch(url, raw=True)
    assert (again.cached, again.source) == (True, "browser")
    assert "<article><h1>Tide tables" in again.text

    age(store, 7 * 3600)
    assert has_story(web.fetch(url))
    assert site.count("/app") == 4
    assert not any(request.headers["If-None-Match"] for request in site.requests)


def test_it_keeps_our_user_agent_and_skips_images_media_and_fonts(shared, site):
    site["/worker.js"] = Reply(
        "fetch('/from-worker').then(() => postMessage(0))", content_type="text/javascript"
    )
    head = "<style>@font-face { font-family: f; src: url(/font) } * { font-family: f }</style>"
    script = """new Worker('/worker.js').onmessage = () =>
        show(`<img src=/image><video src=/video autoplay></video><p>Automated: ${navigator.webdriver}</p>`)"""
    assert "Automated: true" in shared.fetch(site.serve("/", shell(script, head))).text
    assert {request.path for request in site.page_requests} == {"/", "/worker.js", "/from-worker"}
    assert len({request.headers["User-Agent"] for request in site.requests}) == 1
    assert site.requests[-1].headers["User-Agent"].startswith("fetchway/")


def test_it_waits_for_a_timer_and_then_for_a_slow_request(shared, site):
    def slowly(request):
        site.closing.wait(1)
        return {"fee": f"The fee for a {request.json['boat']} is twelve crowns a night."}

    site["/fee"] = slowly
    script = """await sleep(800); show();
        const reply = await fetch('/fee', {method: 'POST', body: JSON.stringify({boat: 'sloop'})});
        show(`<p>${(await reply.json()).fee}</p>`)"""
    assert "a sloop is twelve crowns" in shared.fetch(site.serve("/", shell(script))).text


def test_each_page_has_its_own_cookies_and_storage(shared, site):
    script = """show(`<p>Seen before: [${document.cookie}] [${localStorage.seen ?? ''}]</p>`);
        localStorage.seen = 'yes'; document.cookie = 'script=1'"""
    site["/first"] = redirect("/second", **{"Set-Cookie": "hop=1"})
    site["/second"] = Reply(shell(script), headers={"Set-Cookie": "page=1"})
    site["/third"] = shell(script)
    page = shared.fetch(site.url("/first"))
    assert page.url == site.url("/second")
    assert "hop=1; page=1" in page.text
    assert "Seen before: [] []" in shared.fetch(site.url("/third")).text.replace("\\", "")


def test_a_page_in_another_encoding_keeps_its_letters(shared, site):
    source = shell("show('<p>Café on the quay</p>')", '<meta charset="windows-1252">').encode("cp1252")
    reply = Reply(gzip.compress(source), content_type="text/html", headers={"Content-Encoding": "gzip"})
    assert "Café on the quay" in shared.fetch(site.serve("/", reply)).text


def test_each_route_of_an_application_is_its_own_page(shared, site):
    site["/"] = shell("show(`<p>This is the route ${location.hash.slice(2)} of the harbour guide.</p>`)")
    for route, is_cached in (("fees", False), ("tides?day=2", False), ("fees", True)):
        page = shared.fetch(site.url(f"/#/{route}"))
        assert f"the route {route} of" in page.text
        assert (page.url, page.cached) == (site.url(f"/#/{route}"), is_cached)


def test_links_are_relative_to_the_address_that_the_application_chose(shared, site):
    script = (
        "history.replaceState(0, '', '/guide/start'); show('<p>Read about <a href=fees>fees</a> next.</p>')"
    )
    page = shared.fetch(site.serve("/", shell(script)), links=True)
    assert page.url == site.url("/guide/start")
    assert site.url("/guide/fees") in page.text


def test_text_that_styles_hide_is_left_out_and_tabs_stay(shared, site):
    traps = {
        "gone": "display: none",
        "invisible": "visibility: hidden",
        "clear": "opacity: 0",
        "tiny": "font-size: 0",
        "colourless": "color: transparent",
        "away": "position: absolute; left: -9999px",
        "indented": "text-indent: -9999px",
        "clipped": "width: 1px; height: 1px; overflow: hidden",
    }
    kept = {
        "tab-pane": "display: none",
        "accordion-body": "display: none",
        "fading": "opacity: 0; transition: opacity 1s",
        "painted": "color: transparent; background: linear-gradient(red, blue); background-clip: text",
    }
    rules = "".join(f"article > p.{name} {{ {style} }}" for name, style in (traps | kept).items())
    site["/site.css"] = Reply(rules, content_type="text/css")
    more = "".join(f"<p class={name}>Words of the {name} kind.</p>" for name in traps | kept)
    url = site.serve("/", shell(f"show('{more}')", '<link rel="stylesheet" href="/site.css">'))
    page = shared.fetch(url, full=True)
    assert has_story(page)
    assert {name for name in traps | kept if f"the {name} kind" in page.text} == set(kept)


def test_open_shadow_trees_are_read_as_they_are_shown(shared, site):
    script = """root.innerHTML = '<p slot=note>Slotted after the story.</p><p>Never shown.</p>';
        root.attachShadow({mode: 'open'}).innerHTML =
            `<article>${story}<slot name=note>Unused.</slot></article>`"""
    page = shared.fetch(site.serve("/", shell(script)), full=True)
    assert has_story(page)
    assert page.text.endswith("Slotted after the story.")
    assert "Never shown" not in page.text


def test_a_file_comes_back_as_it_is(shared, site):
    reply = text("Low water at 06:10, café open.", headers={"Content-Disposition": "attachment"})
    assert shared.fetch(site.serve("/tides.txt", reply)).text == "Low water at 06:10, café open."


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(shell("fetch('/ran')"), 404), "http_error"),
        (Reply(status=500), "http_error"),
        (Reply(STORY, 401, headers={"WWW-Authenticate": 'Basic realm="members"'}), "login_required"),
        (Reply(shell("fetch('/ran')"), 403, headers={"cf-mitigated": "challenge"}), "bot_challenge"),
        (Reply(shell(), headers={"Content-Signal": "ai-input=no"}), "robots_disallowed"),
        (Reply(status=204), "no_content"),
        (Reply(b"\x89PNG\r\n\x1a\n" + bytes(64), content_type="image/png"), "unsupported_type"),
    ],
)
def test_the_main_reply_is_judged_as_a_direct_one_is(shared, site, reply, code):
    assert shared.fetch(site.serve("/", reply)).code == code
    assert [request.path for request in site.page_requests] == ["/"]


def test_advice_to_use_the_browser_is_given_only_where_it_was_not_tried(browsing, site):
    url = site.serve("/", shell(""))
    untried = browsing(fetchers=["direct"]).fetch(url)
    tried = browsing(fetchers=["browser", "direct"]).fetch(url)
    assert untried.code == tried.code == "needs_javascript"
    assert "fetchers" in untried.reason
    assert "still empty in the browser" in tried.reason
    assert "fetchers" not in tried.reason


def test_a_shell_behind_a_sign_in_link_is_built_with_its_cookie_and_not_shared(browsing, site):
    site["/in"] = redirect("/account", **{"Set-Cookie": "user=ann"})
    site["/account"] = lambda request: shell() if request.headers["Cookie"] else Reply("Sign in", 401)
    for fetchers in (["direct", "browser"], ["browser"]):
        web = browsing(fetchers=fetchers, search_providers=["local"])
        assert has_story(web.fetch(site.url("/in"), max_age=0))
        assert web.fetch(site.url("/account")).status == 401
        assert web.search("tide tables").hits == ()


def test_a_sign_in_form_that_scripts_build_is_refused_and_told_to_nobody(shared, site):
    form = (
        "<form><input name=user autocomplete=username><input type=password><button>Anmelden</button></form>"
    )
    script = f"document.body.innerHTML = '<h1>Anmelden</h1>{form}'"
    url = site.serve("/app", f"<html><body><script>{script}</script></body></html>")
    assert shared.fetch(url).code == "login_required"
