"""One reading of a URL, which policy, cache and client all share."""

import hashlib
import ipaddress
import re
import socket
import string
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin

from fetchway.results import Code, Refused
from fetchway.rules import slips
from fetchway.rules.text import one_line

MAX_URL_LENGTH = 8192
# Ends the cache key of what a caller gets without the site's credentials.
UNGRANTED = "ungranted"
# Follows the page's own key in the key of what a platform's route gave.
ROUTED = "route"
# Likewise for a screenshot, which is purged along with those.
SCREENSHOT = f"{ROUTED} screenshot"

_PARTS = re.compile(r"(https?):/*([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.IGNORECASE | re.DOTALL)
# In "example.com:8080/page" the colon starts a port, and ends no scheme.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_AUTHORITY = re.compile(r"(\[[0-9a-fA-F:.]+\]|[^:\[\]]+)(?::([0-9]{0,5}))?")
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_ENDS_IN_NUMBER = re.compile(r"(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)$")
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_NEEDS_RECODING = re.compile(r"%[0-9a-fA-F]{2}|[^A-Za-z0-9._~!$&'()*+,;=:@/?\[\]-]")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_TRACKING = re.compile(r"(?:utm_\w*|gclid|fbclid|msclkid|mc_eid)(?:=|$)", re.IGNORECASE)
_REST_OF_URL = r"[^\s<>\"`。，；：！？、）」]"
# Nearly every URL is like this: it has no slip to mend, and nothing after its host to normalise.
_ALREADY_NORMAL = re.compile(
    r"(https?)://(?!https?/)([a-z0-9.-]++(?::[0-9]++)?)((?:/(?!\.)[\w.~-]*+)++)(?<!\.)", re.ASCII
)
_IN_TEXT = re.compile(
    rf"https?://{_REST_OF_URL}+|(?<![a-z0-9_@./-])(?:[a-z0-9-]++\.(?=[a-z0-9]))++[a-z]{{2,}}+{_REST_OF_URL}*",
    re.IGNORECASE,
)
# A colon that starts no port starts a password, which may hold a slash.
_CREDENTIALS = re.compile(r"^([^/@]*+//++|[^/@:]*+:/|)(?:[^/:\[]*+:(?![0-9]*+(?:[/?#]|$)).*@|[^/]*@)")
_ADVICE = "Give a URL such as https://example.com/page."
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Target(NamedTuple):
    """A normalised URL. `url` is exactly what is sent, and holds no fragment."""

    url: str
    origin: str
    host: str
    fragment: str
    # The key of the link whose cookie is sent here. What it opens is kept apart from the public page.
    opened_by: str = ""
    # The site has credentials that this caller may not use. What it gets is kept apart from what they unlock.
    is_ungranted: bool = False
    # Set for what a platform's route gives, which is kept apart from the page.
    via: str = ""

    @property
    def key(self) -> str:
        key = digest(f"{self.with_route} {self.opened_by}" if self.opened_by else self.with_route)
        return ungranted_key(key + self.via) if self.is_ungranted else key + self.via

    @property
    def has_route(self) -> bool:
        """Whether the fragment is one such as #/guide, by which an application shows another page."""
        return self.fragment.startswith(("/", "!"))

    @property
    def with_route(self) -> str:
        return f"{self.url}#{quote(self.fragment, safe='/?=&!:@,;+')}" if self.has_route else self.url

    @property
    def written(self) -> str:
        """The URL with its fragment."""
        return f"{self.url}#{quote(self.fragment)}" if self.fragment else self.url

    @property
    def authority(self) -> str:
        """The host, with its port if that is not the scheme's own."""
        return self.origin.partition("://")[2]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def route_suffix(circumstances: str) -> str:
    return ROUTED + (digest(circumstances) if circumstances else "")


def route_key(url: str) -> str:
    """Where a route's answer is cached when anyone at all would get it."""
    return digest(url) + ROUTED


def ungranted_key(key: str) -> str:
    """Where the same URL is cached for callers who may not use the site's credentials."""
    return f"{key}{UNGRANTED}"


def parse(text: str) -> Target:
    """Reads a URL as people and models write it."""
    if len(text) > MAX_URL_LENGTH:
        raise _invalid(f"The URL is longer than {MAX_URL_LENGTH:,} characters.")
    if normal := _ALREADY_NORMAL.fullmatch(text):
        origin, host = _origin(normal[1], normal[2])
        return Target(origin + normal[3], origin, host, "")
    text = slips.unwrapped(text)
    if _CONTROL.search(text):
        raise _invalid("The URL holds a line break or another control character.")
    if not _SCHEME.match(text):
        if not text or (text.startswith(("/", ".")) and not text.startswith("//")):
            raise _invalid("The URL names no host.")
        text = f"https://{text}"
    parts = _PARTS.fullmatch(_with_forward_slashes(text) if "\\" in text else text)
    if not parts:
        raise _invalid(f"Only http and https can be fetched, not {text.partition(':')[0][:20]}.")
    scheme, authority, path, query, fragment = parts.groups("")
    origin, host = _origin(scheme.lower(), authority)
    path = _without_dot_segments(_NEEDS_RECODING.sub(_recode, path)) or "/"
    if query:
        pairs = _NEEDS_RECODING.sub(_recode, query).split("&")
        query = "&".join(pair for pair in pairs if not _TRACKING.match(pair))
    return Target(f"{origin}{path}?{query}" if query else origin + path, origin, host, unquote(fragment))


def parse_asked(text: str) -> Target:
    """Reads the URL of a call, which may have been copied out of a sentence, Markdown or HTML."""
    may_have_slips = len(text) <= MAX_URL_LENGTH and not _ALREADY_NORMAL.fullmatch(text)
    return parse(slips.mended(text) if may_have_slips else text)


def follow(base: Target, location: str) -> Target:
    """Where a Location header leads. Bytes that are not UTF-8 arrive in it as lone surrogates."""
    try:
        encoded = quote(location.strip(), safe=string.punctuation, errors="surrogateescape")
        return parse(urljoin(base.url, _with_forward_slashes(encoded)))
    except ValueError:
        cause = "It is malformed."
    except Refused as refused:
        cause = refused.refusal.reason.removesuffix(_ADVICE).rstrip()
    reason = f"The site redirects to a URL that cannot be followed, so use another source. {cause}"
    raise Refused(Code.INVALID_REQUEST, reason)


def is_same_page(first: Target, second: Target) -> bool:
    """Whether a redirect between them only settles the scheme, `www.` or a closing slash."""

    def bare(target: Target) -> tuple[str, str]:
        return target.host.removeprefix("www."), target.with_route.removeprefix(target.origin).rstrip("/")

    return bare(first) == bare(second)


def found_in(text: str) -> list[str]:
    """The URLs in running text. Where closing punctuation may be part of one, both readings are given."""
    found = []
    for match in _IN_TEXT.finditer(text):
        for written in match[0].split("]("):
            trimmed = written.rstrip(".,;:!?'*")
            found += [written, trimmed, trimmed.removesuffix(")"), trimmed.rstrip(")]}.")]
    return list(dict.fromkeys(found))


def keys_of(written: Iterable[str]) -> list[str]:
    """The distinct cache keys of those that are valid URLs."""
    keys: dict[str, None] = {}
    for url in written:
        with suppress(Refused):
            keys[parse(url).key] = None
    return list(keys)


def without_queries(targets: Iterable[Target]) -> str:
    """Each address once, with spaces between."""
    return " ".join(sorted({target.url.partition("?")[0] for target in targets}))


def without_credentials(text: str) -> str:
    """A URL that was refused, in a form that is safe to log and to show."""
    text = text[:MAX_URL_LENGTH]
    if "@" in text and "](" in text:  # A Markdown link may hold the URL twice.
        text = slips.unwrapped(text)
    return one_line(_CREDENTIALS.sub(r"\1", text), 2000)


def is_within(host: str, domains: tuple[str, ...]) -> bool:
    """Whether the host is one of the domains, or a subdomain of one."""
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


@lru_cache(maxsize=4096)
def _origin(scheme: str, authority: str) -> tuple[str, str]:
    if "@" in authority:
        raise _invalid("A URL may not carry a user name or password; an operator can set a site's `headers`.")
    parts = _AUTHORITY.fullmatch(authority)
    port = int(parts[2]) if parts and parts[2] else _DEFAULT_PORTS[scheme]
    try:
        if not parts or not 0 < port < 65536:
            raise ValueError(authority)
        host = _host(parts[1])
    except (ValueError, OSError):
        # What looks like a bad port may be the start of a password.
        shown = authority if parts else re.sub(r":.*", ":…", authority)
        raise _invalid(f"{shown[:80]!r} is not a valid host or port.") from None
    written = f"[{host}]" if ":" in host else host
    return f"{scheme}://{written}" + ("" if port == _DEFAULT_PORTS[scheme] else f":{port}"), host


def _host(written: str) -> str:
    if written.startswith("["):
        return ipaddress.IPv6Address(written[1:-1]).compressed
    name = unquote(written).lower()
    if not name.isascii():
        from yarl import URL  # Slow to import, and needed only for IDNA.

        name = URL.build(scheme="http", host=name).raw_host or ""
    name = name.removesuffix(".")
    if len(name) > 253 or not _HOST_NAME.fullmatch(name):
        raise ValueError(name)
    # Resolvers read 2130706433, 0x7f.1 and 127.1 as addresses, so the guard must too.
    return socket.inet_ntoa(socket.inet_aton(name)) if _ENDS_IN_NUMBER.search(name) else name


def _with_forward_slashes(url: str) -> str:
    """Browsers read a backslash before the query as a slash, and policy must see the host that they see."""
    return re.sub(r"^[^?#]*", lambda start: start[0].replace("\\", "/"), url)


def _recode(match: re.Match[str]) -> str:
    found = match[0]
    if len(found) == 1:
        return quote(found, safe="")
    character = chr(int(found[1:], 16))
    return character if character in _UNRESERVED else found.upper()


def _without_dot_segments(path: str) -> str:
    if "/." not in path:
        return path
    segments = path.split("/")[1:]
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)


def _invalid(what: str) -> Refused:
    return Refused(Code.INVALID_REQUEST, f"{what} {_ADVICE}")
