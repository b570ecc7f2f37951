"""Each NAME.html under pages/ must give NAME.md. A name like NAME.links.html turns that option on."""

from pathlib import Path

import pytest

from fetchway.extraction.convert import extract

FOLDER = Path(__file__).with_name("pages")
PAGES = sorted(FOLDER.glob("*.html"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page_gives_its_markdown(page):
    options = dict.fromkeys(page.stem.split(".")[1:], True)
    document = extract(page.read_bytes(), url="https://harbour.example/tides/today", **options)
    assert document.ok, document.reason
    assert document.text + "\n" == page.with_suffix(".md").read_text(encoding="utf-8")


def test_every_expected_file_has_its_page():
    assert {path.stem for path in FOLDER.glob("*.md")} == {page.stem for page in PAGES} != set()
