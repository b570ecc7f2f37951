import zlib

import openpyxl
import pytest

from fetchway.extraction import limits
from fetchway.extraction.convert import extract
from tests.extraction import files


def pdf_bomb():
    packed = zlib.compress(b" " * (limits.MAX_PDF_STREAM_BYTES + 1))
    return files.pdf([[]]).replace(
        b"0>>\nstream\n", b"%d/Filter/FlateDecode>>\nstream\n%b" % (len(packed), packed)
    )


def sparse_workbook():
    workbook = openpyxl.Workbook()
    for row in range(1, 100):
        workbook.active.cell(row, 16_000, "far")
    return files.saved(workbook)


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda: b"<p>" + b"word " * 5_000_000, limits.MAX_MARKUP_BYTES),
        (lambda: b"<p>a" * (limits.MAX_ELEMENTS + 1), limits.MAX_ELEMENTS),
        (lambda: files.pdf([[]] * (limits.MAX_PDF_PAGES + 1)), limits.MAX_PDF_PAGES),
        (lambda: files.docx(" " * limits.MAX_UNPACKED_BYTES), limits.MAX_UNPACKED_BYTES),
        (lambda: files.docx("<w:p/>" * (limits.MAX_OFFICE_TAGS + 1)), limits.MAX_OFFICE_TAGS),
        (pdf_bomb, limits.MAX_PDF_STREAM_BYTES),
        (sparse_workbook, limits.MAX_CELLS),
    ],
    ids=["bytes", "elements", "pdf-pages", "zip-bomb", "office-tags", "pdf-bomb", "cells"],
)
def test_past_a_limit_the_reason_states_it(build, limit):
    refusal = extract(build())
    assert refusal.code == "too_large"
    assert f"{limit:,}" in refusal.reason


@pytest.mark.parametrize(
    "opening",
    [
        "<div>",
        "<b>",
        "<ul><li>",
        "<blockquote>",
        "<table><tr><td>",
        "<math><mrow>",
        "<pre><span>",
        "<sup>",
        "<x-y>",
    ],
)
def test_deep_nesting_is_read(opening):
    text = extract(opening * (100_000 // opening.count("<")) + "High water").text
    assert "High water" in text
    assert len(text) < 2000


def test_deep_nesting_is_read_with_trafilatura():
    assert extract("<div>" * 100_000 + "High water", extractor="trafilatura").text == "High water"


def test_huge_spans_do_not_multiply_the_table():
    table = "<table><tr><th>A<th>B<tr><td rowspan=99999999>1<td colspan=99999999999>2<tr><td>3</table>"
    assert extract(table).text == "| A | B |\n|---|---|\n| 1 | 2 |\n| 1 | 3 |"
    rows = "<tr><td colspan=100 rowspan=0>a<td>b" * 2000
    assert len(extract(f"<table>{rows}</table>").text) < len(rows)


def test_long_table_stays_whole():
    text = extract(
        "<table><tr><th>Day<th>Height" + "".join(f"<tr><td>{day}<td>4" for day in range(5000))
    ).text
    assert text.splitlines()[2:] == [f"| {day} | 4 |" for day in range(5000)]


def test_unclosed_string_in_embedded_state():
    assert extract('<script>window.__STATE__ = "' + '\\"' * 500_000 + "</script>").code == "needs_javascript"


def test_data_images_and_inline_styles_stay_out():
    image = (
        f'<a href="data:text/plain,{"A" * 1000}"><img src="data:image/png;base64,{"A" * 300_000}">Chart</a>'
    )
    html = f"<style>{'.a{color:red}' * 80_000}</style><p>High water is at noon. {image}</p>"
    assert extract(html, links=True, full=True).text == "High water is at noon. Chart"
