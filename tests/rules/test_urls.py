import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from yarl import URL

from fetchway.results import Refused
from fetchway.rules import urls


@pytest.mark.parametrize(
    ("written", "normalised"),
    [
        ("HTTP://Example.COM", "http://example.com/"),
        ("https://example.com:443/a", "https://example.com/a"),
        ("http://example.com:443/a", "http://example.com:443/a"),
        ("https://example.com./a#part", "https://example.com/a"),
        ("https://example.com/A/b?Q=X", "https://example.com/A/b?Q=X"),
        ("https://example.com/a/./b/../c/..", "https://example.com/a/"),
        ("https://example.com/a/%2e%2E/b", "https://example.com/b"),
        ("https://example.com/../../a//b", "https://example.com/a//b"),
        ("https://example.com/ü?q=ü", "https://example.com/%C3%BC?q=%C3%BC"),
        ("https://example.com/%c3%bc", "https://example.com/%C3%BC"),
        ("https://example.com/a%2Fb%7E?x=a%26b+c", "https://example.com/a%2Fb~?x=a%26b+c"),
        ("https://example.com/50% off", "https://example.com/50%25%20off"),
        ("https://example.com/?utm_source=x&b=2&gclid=1&a=1&fbclid=2", "https://example.com/?b=2&a=1"),
        ("https://example.com/?utm_source=x", "https://example.com/"),
        ("https://example.com/?gclid_mode=1&flag", "https://example.com/?gclid_mode=1&flag"),
        ("https://bücher.example/", "https://xn--bcher-kva.example/"),
        ("https://ｅｘａｍｐｌｅ。com/", "https://example.com/"),
        ("example.com/page", "https://example.com/page"),
        ("example.com:8443/page", "https://example.com:8443/page"),
        ("//example.com/page", "https://example.com/page"),
        ("  <example.com/page>\n", "https://example.com/page"),
        ("https://example.com\\@other.example/", "https://example.com/@other.example/"),
        ("http://2130706433/", "http://127.0.0.1/"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://0177.0.0.1/", "http://127.0.0.1/"),
        ("http://%31%32%37.0.0.1/", "http://127.0.0.1/"),
        ("http://[0:0:0:0:0:0:0:1]:81/", "http://[::1]:81/"),
    ],
)
def test_normalisation(written, normalised):
    assert urls.parse(written).url == normalised


@pytest.mark.parametrize(
    "written",
    [
        *(
            "",
            " ",
            "/page",
            "./page",
            "https://",
            "file:///etc/hostname",
            "ftp://example.com",
            "javascript:alert(1)",
        ),
        *(
            "data:text/html,hi",
            "mailto:ops@example.com",
            "https://user:secret@example.com/",
            "what is a tide",
        ),
        *("https://example.com:0/", "https://example.com:99999/", "https://example.com:x/", "https://[::1/"),
        *(
            "https://example.com/a\r\nHost: b",
            "https://example.com/\0",
            "https://example.com/\ud800",
            "http://1.2.3.4.5/",
        ),
        *("https://a..b/", "https://example.com%2F.other.example/", "https://example.com/" + "a" * 9000),
    ],
)
def test_what_is_not_a_web_url_is_refused(written):
    with pytest.raises(Refused) as refused:
        urls.parse(written)
    assert refused.value.code == "invalid_request"
    assert "secret" not in str(refused.value)


def test_the_cache_key_is_the_sha_256_of_the_normalised_url():
    expected = "0f115db062b7c0dd030b16878c99dea5c354b49dc37b38eb8846179c7783e9d7"
    assert urls.parse("HTTPS://example.com?utm_medium=x#top").key == expected


@pytest.mark.parametrize(
    ("location", "onward"),
    [
        ("next", "https://example.com/a/next"),
        ("?page=2", "https://example.com/a/b?page=2"),
        ("//other.example/x y", "https://other.example/x%20y"),
        ("/\\other.example", "https://other.example/"),
        ("/caf\udce9", "https://example.com/caf%E9"),
        ("https://bücher.example/ü", "https://xn--bcher-kva.example/%C3%BC"),
    ],
)
def test_following_a_location(location, onward):
    assert urls.follow(urls.parse("https://example.com/a/b"), location).url == onward


@pytest.mark.parametrize(
    ("message", "url"),
    [
        ("Read https://example.com/guide.", "https://example.com/guide"),
        ("(see https://example.com/Tide_(sea))", "https://example.com/Tide_(sea)"),
        ("[the guide](https://example.com/guide), please", "https://example.com/guide"),
        ("<https://example.com/?a=1&b=2>", "https://example.com/?a=1&b=2"),
        ("Look at example.com/guide!", "https://example.com/guide"),
        ("请看https://example.com/guide。谢谢", "https://example.com/guide"),
    ],
)
def test_urls_in_a_message(message, url):
    assert urls.parse(url).key in urls.keys_of(urls.found_in(message))


def test_a_domain_covers_its_subdomains_only():
    assert urls.is_within("a.b.example.com", ("example.com",))
    assert not urls.is_within("badexample.com", ("example.com",))


PIECES = [
    "/",
    "//",
    ".",
    "..",
    "%",
    "%2e",
    "%2F",
    "%41",
    "?",
    "&",
    "#",
    "=",
    "\\",
    "@",
    ":",
    " ",
    "ü",
    "[",
    "]",
    ">",
]
PIECES += ["a", "B", "utm_x", "0x", "1", "。", "ß", "\u200d", "xn--"]
TAILS = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join)
URLS = st.tuples(st.sampled_from(["", "http://", "https://example.com", "HTTP://example.com/"]), TAILS).map(
    "".join
)


