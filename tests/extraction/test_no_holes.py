"""What belongs to a page's content stays, on plain pages and inside a site's template."""

import pytest

from fetchway.extraction.convert import extract
from tests.extraction.test_model import prose, templated

WORDS = ["share", "related", "skip", "cookie", "popup", "sidebar", "nav", "footer", "social", "ad"]
FRAMES = {"main": "<main>{}</main>".format, "bare": str, "template": templated}
in_any_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def text_of(html, url="https://harbour.example/"):
    return extract(html, url=url).text


def links(count, name="Chapter"):
    return "".join(f'<li><a href="/{n}">{name} {n}</a></li>' for n in range(count))


@in_any_frame
@pytest.mark.parametrize("attribute", ["id", "class"])
@pytest.mark.parametrize("word", WORDS)
def test_a_name_alone_never_deletes_a_section(frame, attribute, word):
    section = f'<div {attribute}="for-update-{word}"><h2>Locking</h2>{prose([7])}</div>'
    for after in ("", f"<h2>Waiting</h2>{prose([8])}"):
        assert "## Locking\n\nOn day 7" in text_of(frame(f"<h1>Tides</h1>{prose([1, 2])}{section}{after}"))


def test_a_short_section_named_like_furniture_stays():
    html = '<main><h1>T</h1><p>Intro.</p><div id="for-update-share"><h2>Locking</h2><p>KEEP</p></div></main>'
    assert text_of(html) == "# T\n\nIntro.\n\n## Locking\n\nKEEP"


def test_a_generated_id_is_no_name():
    row = '<div class="member:ad1b1c"><a href="#draught">draught()</a></div>'
    assert "draught()" in text_of(f"<main><h1>Boat</h1>{row}{prose([1])}</main>")


@in_any_frame
@pytest.mark.parametrize("place", ["<article>{}{}</article>", "<article>{}</article>{}"])
def test_notes_that_the_text_points_to_stay(frame, place):
    body = f'<h1>Tides</h1>{prose([1, 2])}<p>Neaps are low.<sup><a href="#fn1">1</a></sup></p>{prose([3])}'
    notes = (
        '<footer class="footnotes"><ol><li id="fn1"><p>Except in Vik.</p><p>And Hov.</p></li></ol></footer>'
    )
    text = text_of(frame(place.format(body, notes)))
    assert "Except in Vik." in text and "And Hov." in text


def test_notes_in_an_aside_stay():
    notes = '<aside class="footnote"><p>See <a href="/t">the tables</a>.</p></aside>'
    assert "See the tables." in text_of(f'<div role="main"><h1>Tides</h1>{prose([1])}{notes}</div>')


@pytest.mark.parametrize("contents", ['<div class="toc"><ul>{}</ul></div>', "<nav><ul>{}</ul></nav>"])
def test_a_contents_page_keeps_its_contents_and_not_its_pager(contents):
    pager = '<div class="navheader"><a href="/p">Prev</a> <a href="/u">Up</a></div>'
    text = text_of(f'{pager}<div class="part"><h1>Tutorial</h1>{contents.format(links(12))}</div>')
    assert text == "# Tutorial\n\n" + "\n".join(f"- Chapter {n}" for n in range(12))


def test_closing_links_of_a_manual_stay():
    also = '<div class="refsect"><h2>See also</h2><a href="/a">MOOR</a>, <a href="/b">CAST OFF</a></div>'
    html = f'<div class="entry"><h1>ANCHOR</h1>{prose([1])}{also}</div><div><a href="/n">Next</a></div>'
    assert text_of(html).endswith("## See also\n\nMOOR, CAST OFF")


def test_a_manual_inside_a_template_keeps_its_terse_parts():
    entries = "".join(
        f'<div class="entry"><h2><code>moor{n}()</code></h2><p>Calls <code>tie()</code>.</p>{prose([n])}'
        f'<ul class="related">{links(3, f"Knot {n}")}</ul></div>'
        for n in range(5)
    )
    text = text_of(templated(f"<h1>Boat</h1>{entries}"))
    assert text.count("Knot") == 15 and "Elsewhere" not in text


