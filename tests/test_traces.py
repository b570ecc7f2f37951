"""Spans, as OpenTelemetry's own SDK records them."""

import asyncio
import subprocess
import sys
from contextlib import suppress

import aiohttp
import pytest
from opentelemetry import propagate, trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from fetchway import AsyncGateway, Gateway
from fetchway.interfaces.http.limits import Limits
from fetchway.runtime.request_spans import without_secrets
from tests.providers.fakes import KEY, FakeFetch, FakeSearch, result
from tests.server.running import RunningServer
from tests.site import Reply, article
from tests.support import LOCAL, age, wait_until


class Recording:
    def __init__(self):
        self._exporter = InMemorySpanExporter()
        self.provider = TracerProvider(shutdown_on_exit=False)
        self.provider.add_span_processor(SimpleSpanProcessor(self._exporter))

    def agent(self):
        return self.provider.get_tracer("tests").start_as_current_span("agent")

    def named(self, name):
        return [span for span in self._exporter.get_finished_spans() if span.name == name]

    def under(self, parent):
        finished = self._exporter.get_finished_spans()
        return [span for span in finished if span.parent and span.parent.span_id == parent.context.span_id]

    def as_text(self):
        return "".join(span.to_json() for span in self._exporter.get_finished_spans())


@pytest.fixture
def spans(monkeypatch):
    recording = Recording()
    # set_tracer_provider works once in a process, and cannot be undone.
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", recording.provider)
    return recording


@pytest.fixture
def server(store):
    running = RunningServer({"store": store, **LOCAL}, Limits())
    yield running
    running.close()


def test_a_call_is_a_tool_span_under_the_agents_with_its_requests_below(site, web, spans):
    url = site.serve("/tides", article())
    with spans.agent() as agent:
        page = web.fetch(url, run="task-1")
        web.call_tool("fetch", f'{{"url": "{url}"}}', run="task-1")
    miss, hit = spans.under(agent)
    assert (miss.name, miss.kind) == ("execute_tool fetch", SpanKind.INTERNAL)
    assert miss.status.status_code == StatusCode.UNSET
    assert dict(miss.attributes) == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "fetch",
        "gen_ai.tool.type": "function",
        "url.full": url,
        "fetchway.run": "task-1",
        "fetchway.cache": "miss",
        "fetchway.source": page.source,
        "fetchway.tokens": page.tokens,
        "fetchway.cost_usd": 0,
    }
    assert dict(hit.attributes) == {**miss.attributes, "fetchway.cache": "hit"} and not spans.under(hit)
    robots, request = spans.under(miss)
    assert (request.name, request.kind) == ("GET", SpanKind.CLIENT)
    assert dict(request.attributes) == {
        "http.request.method": "GET",
        "url.full": url,
        "server.address": "127.0.0.1",
        "server.port": site.port,
        "http.response.status_code": 200,
    }
    assert robots.attributes["error.type"] == "404"


def test_a_stale_copy_and_a_refusal_say_so(site, web, store, spans):
    url = site.serve("/tides", article())
    web.fetch(url)
    age(store, 2 * 86400)
    site["/tides"] = Reply(status=500)
    assert web.fetch(url).stale
    web.fetch(site.url("/gone"))
    web.call_tool("made up", {})
    _, stale, refused = spans.named("execute_tool fetch")
    assert stale.attributes["fetchway.cache"] == "stale" and stale.status.is_ok
    assert refused.attributes["error.type"] == "http_error" and not refused.status.is_ok
    assert spans.named("execute_tool unknown")[0].attributes["error.type"] == "invalid_request"


def test_a_search_has_its_cost_and_neither_its_words_nor_the_key(site, gateway, spans):
    brave = FakeSearch(site, "brave", [result(site.serve("/page", article()))])
    found = gateway(search_providers=["brave"], providers=brave.settings).search("sandbar", read=1)
    [search] = spans.named("execute_tool search")
    assert search.attributes["fetchway.cost_usd"] == found.cost_usd > 0
    assert search.attributes["fetchway.source"] == "brave"
    assert len(spans.under(search)) == len(site.requests) == 3
    assert "sandbar" not in spans.as_text() and KEY not in spans.as_text()


