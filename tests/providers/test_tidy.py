from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from fetchway.providers.dates import iso_date
from fetchway.providers.failures import wait_from
from fetchway.providers.tidy import one_line, web_url
from tests.providers.checks import days_ago


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        ("It&#x27;s <strong>high <em>wat</em>er</strong><br>now", "It's high water now"),
        ("## Tides\n\nSee **the [table](https://example.org/t)**.", "Tides See the table."),
        ("<p>One</p><p>Two</p>", "One Two"),
        ("Use vector<int>, the <b> tag, a[i](x), 2**3**4 and **kwargs or **opts", None),
        ("/?a=1&copy=2 at AT&T", None),
        ("Cafe\u0301\x00\x1b \U000e0041\ud83d\u2028open", "Café open"),
        ("می\u200cخواهم", None),
        ("word " * 1000, "word " * 15 + "word…"),
    ],
)
def test_one_line(given, plain):
    assert one_line(given, 80) == (plain or given)


@pytest.mark.parametrize("url", ["ftp://example.org", "/tides", "http://", "http://[", "http://a/\nb", 7])
def test_what_is_no_web_url(url):
    assert web_url(url) is None


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-02",
        "2026-03-02T23:00:00-08:00",
        "Mon, 02 Mar 2026 08:00:00 GMT",
        "Mar 2, 2026",
        "2 March 2026",
    ],
)
def test_dates(written):
    assert iso_date(written) == "2026-03-02"


def test_a_relative_date():
    assert iso_date("3 days ago") == days_ago(3)


@pytest.mark.parametrize("written", ["", "soon", "2 years ago", "0001-01-01T00:00:00Z", "Feb 30, 2026", 2026])
def test_what_gives_no_day(written):
    assert iso_date(written) is None


def test_retry_after():
    waits = [wait_from(value) for value in ("2.5", "0", "9" * 400, "-5", "nan", None)]
    assert waits == [2.5, 1, 86400, None, None, None]
    assert 3000 < wait_from(format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)) <= 3600
