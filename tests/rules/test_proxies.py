import pytest

from fetchway.rules.proxies import ProxyRules
from fetchway.settings import ConfigError, load_settings

PROXY = "http://127.0.0.1:3128"


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("example.com", "https://example.com/", "https://notexample.com/"),
        ("example.com", "http://a.b.example.com:81/", "https://example.com.other.example/"),
        (".example.com", "https://example.com/", "https://example.org/"),
        ("*.Example.COM.", "https://user:word@WWW.example.com./", "https://example.com@other.example/"),
        ("bücher.example", "https://xn--bcher-kva.example/", "https://bucher.example/"),
        ("example.com:443", "https://example.com/", "http://example.com/"),
        (".example.com:8080", "http://www.example.com:8080/", "http://www.example.com/"),
        ("localhost, 10.1.2.3 .svc,", "http://10.1.2.3:81/", "http://10.1.2.30/"),
        (["localhost", " .svc"], "http://wiki.team.svc/", "http://127.0.0.1/"),
        ("10.1.2.3:81", "http://10.1.2.3:81/", "http://10.1.2.3/"),
        ("10.0.0.0/8", "http://10.200.0.1/", "http://10.example/"),
        ("2.3", "http://a.2.3/", "http://10.1.2.3/"),
        ("0:0::1", "http://[::1]:81/", "http://[::2]/"),
        ("[::1]:81", "http://[::1]:81/", "http://[::1]/"),
        ("fd00::/32", "http://[fd00::5]/", "http://10.0.0.1/"),
        ("*:81", "http://example.com:81/", "http://example.com/"),
    ],
)
def test_what_an_entry_covers(no_proxy, direct, proxied):
    settings = load_settings(proxy=PROXY, no_proxy=no_proxy)
    rules = ProxyRules(settings)
    assert (rules.for_url(direct), rules.for_url(proxied)) == (None, PROXY)
    assert load_settings(no_proxy=settings.no_proxy).no_proxy == settings.no_proxy


@pytest.mark.parametrize("entry", ["10.*", "example.com:0", "example.com:x", "example.com/a", "10.0.0.0/40"])
def test_an_entry_that_could_never_match_is_an_error(entry):
    with pytest.raises(ConfigError, match="no_proxy"):
        load_settings(no_proxy=entry)