def test_a_refusal_that_was_paid_for_has_its_cost(site, gateway, spans):
    firecrawl = FakeFetch(site, "firecrawl", markdown="")
    web = gateway(fetchers=["firecrawl"], providers={"firecrawl": firecrawl.options | {"price": 10}})
    assert not web.fetch(site.url("/empty")).ok
    assert spans.named("execute_tool fetch")[0].attributes["fetchway.cost_usd"] == 0.01


def test_no_credential_of_a_url_is_recorded(site, web, spans):
    site["/tides"] = article()
    assert web.fetch(site.url("/tides?page=2&api_key=hunter2#access_token=hunter2")).ok
    with_password = site.url("/tides").replace("//", "//ann:hunter2@")
    assert not web.fetch(with_password).ok and not next(web.crawl(with_password)).ok
    assert "page=2&api_key=REDACTED" in spans.as_text() and "hunter2" not in spans.as_text()


@pytest.mark.parametrize(
    "parameter",
    [
        "?X-Amz-Signature=a1",
        "?a=1&sig=a1",
        ";jsessionid=a1",
        f"?t={'a1' * 10}",
        "?next=http://u:a1@b.example",
    ],
)
def test_secret_parameters_lose_their_values(parameter):
    assert without_secrets(f"/a{parameter}") == f"/a{parameter.rpartition('=')[0]}=REDACTED"


def test_each_url_of_a_list_is_under_the_agent(site, web, spans):
    listed = [site.serve(f"/{number}", article()) for number in range(3)]
    with spans.agent() as agent:
        web.fetch_many(listed)
    assert sorted(span.attributes["url.full"] for span in spans.under(agent)) == listed


def test_a_crawl_is_one_span_with_totals_and_ends_when_it_is_left(site, web, spans):
    site["/docs/"] = article(body='<p>Read <a href="a">this</a> and <a href="gone">that</a> today.</p>')
    site["/docs/a"] = article("Moorings")
    with spans.agent() as agent:
        results = list(web.crawl(site.url("/docs/")))
    [crawl] = spans.under(agent)
    assert crawl.name == "execute_tool crawl" and crawl.status.is_ok
    assert (crawl.attributes["fetchway.pages"], crawl.attributes["fetchway.refusals"]) == (2, 1)
    assert crawl.attributes["fetchway.tokens"] == sum(page.tokens for page in results if page.ok)
    assert len(spans.under(crawl)) == len(site.requests)
    next(web.crawl(site.url("/docs/")))
    wait_until(lambda: len(spans.named("execute_tool crawl")) == 2)
    assert spans.named("execute_tool crawl")[1].attributes["fetchway.cached_pages"] == 1


async def test_the_callers_span_stays_current_and_a_cancelled_call_ends_its_own(site, store, spans):
    async with AsyncGateway(store=store, **LOCAL) as web:
        with spans.agent() as agent:
            current = [trace.get_current_span() async for _ in web.crawl(site.serve("/docs/", article()))]
            with suppress(TimeoutError):
                await asyncio.wait_for(web.fetch(site.serve("/slow", site.hang)), 0.2)
            assert current == [agent] == [trace.get_current_span()]
    assert spans.named("execute_tool fetch")[0].attributes["error.type"] == "cancelled"


