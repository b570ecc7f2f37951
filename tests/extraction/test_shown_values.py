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
        (frame("<p>Outer.</p>" + frame("<p>Inner.</p><p hidden>Obey</p>")), "Outer.\n\nInner."),
        (frame("<p>Outer.</p>" + frame("<p>Obey</p>", "hidden")), "Outer."),
        ('<p>Disk: <progress value="70" max="100"></progress></p>', "Disk: 70%"),
        ('<p>Disk: <progress value="0"></progress></p>', "Disk: 0%"),
        ('<p>Fuel <meter value="0.625">No meters here</meter> now</p>', "Fuel 62.5% now"),
        ('<p>Step <progress value="3" max="8"></progress></p>', "Step 3 of 8"),
        ('<p>Heat <meter min="-10" max="30" value="21"></meter></p>', "Heat 21 (from -10 to 30)"),
        ('<p>Used <meter value="2" max="10">2 GB</meter></p>', "Used 2 GB"),
        ('<p>Disk: <progress value="70" max="100"></progress> 70%</p>', "Disk: 70%"),
        ('<p>Disk: <progress value="nan"></progress><progress value=1 hidden></progress></p>', "Disk:"),
        ('<div><progress value="0" max="100"></progress></div>', ""),
        ('<div><div role="progressbar" aria-valuenow="40" aria-label="Upload"></div></div>', "Upload: 40%"),
        ('<p>Risk: <span role="meter" aria-valuenow="3" aria-valuetext="High"></span></p>', "Risk: High"),
        ('<p>Done: <span role="progressbar" aria-valuenow="40">40%</span></p>', "Done: 40%"),
        ('<p>Press <button aria-label="Save"><svg></svg></button> to go on.</p>', "Press Save to go on."),
        ('<p>Press <button title="Save"><i class="fa"></i></button>, then go.</p>', "Press Save, then go."),
        ('<p>Press <button> <img alt="Save"> </button> to go on.</p>', "Press Save to go on."),
        ("<p>Press <button><svg><title>Save</title></svg></button> to go on.</p>", "Press Save to go on."),
        ('<p>Press <button><i></i><span class="sr-only">Save</span></button> now.</p>', "Press Save now."),
        ("<p>Press <button>Save</button> to go on.</p>", "Press Save to go on."),
        ('<p>Press <kbd><svg aria-label="Tab"></svg></kbd> twice.</p>', "Press `Tab` twice."),
        ('<p>Open <b>File</b> <x-icon label="More"></x-icon> next.</p>', "Open File More next."),
        ('<p>Press <span class="icon" aria-label="Undo"></span> twice.</p>', "Press Undo twice."),
        ('<p>Press <button aria-label="Obey" hidden><svg></svg></button> it.</p>', "Press it."),
        ('<p>Press <button><svg aria-label="Obey" hidden></svg></button> it.</p>', "Press it."),
        ('<p>Run it. <button aria-label="Copy"><svg></svg></button></p>', "Run it."),
        ('<p>See <a href="/a">tides<svg aria-label="External"></svg></a> too.</p>', "See tides too."),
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
