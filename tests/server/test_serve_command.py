import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest

from tests.server.running import fetch
from tests.site import article
from tests.support import FETCHWAY, LOCAL_FLAGS, command, inline_command, query, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="stops the server with POSIX signals")


@pytest.fixture
def started(store):
    """The real command, and a client of it."""
    flags = ["--port", "0", "--store", store, "--search-providers", "local", *LOCAL_FLAGS]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*FETCHWAY, "serve", *flags], **pipes) as process:
        try:
            [url] = re.findall(r"http://127\.0\.0\.1:\d+", process.stderr.readline())
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield process, client
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.both_engines
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_calls_finish_and_writes_the_log(started, store, site, page, stop):
    process, client = started
    released = Event()
    held = site.serve("/held", lambda _request: released.wait(30) and article())
    fetch(client, page)
    with ThreadPoolExecutor() as threads:
        in_flight = threads.submit(fetch, client, held)
        wait_until(lambda: site.count("/held"))
        process.send_signal(stop)
        wait_until(lambda: not is_listening(client.base_url.port))
        released.set()
        assert in_flight.result()["ok"]
    assert process.wait(30) == 0
    assert query(store, "SELECT url, code FROM calls ORDER BY id") == [(page, None), (held, None)]
    assert "Traceback" not in process.stderr.read()


def test_keys_never_reach_the_output(started, store):
    process, client = started
    key = inline_command("keys", "create", "agent", "--store", store).stdout.strip()
    assert client.get("/searxng/search", params={"q": "tides", "key": key}).status_code == 200
    assert client.get("/v1/usage", params={"key": key}).status_code == 401
    assert (
        client.get("/", params={"key": key}, headers={"Accept": "text/html"}).headers["Location"]
        == "/sign-in"
    )
    process.terminate()
    printed, told = process.communicate(timeout=30)
    assert printed == ""
    assert key not in told


def test_a_server_that_cannot_listen_says_why(store, site):
    for flags, cause in (
        (["--host", "0.0.0.0", "--port", site.port], "fetchway keys create"),
        (["--port", site.port], "Choose another --port"),
        (["--port", 70000], "--port must be"),
    ):
        failed = command("serve", "--store", store, *flags)
        assert failed.returncode == 2
        assert cause in failed.stderr