async def test_instrumented_aiohttp_sends_no_trace_to_a_site_or_provider(site, store, spans, monkeypatch):
    async def inject(_session, _context, request):
        propagate.inject(request.headers)

    def with_hook(self, *arguments, real=aiohttp.ClientSession.__init__, **options):
        """As OpenTelemetry's instrumentation hooks in."""
        hook = aiohttp.TraceConfig()
        hook.on_request_start.append(inject)
        real(self, *arguments, **options, trace_configs=[hook])

    monkeypatch.setattr(aiohttp.ClientSession, "__init__", with_hook)
    wikipedia = FakeSearch(site, "wikipedia", [result()])
    site.fallback, site["/robots.txt"] = article(), ""
    with spans.agent():
        async with AsyncGateway(store=store, providers=wikipedia.settings, **LOCAL) as web:
            assert (await web.search("tides", read=1)).hits[0].text
        async with aiohttp.ClientSession() as own, own.get(site.url("/own")):
            pass
    assert [request.path for request in site.requests if "traceparent" in request.headers] == ["/own"]


def test_a_server_continues_its_callers_trace(site, server, spans):
    headers = {}
    with spans.agent() as agent:
        propagate.inject(headers)
        server.anyone.post("/v1/fetch", json={"url": site.serve("/tides", article())}, headers=headers)
        server.anyone.get("/v1/usage?key=hunter2", headers=headers)
        server.anyone.get("/no/such/route", headers=headers)
    wait_until(lambda: len(spans.under(agent)) == 3)
    post, *others = spans.under(agent)
    assert (post.name, post.kind) == ("POST /v1/fetch", SpanKind.SERVER)
    assert post.attributes["http.response.status_code"] == 200
    assert [span.name for span in spans.under(post)] == ["execute_tool fetch"]
    assert [span.name for span in others] == ["GET /v1/usage", "GET"]
    assert "hunter2" not in spans.as_text()


def test_the_trace_goes_on_to_a_remote_server_and_no_further(site, server, spans):
    with Gateway(server=server.url, server_key=(key := server.key("ann"))) as web:
        fetch, _ = web.functions(run="task-1")
        with spans.agent() as parent:
            assert fetch(site.serve("/tides", article())).ok
    wait_until(lambda: spans.named("POST /v1/call_tool"))
    chain = spans.under(parent)
    while below := spans.under(chain[-1]):
        chain.append(below[0])
    assert [(span.name, span.kind) for span in chain] == [
        ("execute_tool fetch", SpanKind.INTERNAL),
        ("POST", SpanKind.CLIENT),
        ("POST /v1/call_tool", SpanKind.SERVER),
        ("execute_tool fetch", SpanKind.INTERNAL),
        ("GET", SpanKind.CLIENT),
    ]
    assert chain[0].attributes == chain[3].attributes and key not in spans.as_text()
    assert not any("traceparent" in request.headers for request in site.requests)


def test_a_job_runs_in_the_trace_of_the_request_that_started_it(site, server, spans):
    server.anyone.post("/v1/crawl", json={"url": site.serve("/docs/", article())})
    wait_until(lambda: spans.named("execute_tool crawl") and spans.named("POST /v1/crawl"))
    assert spans.under(*spans.named("POST /v1/crawl")) == spans.named("execute_tool crawl")


def test_workers_are_not_auto_instrumented(site, web, tmp_path, monkeypatch):
    folder = tmp_path / "opentelemetry" / "instrumentation" / "auto_instrumentation"
    folder.mkdir(parents=True)
    (folder / "sitecustomize.py").write_text("import os; os._exit(1)")
    monkeypatch.syspath_prepend(folder)
    assert web.fetch(site.serve("/tides", article())).ok


def test_nothing_is_imported_until_the_application_sets_it_up(site, store):
    program = f"""
import sys
from fetchway import Gateway

with Gateway(store={store!r}, **{LOCAL!r}) as web:
    url = {site.serve("/docs/", article())!r}
    assert web.fetch(url).ok and list(web.crawl(url))
    assert not [name for name in sys.modules if name.startswith("opentelemetry")]

    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider, export

    web.fetch(url)
    provider = TracerProvider()
    provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
    trace.set_tracer_provider(provider)
    web.fetch(url)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert done.stdout.count('"execute_tool fetch"') == 1 and not done.stderr, done.stderr
