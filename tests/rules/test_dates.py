import pytest

from fetchway.providers import dates as provider_dates
from fetchway.rules.dates import iso_date


@pytest.mark.parametrize(
    "written",
    ["2026-03-02", "2026/3/2", "2026年3月2日", "2nd March 2026", "Mon, 02 Mar 2026", "2 Mar 26"],
)
def test_documents_and_providers_read_the_same_forms(written):
    assert iso_date(written) == provider_dates.iso_date(written) == "2026-03-02"


@pytest.mark.parametrize("written", ["0001-01-01", "1601-01-01T00:00:00Z", "9999-12-31T23:59:59-05:00"])
def test_placeholder_is_no_date(written):
    assert iso_date(written) is None


def test_old_works_keep_their_dates():
    assert iso_date("24 November 1859") == provider_dates.iso_date("1859-11-24") == "1859-11-24"
