"""The guard end to end. 127.0.0.1 is allowed, and the server on 127.0.0.2 must never see a connection."""

import socket
import ssl

import pytest
import trustme

from fetchway.results import Refused
from fetchway.rules import urls
from fetchway.settings import load_settings
from fetchway.web.network import Network
from tests.site import Reply, Site, article, redirect
from tests.support import LOCAL, outbound_calls

BOTH = ["127.0.0.1", "127.0.0.2"]


@pytest.fixture
def names(monkeypatch):
    """Our own name server: `names[host]` is a list of loopback addresses, or a function for one."""
    known, real = {}, socket.getaddrinfo

    def look_up(host, *arguments, **options):
        if not str(host).endswith(".example"):
            return real(host, *arguments, **options)
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        addresses = known[host]() if callable(known[host]) else known[host]
        return [found for address in addresses for found in real(address, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known


@pytest.mark.parametrize("robots", ["obey", "ignore"])
@pytest.mark.parametrize(
    "host", ["127.0.0.2", "2130706434", "0x7f.2", "[::ffff:127.0.0.2]", "inside.example"]
)
def test_a_blocked_address_gets_no_connection_and_costs_nothing(
    gateway, other_site, store, names, host, robots
):
    names["inside.example"] = ["127.0.0.2"]
    refusal = gateway(robots=robots).fetch(f"http://{host}:{other_site.port}/")
    assert refusal.code == "blocked_address"
    assert "allow_private" in refusal.reason
    assert (other_site.connections, outbound_calls(store)) == (0, 0)


def test_loopback_is_blocked_by_default(gateway, site):
    web = gateway(allow_private=[])
    assert {web.fetch(url).code for url in (site.url(), f"http://localhost:{site.port}/")} == {
        "blocked_address"
    }
    assert site.connections == 0


@pytest.mark.parametrize("route", ["redirect", "refresh", "robots"])
def test_no_hop_leads_to_a_blocked_address(web, site, other_site, route):
    away = other_site.serve("/secret", article())
    site["/start"] = (
        redirect(away) if route == "redirect" else f'<meta http-equiv="refresh" content="0;url={away}">'
    )
    if route == "robots":
        site["/robots.txt"] = redirect(away)
    assert web.fetch(site.url("/start")).code == "blocked_address"
    assert other_site.connections == 0


def test_a_name_that_changes_its_address_is_not_followed_there(web, other_site, names, monkeypatch):
    monkeypatch.setattr("fetchway.web.guard._DNS_MEMORY", -1)
    answers = iter([["127.0.0.1"], ["127.0.0.1"]])
    names["rebind.example"] = lambda: next(answers, ["127.0.0.2"])
    assert web.fetch(f"http://rebind.example:{other_site.port}/").code == "blocked_address"
    assert other_site.connections == 0


def test_only_the_permitted_addresses_of_a_name_are_dialled(web, other_site, names):
    names["mixed.example"] = ["127.0.0.2", "127.0.0.1"]
    assert web.fetch(f"http://mixed.example:{other_site.port}/").code == "network_error"
    assert other_site.connections == 0


async def test_the_client_itself_refuses_a_literal_when_it_dials(other_site):
    network = Network(load_settings(**LOCAL))
    with pytest.raises(Refused, match="allow_private"):
        await network.client.get(urls.parse(other_site.url()), {}, network.new_cookie_jar())
    await network.close()
    assert other_site.connections == 0


def test_an_unknown_name(web, names):
    assert "could not be resolved" in web.fetch("http://nowhere.example/").reason


def test_a_host_in_allow_private_opens_that_name_alone(gateway, other_site, names):
    names["wiki.example"] = names["other.example"] = ["127.0.0.2"]
    other_site["/"] = article()
    web = gateway(allow_private=["wiki.example"])
    assert web.fetch(f"http://wiki.example:{other_site.port}/").ok
    assert web.fetch(f"http://other.example:{other_site.port}/").code == "blocked_address"


def test_a_privately_fetched_page_does_not_reach_a_gateway_without_that_reach(gateway, other_site, names):
    names["wiki.example"] = ["127.0.0.2"]
    other_site["/"] = article()
    url = f"http://wiki.example:{other_site.port}/"
    assert gateway(allow_private=BOTH).fetch(url).ok
    assert gateway().fetch(url).code == "blocked_address"
    assert gateway(offline=True).fetch(url).code == "not_cached"


def test_a_short_link_never_delivers_a_blocked_domain(gateway, site, other_site):
    url = site.serve("/short", redirect(other_site.serve("/page", article())))
    assert gateway(allow_private=BOTH, block_domains=["127.0.0.2"]).fetch(url).code == "blocked_domain"
    assert other_site.connections == 0
    assert gateway(allow_private=BOTH).fetch(url).ok
    assert gateway(allow_private=BOTH, allow_domains=["127.0.0.1"]).fetch(url).code == "blocked_domain"


def test_a_blocked_domain_is_not_even_looked_up(gateway):
    assert gateway(block_domains=["example.com"]).fetch("https://WWW.Example.com./").code == "blocked_domain"


def test_a_sites_headers_go_to_that_site_alone(gateway, site, other_site, store):
    sites = [{"domain": "127.0.0.1", "headers": {"Authorization": "Bearer open-sesame"}}]
    url = site.serve("/away", redirect(other_site.serve("/page", article())))
    assert gateway(allow_private=BOTH, sites=sites).fetch(url).ok
    assert {request.headers["Authorization"] for request in site.requests} == {"Bearer open-sesame"}
    assert {request.headers["Authorization"] for request in other_site.requests} == {None}


def test_a_page_behind_credentials_does_not_reach_a_gateway_without_them(gateway, site):
    url = site.serve("/page", lambda request: article() if request.headers["X-Token"] else Reply(status=401))
    assert gateway(sites=[{"domain": "127.0.0.1", "headers": {"X-Token": "1"}}]).fetch(url).ok
    assert gateway().fetch(url).status == 401


def test_a_proxy_carries_requests_and_the_target_is_still_checked(gateway, other_site, names):
    names["inside.example"] = ["127.0.0.3"]
    other_site["http://outside.example/page"] = article()
    web = gateway(proxy=other_site.origin)
    assert web.fetch("http://outside.example/page").ok
    for url in ("http://inside.example/", "http://127.0.0.3/", other_site.url()):
        assert web.fetch(url).code == "blocked_address"
    assert [request.target for request in other_site.page_requests] == ["http://outside.example/page"]


def test_a_proxys_password_stays_out_of_the_reason(gateway, other_site, names):
    other_site.fallback = Reply(status=407)
    refusal = gateway(proxy=other_site.origin.replace("//", "//ops:secret@")).fetch(
        "https://outside.example/"
    )
    assert "407" in refusal.reason
    assert "secret" not in refusal.reason


@pytest.mark.parametrize(("status", "code"), [(407, "network_error"), (403, "http_error")])
def test_a_proxys_refusal_does_not_pass_for_a_missing_robots_txt(gateway, site, other_site, status, code):
    other_site.fallback = Reply(status=status)
    site["/robots.txt"] = "User-agent: *\nDisallow: /"
    url = site.serve("/page", article())
    assert gateway(proxy=other_site.origin).fetch(url).code == code
    assert gateway().fetch(url).code == "robots_disallowed"


def test_a_local_page_that_only_the_proxy_resolves_stays_private(gateway, other_site, monkeypatch):
    def look_up(*_arguments, **_options):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    url = "http://wiki.internal/page"
    other_site[url] = article()
    inside = gateway(proxy=other_site.origin, allow_private=["wiki.internal"])
    assert [inside.fetch(url).cached for _ in range(2)] == [False, True]
    assert gateway(proxy=other_site.origin).fetch(url).code == "blocked_address"


def test_each_hop_and_each_robots_txt_takes_its_own_route(gateway, site, other_site, names):
    site["/start"], site["/end"] = redirect("http://outside.example/hop"), article()
    other_site["http://outside.example/hop"] = redirect(site.url("/end"))
    web = gateway(proxy=other_site.origin.replace("//", "//ops:secret@"), no_proxy=f"127.0.0.1:{site.port}")
    assert web.fetch(site.url("/start")).ok
    assert [request.target for request in site.requests] == ["/robots.txt", "/start", "/end"]
    assert [request.target for request in other_site.requests] == [
        "http://outside.example/robots.txt",
        "http://outside.example/hop",
    ]
    assert not any(request.headers["Proxy-Authorization"] for request in site.requests)


@pytest.mark.parametrize("entry", ["*", ".example", "rebind.example:{port}"])
def test_a_host_that_bypasses_the_proxy_meets_the_whole_guard(
    gateway, site, other_site, names, monkeypatch, entry
):
    monkeypatch.setattr("fetchway.web.guard._DNS_MEMORY", -1)
    answers = iter([["127.0.0.1"], ["127.0.0.1"]])
    names["rebind.example"] = lambda: next(answers, ["127.0.0.2"])
    web = gateway(proxy=site.origin, no_proxy=entry.format(port=other_site.port))
    assert web.fetch(f"http://rebind.example:{other_site.port}/").code == "blocked_address"
    assert site.connections == other_site.connections == 0


async def test_the_client_refuses_a_bypassed_literal_even_if_it_is_the_proxys(other_site):
    network = Network(load_settings(**LOCAL, proxy=other_site.origin, no_proxy="127.0.0.0/8"))
    await network.client.get(urls.parse("http://outside.example/"), {}, network.new_cookie_jar())
    with pytest.raises(Refused, match="allow_private"):
        await network.client.get(urls.parse(other_site.url()), {}, network.new_cookie_jar())
    await network.close()
    assert [request.target for request in other_site.requests] == ["http://outside.example/"]


@pytest.mark.parametrize("robots", ["obey", "ignore"])
def test_what_the_proxy_said_does_not_speak_for_a_gateway_that_bypasses_it(gateway, site, other_site, robots):
    other_site.fallback = Reply(status=403)
    url = site.serve("/page", article())
    settings = {"proxy": other_site.origin, "robots": robots, "robots_forbidden": "deny"}
    assert gateway(**settings).fetch(url).status == 403
    assert gateway(**settings, no_proxy="127.0.0.1").fetch(url).ok


def test_a_proxy_in_the_environment_is_not_used(web, site, other_site, monkeypatch):
    monkeypatch.setenv("http_proxy", other_site.origin)
    assert web.fetch(site.serve("/page", article())).ok
    assert other_site.connections == 0


def test_a_company_ca(gateway, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Site(tls=context) as site:
        url = site.serve("/page", article()).removeprefix("https://")
        refusal = gateway().fetch(url)
        assert refusal.code == "network_error"
        assert "ca_bundle" in refusal.reason
        assert gateway(ca_bundle=tmp_path / "ca.pem").fetch(url).ok