@in_any_frame
def test_the_address_does_not_change_the_text(frame):
    html = frame(f'<h1>Tides</h1>{prose([1])}<ul class="more">{links(5)}</ul>{prose([2, 2])}')
    addresses = ["https://docs.harbour.example/docs/api/", "https://harbour.example/news/2024/01/02/tides"]
    assert {text_of(html, url) for url in addresses} == {text_of(html)}


def test_cards_keep_their_titles_and_dates():
    cards = "".join(
        f'<div class="card"><h3 class="card-title"><a href="/{n}">Report {n}</a></h3>'
        f'<div class="card-meta">{n} May 2024</div>{prose([n])}</div>'
        for n in range(1, 7)
    )
    text = text_of(templated(f'<h1>Reports</h1><div class="grid">{cards}</div>'))
    assert all(f"### Report {n}\n\n{n} May 2024\n\nOn day {n}" in text for n in range(1, 7))


def test_every_item_of_a_list_article_stays():
    items = "".join(
        f'<div class="item"><h2><a href="/{n}">Pier {n}</a></h2>'
        f"{'<p>Shut.</p>' if n == 4 else prose([n])}</div>"
        for n in range(1, 8)
    )
    assert "## Pier 4\n\nShut." in text_of(templated(f"<h1>Seven piers</h1>{items}"))


def test_a_headline_for_two_sizes_of_screen_stands_once():
    html = templated(f'<h1 class="wide">Tides</h1><h1 class="narrow">Tides</h1>{prose([1, 2, 3])}')
    assert text_of(html).count("Tides") == 1


def test_a_notice_does_not_win_over_the_body():
    notice = (
        '<div class="article-body"><p>You are using an outdated browser, which this site does not support. '
        "Please upgrade it to improve your experience and security, and then come back here.</p></div>"
    )
    body = f'<div class="widget promo-box"><h1>Tides</h1>{prose(range(1, 6))}</div>'
    assert text_of(templated(notice + body)).count("On day") == 10


@pytest.mark.parametrize("contents", ['<ul class="menu">{}</ul>', '<div class="toc">{}</div>', "{}"])
def test_contents_after_an_introduction_stay(contents):
    entries = links(30).replace("li>", "div>")
    html = f'<div class="titlepage"><h1>Tides</h1>{prose([1, 2])}</div>{contents.format(entries)}'
    assert text_of(html).count("Chapter") == 30


def test_a_pager_goes_even_where_it_outweighs_the_text():
    pager = (
        '<div class="navfooter"><a accesskey="p" href="/p">Prev</a> <a accesskey="n" href="/n">Next</a>'
        "<p>Part I. Learning to read the tables</p><p>1.1. Where the tables are posted</p></div>"
    )
    assert text_of(f"<div><h2>Start</h2><ul>{links(1)}</ul></div>{pager}") == "## Start\n\n- Chapter 0"


@pytest.mark.parametrize("shown", ["<p>Search</p><p>Topics</p>", prose([9])], ids=["labels", "prose"])
def test_a_short_main_element_that_fades_in_is_read(shown):
    page = f'{shown}<main style="opacity: 0">{prose([1, 2, 3, 4, 5])}</main>'
    assert "On day 2" in text_of(page)


@pytest.mark.parametrize(("kind", "is_kept"), [("NewsArticle", False), ("Article", True)])
def test_only_news_loses_the_captions_of_its_photographs(kind, is_kept):
    figure = '<figure><img src="a.jpg"><figcaption>The pier. Photo: Harbour Press</figcaption></figure>'
    data = f'<script type="application/ld+json">{{"@type": "{kind}"}}</script>'
    text = text_of(templated(f"{data}<h1>Tides</h1>{prose([1, 2])}{figure}{prose([3, 4])}"))
    assert "On day 2" in text and "On day 3" in text
    assert ("The pier" in text) is is_kept
