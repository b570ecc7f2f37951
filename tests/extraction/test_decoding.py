"""Which declaration of an encoding counts, and how lines end."""

import pytest

from fetchway import extract
from fetchway.extraction.convert import decode

WORDS = "Thủy triều, café, 潮汐"


@pytest.mark.parametrize(
    "tag",
    ["<meta charset='windows-1252'>", "<META http-equiv=Content-Type content='text/html; charset=gbk'>"],
)
@pytest.mark.parametrize(
    ("content_type", "template"),
    [
        ("text/markdown", "# Encodings\n\nWrite `%s`. %s"),
        ("application/json", '{"html": "%s", "text": "%s"}'),
        ("text/csv", "tag,text\n%s,%s"),
        ("application/xml", "<?xml version='1.0'?><note><![CDATA[%s]]>%s</note>"),
        (None, "Write %s. %s"),
    ],
)
def test_a_quoted_meta_tag_declares_nothing(content_type, template, tag):
    text = template % (tag, WORDS)
    assert extract(text.encode(), content_type=content_type).text == text
    assert decode(text.encode(), content_type) == text


def test_the_source_of_html_follows_its_meta_tag():
    html = "<meta charset='iso-8859-15'><p>5 €</p>"
    assert decode(html.encode("iso-8859-15"), "text/html") == html


@pytest.mark.parametrize("content_type", ["application/xml", "application/rss+xml", None])
@pytest.mark.parametrize("encoding", ["ISO-8859-15", "utf-8", "utf-16"])
def test_a_feed_follows_its_xml_declaration(content_type, encoding):
    feed = f"""<?xml version="1.0" encoding="{encoding}"?><rss version="2.0">
    <channel><title>Fees</title><item>
    <title>Mooring 5 €</title><link>https://example.com/fees</link>
    <description><![CDATA[<meta charset="koi8-r">]]></description>
    </item></channel></rss>"""
    assert "Mooring 5 €" in extract(feed.encode(encoding), content_type=content_type).text


@pytest.mark.parametrize("declared", ["utf-16", "ISO-8859-1", "unheard-of"])
@pytest.mark.parametrize("words", ["Tides", WORDS])
def test_utf8_xml_that_kept_an_old_declaration(declared, words):
    text = f'<?xml version="1.0" encoding="{declared}"?><note>{words}</note>'
    assert decode(text.encode(), "application/xml") == text


def test_markdown_whose_lines_end_in_a_lone_cr():
    page = extract(b"Preface\r\r# Tides\r\r12\r34", content_type="text/markdown")
    assert (page.title, page.text) == ("Tides", "Preface\n\n# Tides\n\n12\n34")
