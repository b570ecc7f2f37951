import pytest

from tests.site import Reply, text


@pytest.fixture
def site(site):
    """Every path is a page."""
    site.fallback = text("High water is at noon.")
    site["/robots.txt"] = Reply(status=404)
    return site
