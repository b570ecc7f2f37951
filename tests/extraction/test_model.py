"""Pages with as many kinds of element as a real template, which the model decides rather than the markup."""

import re
from pathlib import Path

import numpy as np
import pytest

from fetchway.extraction.content.model import SHIPPED
from fetchway.extraction.content.selection import is_plain
from fetchway.extraction.convert import extract
from fetchway.extraction.html.page import visible_page
from fetchway.extraction.html.parsing import parse

FOLDER = Path(__file__).with_name("pages")
SENTENCES = {
    "en": "On day {} the pilots read the tables before the first ferry left, and found the water high. ",
    "vi": "Vào ngày {}, các hoa tiêu đọc bảng thủy triều trước chuyến phà đầu tiên và thấy nước cao. ",
    "zh": "第{}天，领航员在首班渡轮出发前阅读了潮汐表，发现水位比预计的要高。",
    "th": "ในวันที่ {} ผู้นำร่องอ่านตารางน้ำก่อนเรือเที่ยวแรกออก และพบว่าน้ำสูงกว่าที่คาดไว้ ",
    "ar": "في اليوم {} قرأ المرشدون جداول المد قبل مغادرة العبارة الأولى، ووجدوا الماء أعلى من المتوقع. ",
}


def templated(content):
    def links(kind):
        items = (
            f'<li class="{kind}-item {kind}-{n}"><a href="/{n}">Elsewhere {kind} {n}</a></li>'
            for n in range(10)
        )
        return f'<ul class="{kind}-list">{"".join(items)}</ul>'

    html = (
        f'<div class="site-header">{links("menu")}</div><div class="page"><div class="post">{content}</div>'
        f'<div class="sidebar">{links("widget")}</div></div>'
        f'<div class="site-footer">{links("legal")}<p>Elsewhere © Harbour Office</p></div>'
    )
    assert not is_plain(visible_page(parse(html)))
    return html


@pytest.mark.parametrize("language", SENTENCES)
@pytest.mark.parametrize("count", [1, 8])
def test_article_in_any_language(language, count):
    paragraphs = [(SENTENCES[language].format(day) * 2).strip() for day in range(count)]
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    assert extract(templated(f"<h1>Tides</h1>{body}")).text == "\n\n".join(["# Tides", *paragraphs])


ARTICLES = [
    page
    for page in sorted(FOLDER.glob("*.html"))
    if page.name.startswith(("code-", "list", "math-", "quotes", "table-", "revealable"))
    and b"<article>" in page.read_bytes()
]


@pytest.mark.parametrize("page", ARTICLES, ids=lambda page: page.stem)
def test_structure_survives_inside_a_template(page):
    article = re.search("<article>.*</article>", page.read_text(encoding="utf-8"), re.DOTALL)[0]
    assert extract(templated(article)).text + "\n" == page.with_suffix(".md").read_text(encoding="utf-8")


def test_links_do_not_change_what_is_kept():
    body = "".join(f'<p>{SENTENCES["en"].format(day)}<a href="/{day}">Chart</a></p>' for day in range(5))
    plain, linked = (
        extract(templated(body), url="https://a.example/", links=on).text for on in (False, True)
    )
    assert linked != plain == re.sub(r"\[(.*?)\]\(.*?\)", r"\1", linked)


def test_model_is_small_plain_arrays():
    assert SHIPPED.stat().st_size < 3_000_000
    with np.load(SHIPPED, allow_pickle=False) as arrays:
        assert all(np.isfinite(arrays[name]).all() for name in arrays)
