import random

import pytest

from tests.providers.fakes import error
from tests.site import PARAGRAPHS, Reply, article, text
from tests.support import outbound_calls, query

pytestmark = pytest.mark.both_engines

PAGES = {
    "/tides": "\n\n".join(PARAGRAPHS),
    "/ferry": "The **ferry** leaves at noon. A ticket costs 12 euros, and the ferry waits for the tide.",
    "/code": "An HTTPServer can run javascript; call readTimeout on it.",
    "/zh": "港务局每周一公布潮汐表，船长出海前应当仔细阅读。",
    "/zh-food": "这家餐馆的北京烤鸭非常有名，周末需要提前预订。",
    "/vi": "Đường đến cảng Hải Phòng bị ngập khi thủy triều lên cao.",
    "/ja": "東京の天気予報は明日から雨になるでしょう。",
    "/th": "ตารางน้ำขึ้นน้ำลงประกาศทุกวันจันทร์",
}


@pytest.fixture
def local(gateway):
    return gateway(search_providers=["local"], workers=1)


def keep(web, site, pages):
    assert all(page.ok for page in web.fetch_many(site.serve(path, text(pages[path])) for path in pages))


def found(web, words, **options):
    results = web.search(words, **options)
    assert results.ok, results.reason
    return ["/" + hit.url.rpartition("/")[2] for hit in results.hits]


def test_pages_are_found_in_any_language(local, site):
    keep(local, site, PAGES)
    expected = {
        "when are the tide tables published?": ["/tides"],
        "FERRIES": ["/ferry"],
        "ferry tide": ["/ferry", "/tides"],
        "12": ["/ferry"],
        "HTTPServer": ["/code"],
        "JavaScript": ["/code"],
        "server timeout": ["/code"],
        "潮汐表什么时候公布": ["/zh"],
        "烤鸭": ["/zh-food"],
        "鸭": ["/zh-food"],
        "duong den cang hai phong": ["/vi"],
        "thuỷ triều": ["/vi"],
        "天気予報": ["/ja"],
        "วันจันทร์": ["/th"],
        "zebra": [],
        "zebra giraffe ferry": [],
    }
    assert {words: found(local, words) for words in expected} == expected


def test_query_syntax_is_only_text(local, site):
    keep(local, site, {"/ferry": PAGES["/ferry"]})
    for words in (
        '"ferry',
        "ferry*",
        "-ferry",
        "NOT ferry",
        "NEAR(ferry)",
        "words:ferry",
        "ferry & | !",
        "ferry\0'",
    ):
        assert found(local, words) == ["/ferry"], words
    for words in ("'; DROP TABLE cache; --", "???", "\\", "%", "🚢", "OR", "x" * 2000, "\u0301"):
        assert found(local, words) == [], words


def test_a_hit_has_the_usual_shape_and_is_free(local, site, store):
    body = f"<p>{PARAGRAPHS[1]}</p>" * 9 + "<p>The <b>lighthouse</b> opens to visitors on Sundays.</p>"
    head = '<meta property="article:published_time" content="2020-03-02T08:00:00Z">'
    local.fetch(site.serve("/a", article(body=body, head=head)))
    requests = len(site.requests)
    results = local.search("lighthouse", read=1)
    [hit] = results.hits
    assert (hit.title, hit.url, hit.published) == ("Tide tables", site.url("/a"), "2020-03-02")
    assert "The lighthouse opens" in hit.snippet and "\n" not in hit.snippet and "lighthouse" in hit.text
    assert (results.provider, results.cost_usd) == ("local", 0)
    assert (len(site.requests), outbound_calls(store)) == (requests, 1)


def test_filters_and_count(local, site):
    head = '<meta property="article:published_time" content="2020-03-02T08:00:00Z">'
    local.fetch_many([site.serve("/old", article(head=head)), site.serve("/new", article())])
    assert len(found(local, "sandbar")) == 2 and len(found(local, "sandbar", count=1)) == 1
    assert found(local, "sandbar", recency="year") == ["/new"]
    assert found(local, "sandbar", include_domains=["example.org"]) == []
    assert found(local, "sandbar", exclude_domains=["127.0.0.1"]) == []
    assert any("language" in note for note in local.search("sandbar", language="de").notes)


