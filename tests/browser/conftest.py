import pytest

from fetchway import Gateway
from fetchway.results import Refused
from fetchway.web.browser import program
from tests.support import LOCAL, missing

BROWSER = {"fetchers": ["browser"], "timeout": 90}


@pytest.fixture(scope="session", autouse=True)
def chromium():
    try:
        return program.find(None, "")
    except Refused:
        missing("chromium")


@pytest.fixture
def browsing(gateway):
    """Makes gateways that go straight to the browser."""
    return lambda **settings: gateway(**BROWSER | settings)


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    """One browser for the tests that need no settings of their own, since a start takes a second."""
    store = tmp_path_factory.mktemp("browser") / "store.db"
    with Gateway(store=str(store), **LOCAL, **BROWSER) as web:
        yield web
