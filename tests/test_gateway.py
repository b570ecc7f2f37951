"""The public interface."""

import asyncio
import dataclasses
import inspect
import json
import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import fetchway
from fetchway import AsyncGateway, Gateway
from tests.site import article
from tests.support import LOCAL, query, wait_until, workers


def test_both_gateways_have_the_same_methods():
    names = [name for name in vars(AsyncGateway) if not name.startswith("_")]
    assert sorted(names) == sorted(name for name in vars(Gateway) if not name.startswith("_"))
    for name in names:
        blocking, awaited = (inspect.signature(getattr(kind, name)) for kind in (Gateway, AsyncGateway))
        assert blocking.parameters == awaited.parameters  # test_signatures compares what they return.
        assert not inspect.iscoroutinefunction(getattr(Gateway, name))


def test_every_public_name_loads():
    assert all(getattr(fetchway, name) for name in fetchway.__all__)


def test_results_are_frozen_and_plain_as_json(web, site):
    page = web.fetch(site.serve("/tides", article()), max_length=200)
    with pytest.raises(dataclasses.FrozenInstanceError):
        page.text = ""
    assert json.loads(json.dumps(page.to_dict())) == page.to_dict()
    assert page.to_dict()["outline"] == [
        {"level": 1, "heading": "Tide tables", "start_index": 0, "length": 524}
    ]
    fields = {"ok", "code", "reason", "url", "status", "retry_after", "detail", "suggestions"}
    assert set(web.fetch("").to_dict()) == fields


@pytest.mark.parametrize(
    "arguments",
    [
        *({"url": url} for url in (None, 5, ["http://127.0.0.1/"])),
        *({"max_length": length} for length in (0, -1, "many", 1.5, True, 10**30)),
        *({"start_index": -1}, {"max_age": -1}, {"max_age": float("nan")}, {"links": "perhaps"}),
        *({"query": 5}, {"query": "x" * 3000}, {"query": "\ud800"}, {"run": "a\0b"}, {"run": 5}),
    ],
    ids=ascii,
)
def test_a_bad_argument_is_a_refusal_that_names_it(web, site, arguments):
    refusal = web.fetch(**{"url": site.url("/page")} | arguments)
    assert refusal.code == "invalid_request"
    assert next(iter(arguments)) in refusal.reason
    assert not site.requests


def test_a_bug_is_a_refusal_and_its_traceback_is_logged(web, site, monkeypatch, caplog):
    monkeypatch.setattr("fetchway.reading.views.window_for", lambda *_, **__: 1 / 0)
    assert web.fetch(site.serve("/tides", article())).code == "internal_error"
    assert "ZeroDivisionError: division by zero" in caplog.text


def test_no_contact_gives_one_warning(gateway, site, caplog):
    gateway(contact=None).fetch_many([site.url("/a"), site.url("/b")])
    assert caplog.text.count("`contact`") == 1


async def test_the_synchronous_gateway_works_inside_a_running_loop(web, site):
    assert web.fetch(site.serve("/tides", article())).ok
    web.close()
    assert "closed" in web.fetch(site.url("/tides")).reason


@pytest.mark.own_workers
def test_closing_lets_a_call_in_flight_finish(gateway, site, store):
    web = gateway()
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(web.fetch, site.serve("/tides", article()))
        wait_until(lambda: site.requests)
        web.close()
        assert call.result().ok
    assert query(store, "SELECT count(*) FROM calls") == [(1,)]
    assert workers() == []


@pytest.mark.own_workers
def test_a_gateway_that_is_dropped_closes_itself(site, store):
    assert Gateway(store=store, **LOCAL).fetch(site.serve("/tides", article())).ok
    wait_until(lambda: not workers())


def test_an_async_gateway_on_a_second_loop_says_so(store):
    web = AsyncGateway(store=store)
    with asyncio.Runner() as first:
        first.run(web.usage())
        assert "event loop" in asyncio.run(web.fetch("https://example.com/")).reason
        first.run(web.close())


def run_script(tmp_path, store, source):
    script = tmp_path / "script.py"
    script.write_text(f"import fetchway\nSETTINGS = {dict(LOCAL, store=store)!r}\n{textwrap.dedent(source)}")
    finished = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stderr
    return finished


def test_a_script_with_no_main_guard_and_no_close_runs_once_and_is_logged(site, store, tmp_path):
    url = site.serve("/tides", article())
    finished = run_script(
        tmp_path, store, f"web = fetchway.Gateway(**SETTINGS)\nprint(web.fetch({url!r}).title)"
    )
    assert (finished.stdout, finished.stderr) == ("Tide tables\n", "")
    assert query(store, "SELECT count(*) FROM calls") == [(1,)]


def test_an_async_gateway_that_is_never_closed_still_logs(site, store, tmp_path):
    url = site.serve("/tides", article())
    run_script(
        tmp_path, store, f"import asyncio\nasyncio.run(fetchway.AsyncGateway(**SETTINGS).fetch({url!r}))"
    )
    assert query(store, "SELECT count(*) FROM calls") == [(1,)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_use_its_parents_gateway_even_after_the_parent_closes(site, store, tmp_path):
    site.fallback = article()
    source = f"""
        import multiprocessing
        forking = multiprocessing.get_context("fork")
        turn = forking.Barrier(2)
        def child():
            turn.wait()
            turn.wait()
            with web:
                print(web.fetch({site.url("/child")!r}).ok, flush=True)
        with fetchway.Gateway(**SETTINGS) as web:
            web.fetch({site.url("/parent")!r})
            process = forking.Process(target=child)
            process.start()
            turn.wait()
            print(web.fetch({site.url("/parent")!r}).cached, flush=True)
        turn.wait()
        process.join()
    """
    assert run_script(tmp_path, store, source).stdout.split() == ["True", "True"]
    assert query(store, "SELECT n FROM usage") == [(2,)]
    assert query(store, "SELECT count(*) FROM calls") == [(3,)]


def test_a_list_of_urls_is_read_on_the_callers_thread(web, site):
    url, readers = site.serve("/page", article()), []

    def listed():
        readers.append(threading.current_thread())
        yield url

    assert web.fetch_many(listed())[0].ok
    assert readers == [threading.current_thread()]
