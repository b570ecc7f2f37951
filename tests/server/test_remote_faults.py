"""A client whose server is down, or is not what answers."""

import socket
import ssl
import time

import pytest
import trustme

from fetchway import Gateway
from tests.site import Reply, Site, redirect
from tests.support import workers
from tests.test_from_dict import PAGE

KEY = "fw_a-secret-key"
HTML = f"<html><h1>Bad gateway</h1>Authorization: Bearer {KEY}</html>"


@pytest.fixture
def front():
    """Stands where the server should."""
    with Site() as running:
        yield running


@pytest.fixture
def web(front):
    with Gateway(server=front.url(), server_key=KEY, timeout=3) as gateway:
        yield gateway


def in_turn(*replies):
    left = list(replies)
    return lambda request: reply(request) if callable(reply := left.pop(0)) else reply


def hang_up(_request):
    raise OSError


@pytest.mark.own_workers
def test_a_server_that_is_down_gives_refusals_and_nothing_is_done_here(site, page, tmp_path):
    before = workers()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with Gateway(server=f"http://{address}", server_key=KEY) as web:
            for refusal in (web.fetch(page), web.search("a"), *web.fetch_many([page]), *web.crawl(page)):
                assert (refusal.code, address in refusal.reason) == ("network_error", True)
                assert "charged" not in refusal.reason
            assert web.usage()["code"] == "network_error"
            assert web.call_tool("fetch", {"url": page}).startswith("Refused, network_error")
            assert [tool["name"] for tool in web.tools("anthropic")] == ["fetch", "search"]
    assert (site.requests, workers(), list(tmp_path.iterdir())) == ([], before, [])


def test_one_connection_serves_many_calls_below_a_path(front):
    front["/gateway/v1/fetch"] = PAGE.to_dict() | {"new": 1}
    with Gateway(server=front.url("/gateway/")) as web:
        assert [web.fetch(PAGE.url) for _ in range(5)] == [PAGE] * 5
    assert front.connections == 1


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        (Reply(HTML, 502), "network_error", "502 with HTML"),
        (Reply(HTML, 503), "network_error", "may have been charged"),
        (Reply(HTML, 504, headers={"Retry-After": 0}), "timeout", "may have been charged"),
        (Reply(HTML, 200), "network_error", "200 with HTML"),
        (Reply(HTML, 403), "unauthorized", "403 with HTML"),
        (Reply([1]), "network_error", "not a result"),
        (Reply({"ok": True}), "network_error", "not a result"),
        (Reply({"ok": False, "error": KEY}), "network_error", "not a result"),
        (Reply({"ok": False, "code": "unauthorized", "reason": f"No {KEY}."}, 401), "unauthorized", "No ***"),
        (Reply({"ok": False, "code": "paywall", "reason": "Pay.", "url": PAGE.url}), "paywall", "Pay."),
        (Reply([b'{"ok": tr'], headers={"Content-Length": 99}), "network_error", "may have been charged"),
        (Reply({"ok": False, "code": "unpaid", "reason": "Pay."}, 402), "unpaid", "Pay."),
        (hang_up, "network_error", "may have been charged"),
    ],
)
def test_what_may_have_been_charged_is_refused_and_not_repeated(web, front, reply, code, words):
    front["/v1/fetch"] = PAGE.to_dict()
    assert web.fetch(PAGE.url).ok
    front["/v1/fetch"] = reply
    refusal = web.fetch(PAGE.url)
    assert (refusal.code, refusal.url, len(front.requests)) == (code, PAGE.url, 2)
    assert words in refusal.reason
    assert KEY not in repr(refusal)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(web, front, site, status):
    front.fallback = redirect(site.url(f"/v1/fetch?key={KEY}"), status)
    refusal = web.fetch(PAGE.url)
    assert f"redirect to {site.origin}, " in refusal.reason
    assert web.usage()["code"] == "network_error"
    assert site.requests == []


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_waited_for(web, front, status):
    front["/v1/fetch"] = in_turn(Reply(HTML, status, headers={"Retry-After": 1}), PAGE.to_dict())
    began = time.monotonic()
    assert web.fetch(PAGE.url) == PAGE
    assert time.monotonic() - began >= 1


def test_a_retry_after_past_the_deadline_is_handed_on_and_holds_a_list_back(web, front):
    front["/v1/fetch"] = Reply(HTML, 503, headers={"Retry-After": 60})
    refusal = web.fetch(PAGE.url)
    assert (refusal.code, refusal.retry_after, len(front.requests)) == ("rate_limited", 60, 1)
    assert {each.code for each in web.fetch_many(f"{PAGE.url}{n}" for n in range(100))} == {"rate_limited"}
    assert len(front.requests) < 20


def test_a_server_that_hangs_ends_each_call_and_a_whole_list(front):
    front.fallback = front.hang
    with Gateway(server=front.url(), timeout=0.3) as web:
        assert web.fetch(PAGE.url).code == "timeout"
        assert {each.code for each in web.fetch_many(f"{PAGE.url}{n}" for n in range(200))} == {"timeout"}
    assert front.count("/v1/fetch") < 40


def test_a_crawl_outlives_broken_connections_with_one_job(web, front):
    job = {"ok": True, "id": "1", "state": "running", "refusal": None, "total": 1, "pages": [PAGE.to_dict()]}
    front["/v1/crawl"] = in_turn(hang_up, job)
    last = job | {"next": None, "state": "completed"}
    front["/v1/crawl/1"] = in_turn(job | {"next": 1}, Reply(HTML, 502), hang_up, last)
    assert list(web.crawl(PAGE.url)) == [PAGE, PAGE]
    first, again, *reads = front.requests
    assert first.headers["Idempotency-Key"] == again.headers["Idempotency-Key"] is not None
    assert [read.query["start"] for read in reads] == ["0", "1", "1", "1"]


def test_a_private_authority_goes_in_ca_bundle(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(bundle := tmp_path / "authority.pem")
    with Site(tls=context) as front:
        front["/v1/fetch"] = PAGE.to_dict()
        with Gateway(server=front.url()) as web:
            assert "`ca_bundle`" in web.fetch(PAGE.url).reason
        with Gateway(server=front.url(), ca_bundle=bundle) as web:
            assert [web.fetch(PAGE.url) for _ in range(3)] == [PAGE] * 3
        assert front.connections == 1


def test_the_server_is_reached_through_the_proxy(front, site):
    front.fallback = PAGE.to_dict()
    with Gateway(server=site.url(), server_key=KEY, proxy=front.url()) as web:
        assert web.fetch(PAGE.url) == PAGE
    assert ([request.target for request in front.requests], site.requests) == ([site.url("/v1/fetch")], [])


def test_a_proxy_does_not_see_the_key_of_an_https_server(front, site):
    with Gateway(server=f"https://127.0.0.1:{site.port}", server_key=KEY, proxy=front.url()) as web:
        assert "the `proxy` answered 404" in web.fetch(PAGE.url).reason
    assert [(request.method, KEY in str(request.headers)) for request in front.requests] == [
        ("CONNECT", False)
    ]
