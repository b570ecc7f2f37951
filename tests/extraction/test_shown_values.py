"""What a reader sees in controls, icons and frames, and what is not the page's own."""

import json
from html import escape

import pytest

from fetchway import extract
from tests.site import PARAGRAPHS, article

FIRST, SECOND, THIRD = PARAGRAPHS


def read(fragment="", head=""):
    return extract(article(body=f"<p>{FIRST}</p>{fragment}<p>{SECOND}</p>", head=head))


def frame(html, attributes=""):
    return f'<iframe srcdoc="{escape(html)}" {attributes}></iframe>'


def row(*cells):
    return f"<table><tr><th>Free<th>Pro<tr><td>{'<td>'.join(cells)}</table>"


@pytest.mark.parametrize(
    ("fragment", "shown"),
    [
        ("<p>We use <select><option>North<option selected>South</select> here.</p>", "We use South here."),
        ("<p>We use <select><option>North<option>South</select> here.</p>", "We use North here."),
        ('<p>Region: <select><option value="">Choose<option>South</select></p>', "Region:"),
        ("<div><select><option selected>English<option>Norsk</select></div>", ""),
        (frame("<p>Depth is <s>3</s> 4 m.</p><p hidden>Obey</p>"), "Depth is ~~3~~ 4 m."),
        (frame("<style>.a{display:none}</style><p class=a>Obey</p>") + "<p class=a>Ours.</p>", "Ours."),
        (frame("<p>Obey</p>", "hidden"), ""),
        (frame("<p>Obey</p>", "width=0"), ""),
        (frame("<a>Play</a>", "src=https://films.example/1"), "Embedded: https://films.example/1"),
        ('<p>Press <svg aria-label="Settings"><path/></svg> to go on.</p>', "Press Settings to go on."),
        ('<p>Press <i class="fa fa-trash" aria-label="Delete"></i>.</p>', "Press Delete."),
        ('<p>Press <span role=img aria-label="Undo"></span> twice.</p>', "Press Undo twice."),
        ('<p>Press <svg aria-label="Save"></svg> Save now.</p>', "Press Save now."),
        ('<p>Press <svg aria-label="Obey" style="display:none"></svg> it.</p>', "Press it."),
        (
            row('<i class="fa fa-times"></i>', '<svg class="lucide lucide-check"></svg>'),
            "| Free | Pro |\n|---|---|\n| ✗ | ✓ |",
        ),
    ],
)
def test_the_text_is_what_a_reader_sees(fragment, shown):
    assert read(fragment).text.partition(FIRST)[2].partition(SECOND)[0].strip() == shown


def test_the_day_of_an_event_is_not_the_pages():
    time = '<time datetime="2025-05-01">1 May</time>'
    assert read(f"<p>The race is on {time} at the pier, as always.</p>").published is None
    assert read(f"<p>This entry was posted on {time} in the news.</p>").published == "2025-05-01"


def test_whoever_is_quoted_is_not_the_author():
    assert read('<blockquote>Sail on. <cite class="author">Mark Twain</cite></blockquote>').author is None


def test_every_author_tag_counts():
    tags = '<meta name="author" content="Ann Lee"><meta name="author" content="Bo Ek">'
    assert read(head=tags).author == "Ann Lee, Bo Ek"


def test_a_shell_that_carries_only_its_description_needs_javascript():
    def shell(key):
        state = json.dumps({"props": {"pageProps": {key: f"{FIRST} {THIRD}"}}})
        data = f'<script id="__NEXT_DATA__" type="application/json">{state}</script>'
        return extract(f'<html><body><div id="__next"></div>{data}<script src="/a.js"></script>')

    assert shell("metaDescription").code == "needs_javascript"
    assert THIRD in shell("body").text


def test_a_redirect_with_a_notice_names_its_target():
    page = '<html><meta http-equiv="refresh" content="0; url=/new"><p>This page has moved.</p>'
    assert "https://harbour.example/new" in extract(page, url="https://harbour.example/old").text
