import pytest

from fetchway.results import Refused
from fetchway.rules import urls

URL = "https://example.com/tide_tables?a=1&b=2"
PAGE = "https://example.com/guide"


@pytest.mark.parametrize(
    "written",
    [
        *(f"`{URL}`", f"``{URL}``", f"```\n{URL}\n```", f"```text\n{URL}\n```", f"`{URL}`.", f"`{URL}"),
        *(f'"{URL}"', f"'{URL}'", f"“{URL}”", f"({URL})", f"[{URL}]", f'["{URL}"]', f"**`{URL}`**"),
        *(f"[Tides (all)]({URL})", f"[{URL}]({URL})", f'[Tides]({URL} "Tides")', f"[Tides](<{URL}>)"),
        *(f"URL: {URL}", f"url={URL}", f"@{URL}", f"view-source:{URL}", f"GET {URL}", f"\u200b{URL}\ufeff"),
        *(f"https://{URL}", URL.replace(":", ""), URL.replace("//", "/"), URL.replace("//", "// ")),
        *(URL.replace("/", "\\/"), URL.replace("_", "\\_"), URL.replace("&", "&amp;")),
        *(f"{URL}`", f'{URL}"', f"{URL})", f"{URL}).", "`example.com/tide_tables?a=1&b=2`"),
        "https%3A%2F%2Fexample.com%2Ftide_tables%3Fa%3D1%26b%3D2",
    ],
)
def test_slip_is_mended(written):
    assert urls.parse_asked(written).url == URL


@pytest.mark.parametrize("mark", ".,。")
def test_end_of_a_sentence_is_dropped_from_a_call_but_not_from_a_redirect(mark):
    assert urls.parse_asked(PAGE + mark).url == PAGE
    assert urls.follow(urls.parse(PAGE), f"/guide{mark}").url != PAGE


@pytest.mark.parametrize(
    "url",
    [
        *("https://example.com/wiki/Tide_(sea)", "https://example.com/wiki/etc.", f"{PAGE}/Acme_Inc."),
        *(f"{PAGE}?q=why.", f'{PAGE}?q="tide"', f"{PAGE}?ids[]", f"{PAGE}/a/..", f"{PAGE}/:)", f"{PAGE}/a_"),
        *("https://archive.example/2024/https://example.com/", "[::1]", "http://[::1]", "link:8080/a"),
        "https://example.com\\_.other.example/",
    ],
)
def test_what_is_meant_stays(url):
    assert urls.parse_asked(url) == urls.parse(url)


def test_wrapped_password_is_refused_and_not_shown():
    written = "[https://ops:secret@example.com](https://ops:secret@example.com)"
    with pytest.raises(Refused):
        urls.parse_asked(written)
    assert "secret" not in urls.without_credentials(written)


def test_fetch_reads_a_url_in_backticks(web, site):
    url = site.serve("/tide_tables", "<p>High water is at noon.</p>")
    for written in (f"`{url}`", f"{url}."):
        assert web.fetch(written).text == "High water is at noon."
