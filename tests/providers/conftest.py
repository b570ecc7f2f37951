import pytest

from fetchway.providers.registry import Providers
from fetchway.settings import load_settings
from tests.providers.fakes import FakeFetch, FakeSearch


@pytest.fixture
async def providers():
    made = []

    def make(**settings):
        made.append(Providers(load_settings(**settings)))
        return made[-1]

    yield make
    for each in made:
        await each.close()


@pytest.fixture
def searcher(site, providers):
    """Returns a provider and its fake endpoint. `options` are the provider's own settings."""

    def make(name, results=None, options=(), **settings):
        fake = FakeSearch(site, name, results)
        fake.options.update(options)
        return providers(search_providers=[name], providers=fake.settings, **settings).searchers[name], fake

    return make


@pytest.fixture
def fetcher(site, providers):
    def make(name, options=(), **settings):
        fake = FakeFetch(site, name)
        fake.options.update(options)
        return providers(fetchers=[name], providers=fake.settings, **settings).fetchers[name], fake

    return make
