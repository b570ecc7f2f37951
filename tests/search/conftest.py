import pytest

from tests.providers.fakes import FakeSearch
from tests.site import Site


@pytest.fixture
def api():
    """The providers' server, apart from the site whose pages are read."""
    with Site() as running:
        yield running


@pytest.fixture
def deepseek(api):
    return FakeSearch(api, "deepseek")


@pytest.fixture
def serper(api):
    return FakeSearch(api, "serper")


@pytest.fixture
def searching(gateway):
    """Makes a gateway that tries these fakes, or names, in order."""

    def make(*providers, **settings):
        fakes = [provider for provider in providers if isinstance(provider, FakeSearch)]
        return gateway(
            search_providers=[provider.name if provider in fakes else provider for provider in providers],
            providers={fake.name: fake.options for fake in fakes},
            **settings,
        )

    return make
