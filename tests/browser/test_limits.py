"""Pages that would take too much, or never finish."""

import gzip
import itertools

from fetchway.web.browser import pool, traffic
from fetchway.web.browser.settling import Progress, Settling
from tests.browser.pages import has_story, shell
from tests.site import text
from tests.support import wait_until


def seconds_to_settle(length, last_busy=lambda now: 0, **progress):
    settling = Settling(0)
    for now in (tenths / 10 for tenths in range(200)):
        if settling.is_settled(Progress(True, length(now), **progress), last_busy(now), now):
            return now
    return None


def test_the_rule_for_settled_content():
    assert seconds_to_settle(lambda now: 900) == 0.4
    assert seconds_to_settle(lambda now: 900 + int(now * 10) % 3) == 0.4, "a clock ticks"
    assert seconds_to_settle(lambda now: 900, lambda now: min(now, 2)) == 2.4, "a request ends"
    assert seconds_to_settle(lambda now: 900 if now >= 2 else 10) == 2.4, "a timer fills the page"
    assert seconds_to_settle(lambda now: 10) == 3, "nothing comes"
    assert seconds_to_settle(lambda now: 900, says_it_is_busy=True) == 3
    assert seconds_to_settle(lambda now: 900, lambda now: now) == 3, "it polls for ever"
    assert seconds_to_settle(lambda now: 900 + int(now * 500)) == 8, "it grows for ever"
    assert seconds_to_settle(lambda now: 10, lambda now: now) is None, "its content is still on the way"


def test_a_page_that_never_goes_quiet_gives_what_is_there(shared, site):
    site["/poll"] = site.hang
    url = site.serve("/", shell("show(); fetch('/poll'); setInterval(() => fetch('/tick'), 200)"))
    assert has_story(shared.fetch(url))
    assert shared.fetch(url).cached


def test_pages_that_spin_or_hang_end_at_the_deadline_and_the_next_one_works(browsing, site):
    web = browsing(timeout=12)
    site["/data"] = site.hang
    # On a busy machine the browser's start can use up so short a deadline.
    wait_until(lambda: web.fetch(site.serve("/warm-up", shell()), max_age=0).ok, 90)
    spins = site.serve("/spins", shell("show(); setInterval(() => { for (;;); })"))
    waits = site.serve("/waits", shell("await fetch('/data')"))
    spun, *others = web.fetch_many([spins, waits, site.url("/data")])
    assert has_story(spun)
    assert [other.code for other in others] == ["timeout", "timeout"]
    assert browsing(offline=True).fetch(spins).code == "not_cached"
    assert has_story(web.fetch(site.serve("/next", shell())))


def test_bytes_and_the_built_page_are_bounded(browsing, site):
    web = browsing(max_bytes=100_000)
    site["/endless"] = text(itertools.repeat(b"tide " * 1000))
    site["/packed"] = text(gzip.compress(bytes(5_000_000)), headers={"Content-Encoding": "gzip"})
    scripts = [
        "await (await fetch('/endless')).text()",
        "await (await fetch('/packed')).text()",
        "show('<p>tide</p>'.repeat(20000))",
        "show('<p>' + 'é'.repeat(60000))",
    ]
    urls = [site.serve(f"/{number}", shell(script)) for number, script in enumerate(scripts)]
    for refusal in web.fetch_many([*urls, site.serve("/file", text("tide " * 30_000))]):
        assert refusal.code == "too_large"
        assert "max_bytes" in refusal.reason


def test_requests_are_bounded(shared, site, monkeypatch):
    monkeypatch.setattr(traffic, "MAX_REQUESTS", 5)
    script = "for (let n = 0; n < 20; n++) await fetch('/part').catch(() => {}); show()"
    assert has_story(shared.fetch(site.serve("/", shell(script))))
    assert site.count("/part") == 5


def test_pages_at_once_are_bounded(shared, site):
    open_pages, most = set(), []

    def opened(request):
        open_pages.add(request.query["n"])
        most.append(len(open_pages))
        return shell(f"await sleep(1000); await fetch('/done?n={request.query['n']}'); show()")

    site["/"] = opened
    site["/done"] = lambda request: open_pages.remove(request.query["n"]) or ""
    pages = shared.fetch_many([site.url(f"/?n={n}") for n in range(pool.PAGES_AT_ONCE + 2)])
    assert all(map(has_story, pages))
    assert 1 < max(most) <= pool.PAGES_AT_ONCE


def test_a_dialog_does_not_hold_the_page(shared, site):
    assert has_story(shared.fetch(site.serve("/", shell("alert(1); confirm(2); print(); show()"))))