def test_the_index_follows_pages_that_are_replaced_or_removed(local, site):
    keep(local, site, {"/a": "The ferry leaves at noon."})
    assert found(local, "ferry") == ["/a"]
    local.fetch(site.serve("/a", text("The lighthouse is closed.")), max_age=0)
    assert (found(local, "ferry"), found(local, "lighthouse")) == ([], ["/a"])
    local.fetch(site.serve("/a", Reply(status=410)), max_age=0)
    assert found(local, "lighthouse") == []


def test_an_evicted_page_leaves_the_index(gateway, site, store):
    web = gateway(search_providers=["local"], cache_size=5000, workers=1)
    keep(web, site, {"/first": "The ferry leaves at noon."})
    assert found(web, "ferry") == ["/first"]
    keep(web, site, {f"/{number}": PARAGRAPHS[0] for number in range(8)})
    assert found(web, "ferry") == [] and found(web, "sandbar")
    [(total,)] = query(store, "SELECT size FROM cache_total")
    assert total <= 5000 and query(store, "SELECT sum(size) FROM cache") == [(total,)]


def test_a_long_page_of_many_different_words_is_indexed(local, site):
    characters = random.Random(0).choices([chr(code) for code in range(0x4E00, 0x5E00)], k=190_000)
    keep(local, site, {"/long": "潮汐表。" + "".join(characters)})
    assert found(local, "潮汐表") == ["/long"]


@pytest.mark.parametrize(
    ("lax", "strict", "robots"),
    [
        ({}, {"block_domains": ["127.0.0.1"]}, ""),
        ({}, {"allow_private": []}, ""),
        ({"robots": "ignore"}, {}, "User-agent: *\nDisallow: /"),
        ({"robots_unreachable": "allow"}, {}, Reply(status=503)),
        ({"sites": [{"domain": "127.0.0.1", "headers": {"Cookie": "member=1"}}]}, {}, ""),
    ],
    ids=["domain", "address", "robots", "unreachable robots", "credentials"],
)
def test_a_page_stored_under_a_laxer_policy_is_not_listed(gateway, site, lax, strict, robots):
    site["/robots.txt"] = robots
    lax_web = gateway(search_providers=["local"], workers=1, **lax)
    keep(lax_web, site, {"/a": PAGES["/ferry"]})
    assert found(lax_web, "ferry") == ["/a"]
    assert found(gateway(search_providers=["local"], **strict), "ferry") == []


def test_local_answers_when_the_provider_before_it_cannot(site, deepseek, searching):
    deepseek.reply = error("deepseek", "outage")
    web = searching(deepseek, "local", daily_budget=2)
    keep(web, site, {"/a": PAGES["/ferry"]})
    for cause in ("failed", "budget"):
        results = web.search("ferry")
        assert (results.provider, len(results.hits)) == ("local", 1) and cause in results.notes[0]


@pytest.mark.parametrize(
    ("words", "best"),
    [("học sinh", "pupils"), ("sinh học", "biology"), ("sinh hoc", "biology"), ("thủ đô là gì", "capital")],
)
def test_a_vietnamese_word_is_its_syllables_side_by_side(local, site, words, best):
    pages = {
        "pupils": "Học sinh đến trường mỗi sáng.",
        "biology": "Sinh học nghiên cứu sự sống.",
        "capital": "Hà Nội là thủ đô.",
        "keeper": "Thủ môn là cầu thủ giữ khung thành ở đô thị.",
    }
    for name, sentence in pages.items():
        assert local.fetch(site.serve(f"/{name}", text(sentence))).ok
    assert local.search(words).hits[0].url == site.url(f"/{best}")
