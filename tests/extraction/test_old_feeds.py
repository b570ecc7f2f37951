import pytest

from fetchway.extraction.convert import convert

ITEM = (
    "<item><title>Neap</title><link>https://a.example/1</link>"
    "<description><![CDATA[<p>Low.</p>]]></description></item>"
)
ENTRY = '<entry><title>Neap</title><link href="https://a.example/1"/><summary>Low.</summary></entry>'


@pytest.mark.parametrize(
    "feed",
    [
        *(
            f"<rss{attributes}><channel><title>Tides</title>{ITEM}</channel></rss>"
            for attributes in ("", ' version=""', " version='0.91'", ' xmlns:a="b"\nversion = "2.00"')
        ),
        *(
            f"<feed{attributes}><title>Tides</title>{ENTRY}</feed>"
            for attributes in ("", ' version="0.3" xmlns="http://purl.org/atom/ns#"')
        ),
    ],
)
def test_a_feed_is_read_whatever_version_it_declares(feed):
    page = convert(f'<?xml version="1.0"?>{feed}'.encode(), url=None, content_type="text/xml")
    assert page.text == "# Tides\n\n- [Neap](https://a.example/1)\n  Low."


def test_other_xml_with_a_root_named_feed_keeps_its_content():
    assert "Barley" in convert(b"<feed><grain>Barley</grain></feed>", url=None, content_type="text/xml").text
