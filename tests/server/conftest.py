import pytest

from fetchway.interfaces.http.limits import Limits
from tests.providers.fakes import FakeSearch, result
from tests.server.running import RunningServer
from tests.site import article
from tests.support import LOCAL


@pytest.fixture
def serve(store):
    """Starts servers on the test's store. Their search provider is `local` unless the test names another."""
    started = []

    def start(limits=None, **settings):
        settings = {"store": store, "search_providers": ["local"], **LOCAL, **settings}
        started.append(RunningServer(settings, limits or Limits()))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def page(site):
    return site.serve("/tides", article())


@pytest.fixture
def provider(site, page):
    """A paid search provider with two hits: a page, and one that is gone."""
    return FakeSearch(site, "tavily", [result(page), result(site.url("/gone"), "Moorings", "Three nights.")])


@pytest.fixture
def searching(serve, provider):
    return serve(search_providers=["tavily"], providers=provider.settings)
