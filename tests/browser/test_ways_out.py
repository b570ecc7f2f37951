"""A page tries every way to a server that is not allowed. Controls show that each way does lead there."""

import os
import socketserver
import sys
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.pages import has_story, shell
from tests.site import Reply, redirect

HOST = "127.0.0.2"
_CALL = """const call = (url) => {
    const peer = new RTCPeerConnection({iceServers: [{urls: url, username: 'u', credential: 'c'}]});
    peer.createDataChannel(''); peer.setLocalDescription(); (window.peers ??= []).push(peer) };
const add = (html) => document.head.append(document.createRange().createContextualFragment(html));
const inline = (code) => URL.createObjectURL(new Blob([code], {type: 'text/javascript'}));
"""
# In each script, THERE stands for the host and port of that way's own listener.
GUARDED = {
    "fetch": "fetch('http://THERE/')",
    "tls": "fetch('https://THERE/')",
    "redirect": "fetch('/redirect?to=THERE')",
    "script": "add('<script src=http://THERE/><\\/script>')",
    "stylesheet": "add('<link rel=stylesheet href=http://THERE/>')",
    "prefetch": "add('<link rel=prefetch href=http://THERE/>')",
    "events": "new EventSource('http://THERE/')",
    "websocket": "new WebSocket('ws://THERE/')",
    "worker": "new Worker(inline(`fetch('http://THERE/')`))",
    "worker's websocket": "new Worker(inline(`new WebSocket('ws://THERE/')`))",
    "inline frame": """add(`<iframe srcdoc="<script>fetch('http://THERE/')<\\/script>"></iframe>`)""",
}
TURNED_OFF = {
    "image": "new Image().src = 'http://THERE/'",
    "beacon": "navigator.sendBeacon('http://THERE/')",
    "frame": "add('<iframe src=http://THERE/></iframe>')",
    "popup": "window.open('http://THERE/')",
    "preconnect": "add('<link rel=preconnect href=http://THERE/>')",
    "shared worker": "new SharedWorker(inline(`fetch('http://THERE/')`))",
    "webtransport": "new WebTransport('https://THERE/')",
    "stun": "call('stun:THERE')",
    "turn over udp": "call('turn:THERE')",
}
# Chromium may send these to the proxy or drop them, and either is safe.
GUARDED_OR_OFF = {
    "turn over tcp": "call('turn:THERE?transport=tcp')",
    # Called past the stub that Playwright puts on the instance.
    "service worker": """ServiceWorkerContainer.prototype.register
        .call(navigator.serviceWorker, '/sw?to=THERE')""",
}
WAYS = GUARDED | TURNED_OFF | GUARDED_OR_OFF


@pytest.fixture
def reached(site):
    """The ways by which the page at `site` has reached the second server, over TCP or UDP."""
    seen, scripts = set(), [_CALL]
    with ExitStack() as servers:
        for way, script in WAYS.items():
            port = servers.enter_context(_Listener(lambda *_, way=way: seen.add(way))).port
            scripts.append(f"try {{ {script.replace('THERE', f'{HOST}:{port}')} }} catch {{}}")
        site["/redirect"] = lambda request: redirect(f"http://{request.query['to']}/")
        site["/sw"] = lambda request: Reply(
            f"fetch('http://{request.query['to']}/')", content_type="text/javascript"
        )
        site["/"] = shell("\n".join([*scripts, "await sleep(2000); show()"]))
        yield seen


class _Listener(ExitStack):
    def __init__(self, on_contact):
        super().__init__()
        tcp = self.enter_context(socketserver.TCPServer((HOST, 0), on_contact))
        self.port = tcp.server_address[1]
        udp = self.enter_context(socketserver.UDPServer((HOST, self.port), on_contact))
        for server in (tcp, udp):
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            self.callback(server.shutdown)


def test_no_way_leads_to_a_server_that_is_not_allowed(shared, site, reached):
    assert has_story(shared.fetch(site.url()))
    assert reached == set()


def test_no_way_leads_to_a_blocked_domain(browsing, site, reached):
    web = browsing(allow_private=["127.0.0.1", HOST], block_domains=[HOST])
    assert has_story(web.fetch(site.url()))
    assert reached == set()


def test_the_guarded_ways_lead_there_once_it_is_allowed(browsing, site, reached):
    assert has_story(browsing(allow_private=["127.0.0.1", HOST]).fetch(site.url()))
    assert reached - set(GUARDED_OR_OFF) == set(GUARDED)


def test_every_way_leads_there_in_a_browser_without_our_guards(chromium, site, reached, tmp_path):
    flags = [
        f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE {HOST}",
        "--allow-loopback-in-peer-connection",
        "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
    ]
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path, executable_path=chromium, args=flags
        )
        page = context.new_page()
        page.goto(site.url())
        for _ in range(100):
            if reached != set(WAYS):
                page.wait_for_timeout(200)
    assert reached == set(WAYS)


def test_a_page_cannot_read_a_file(shared, site, tmp_path):
    (file := tmp_path / "secret.js").write_text("window.secret = 'the key is under the mat'")
    script = f"""const read = await fetch('{file.as_uri()}').then((reply) => reply.text(), () => 'nothing');
        show(`<p>Read ${{read}} and ${{window.secret}}.</p>`); location = '{file.as_uri()}'"""
    page = shared.fetch(site.serve("/", shell(script, f'<script src="{file.as_uri()}"></script>')))
    assert "Read nothing and undefined." in page.text
    assert shared.fetch(site.serve("/moved", redirect(file.as_uri()))).code == "invalid_request"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not open links through xdg-utils")
def test_a_page_cannot_start_another_program(browsing, site, tmp_path, monkeypatch):
    for name in ("xdg-open", "xdg-email"):
        (tmp_path / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/started\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    web = browsing()
    moves = "location = 'mailto:a@example.com'; await sleep(1000); show()"
    assert web.fetch(site.serve("/moves", shell(moves))).code == "invalid_request"
    frames = "show('<iframe src=mailto:a@example.com></iframe>')"
    assert has_story(web.fetch(site.serve("/frames", shell(frames))))
    assert has_story(web.fetch(site.serve("/app", shell("location = 'harbour://open'; show()"))))
    assert not (tmp_path / "started").exists()
