import shutil

import pytest

from fetchway.interfaces.http.limits import Limits
from fetchway.web.browser.program import drop_address_bar
from tests.providers.fakes import FakeSearch, result
from tests.server.running import RunningServer
from tests.site import article
from tests.support import LOCAL, missing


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


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or missing("chromium")
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    profile = tmp_path_factory.mktemp("chromium")
    drop_address_bar(profile)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch_persistent_context(
            profile, executable_path=program, args=[*flags, "--disable-gpu"]
        ).browser


@pytest.fixture
def open_tab(chromium):
    """Opens tabs, none of which may break the content policy or load anything but a page."""
    contexts, faults = [], []

    def opened(server, **options):
        contexts.append(chromium.new_context(base_url=server.url, **options))
        tab = contexts[-1].new_page()
        tab.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        tab.on("request", lambda asked: asked.resource_type != "document" and faults.append(asked.url))
        return tab

    yield opened
    for context in contexts:
        context.close()
    assert not faults