@settings(max_examples=2000)
@given(URLS)
def test_any_text_is_refused_or_normalised_once_and_for_all(written):
    try:
        target = urls.parse(written)
    except Refused:
        return
    assert urls.parse(target.url) == target._replace(fragment="")
    assert urls.parse(target.written).url == target.url
    # The client must dial the very host that policy saw, and send the very path.
    sent = URL(target.url, encoded=True)
    assert sent.raw_host == target.host
    assert target.origin + sent.raw_path_qs == target.url


@settings(max_examples=500)
@given(URLS)
def test_any_location_is_refused_or_followed(location):
    try:
        onward = urls.follow(urls.parse("https://example.com/a/b"), location)
    except Refused as refused:
        assert refused.code == "invalid_request"
    else:
        assert urls.parse(onward.written).url == onward.url


@pytest.mark.parametrize("start", ["https://", " <https://", "https:/", "//", ""])
@pytest.mark.parametrize("password", ["secret", "secret/x", "secret#x", "secret@x"])
def test_a_password_is_in_neither_the_reason_nor_the_logged_url(start, password):
    written = f"{start}ops:{password}@example.com/page"
    with pytest.raises(Refused) as raised:
        urls.parse(written)
    assert "secret" not in raised.value.refusal.reason
    assert urls.without_credentials(written) == f"{start}example.com/page"


@pytest.mark.parametrize("written", ["https://example.com/@harbour", "ftp://example.com:21/a:b@c"])
def test_an_at_sign_in_the_path_is_no_password(written):
    assert urls.without_credentials(written) == written


@settings(max_examples=500)
@given(
    st.sampled_from(["http://", "https://"]),
    st.sampled_from(["example.com", "example.com.", "a.b:80", "a.b:443", "0x7f.1", "http", "https"]),
    st.text("/.a_~-Z1", max_size=8),
)
def test_the_shortcut_for_plain_urls_reads_them_as_any_other(scheme, host, path):
    def read(parse, text):
        try:
            return parse(text)
        except Refused as refused:
            return refused.refusal

    # A space in front is dropped, but rules out the shortcut.
    for parse in (urls.parse, urls.parse_asked):
        assert read(parse, f"{scheme}{host}/{path}") == read(parse, f" {scheme}{host}/{path}")
