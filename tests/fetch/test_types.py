"""Types, encodings and sizes, from the socket to the result."""

import itertools
import json
import unicodedata
import zlib

import pytest

from tests.site import PARAGRAPHS, Reply, article
from tests.support import query


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "港口每周一公布潮汐表"),
        ("shift_jis", "港は毎週月曜日に潮見表を出します"),
        ("windows-1258", "Ba\u0309ng thu\u0309y triê\u0300u"),
    ],
)
def test_an_encoding_that_only_a_meta_tag_names(web, site, encoding, words):
    html = article(words, f"<p>{words}.</p>", f'<meta charset="{encoding}">')
    page = web.fetch(site.serve("/page", Reply(html.encode(encoding), content_type="text/html")))
    composed = unicodedata.normalize("NFC", words)
    assert (page.title, page.text) == (composed, f"# {composed}\n\n{composed}.")
    assert words in web.fetch(site.url("/page"), raw=True).text


def test_text_comes_back_exactly(web, site):
    late_accent = json.dumps({"pad": "x" * 70_000, "name": "café"}, ensure_ascii=False)
    code = "# Notes\n\n    if a < b_c:\n        print('<p>*x*</p>')\n"
    cases = [
        ("港口每周一公布潮汐表", "gbk", "text/plain; charset=gbk"),
        (late_accent, "utf-8", "application/json"),
        ('{"tide_table": {"high_water": "*noon*"}}', "utf-8", "application/vnd.api+json"),
        (code, "utf-8", "text/plain"),
    ]
    for number, (text, encoding, content_type) in enumerate(cases):
        url = site.serve(f"/{number}", Reply(text.encode(encoding), content_type=content_type))
        assert web.fetch(url, max_length=100_000).text == text


def test_a_pdf_is_known_by_its_bytes(web, site):
    stream = b"BT /F1 12 Tf 20 100 Td (High water is at noon.) Tj ET"
    pdf = (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R"
        b"/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>" % (len(stream), stream)
    )
    page = web.fetch(site.serve("/download", Reply(pdf, content_type="application/octet-stream")))
    assert "High water is at noon." in page.text
    assert page.content_type == "application/pdf"


def test_html_at_a_path_that_ends_in_pdf(web, site):
    assert PARAGRAPHS[0] in web.fetch(site.serve("/tides.pdf", article())).text


def endless(first):
    return itertools.chain([first], itertools.repeat(b" " * 2**16))


def test_a_video_is_refused_without_downloading_it(web, site):
    video = Reply(endless(b"\0\0\0\x18ftypmp42"), content_type="application/octet-stream")
    assert web.fetch(site.serve("/clip", video)).code == "unsupported_type"


def test_a_body_past_the_limit(web, site, store):
    refusal = web.fetch(site.serve("/endless", Reply(endless(b"<html>"))))
    assert refusal.code == "too_large"
    assert "max_bytes" in refusal.reason
    assert not query(store, "SELECT 1 FROM renditions")


def test_an_announced_length_past_the_limit_is_not_waited_for(web, site):
    def head_only():
        yield b"<html>" + b" " * 4096
        site.closing.wait()

    assert (
        web.fetch(site.serve("/big", Reply(head_only(), headers={"Content-Length": 200 * 10**6}))).code
        == "too_large"
    )


def test_a_small_gzip_that_expands_to_a_gigabyte(web, site):
    compressor = zlib.compressobj(wbits=31)
    head = compressor.compress(b"<html>") + compressor.flush(zlib.Z_FULL_FLUSH)
    megabyte = compressor.compress(b" " * 2**20) + compressor.flush(zlib.Z_FULL_FLUSH)
    bomb = Reply(head + megabyte * 1024, headers={"Content-Encoding": "gzip"})
    assert web.fetch(site.serve("/bomb", bomb)).code == "too_large"


def test_a_body_of_exactly_the_limit_is_read(gateway, site):
    web = gateway(max_bytes=5000)
    assert web.fetch(site.serve("/fits", Reply("x" * 5000, content_type="text/plain"))).total_length == 5000
    assert web.fetch(site.serve("/over", Reply("x" * 5001, content_type="text/plain"))).code == "too_large"


def test_a_hundred_thousand_nested_elements(web, site):
    result = web.fetch(site.serve("/deep", "<html><body>" + "<div>" * 100_000 + "High water is at noon."))
    assert "High water is at noon." in result.text if result.ok else result.code == "too_large"


def test_an_application_shell_can_still_be_read_raw(web, site):
    shell = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'
    url = site.serve("/app", shell)
    assert web.fetch(url).code == "needs_javascript"
    assert web.fetch(url, raw=True).text == shell
    assert web.fetch(url, raw=True, start_index=6).cached
    assert web.fetch(url).code == "needs_javascript"
