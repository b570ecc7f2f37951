"""What a platform is: it matches a URL, names its requests, and builds the content from their answers."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol
from urllib.parse import parse_qsl, unquote

from fetchway.platforms.content import Content
from fetchway.platforms.fields import Field
from fetchway.results import Link
from fetchway.rules.urls import Target

JSON = "application/json"


class Address(NamedTuple):
    """A pasted URL, taken apart."""

    target: Target
    # Where the platform is installed: its origin and any folder, with no slash at the end.
    base: str
    # False on the vendor's own hosts.
    is_self_hosted: bool
    # The path after `base`, decoded. Quote a segment before it goes into a URL.
    segments: Sequence[str]
    query: Mapping[str, str]

    @classmethod
    def of(cls, target: Target, base: str, *, is_self_hosted: bool) -> "Address":
        path, _, query = target.url.removeprefix(base).partition("?")
        segments = [unquote(segment) for segment in path.split("/") if segment]
        return cls(target, base, is_self_hosted, segments, dict(parse_qsl(query)))


class Answer(NamedTuple):
    # After any redirects.
    url: str
    status: int
    # Their names are in lower case.
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Field:
        try:
            return Field(json.loads(self.body))
        except (ValueError, RecursionError):
            raise Unavailable("it did not answer with JSON") from None


class Missing(Exception):
    """The platform has no such thing. The text, if any, is a sentence for the model."""

    def __init__(self, reason: str = "", suggestions: Sequence[Link] = ()) -> None:
        super().__init__(reason)
        self.suggestions = tuple(suggestions)


class Unavailable(Exception):
    """The route cannot give it, so the page is read. The text is a clause for the note; none, no note."""


class Api(Protocol):
    """Sends a route's requests through every gate. Each costs one unit, whatever its redirects."""

    # Whether requests to the route's first origin carry the operator's token.
    has_token: bool

    def allows(self, url: str) -> bool:
        """Whether the domain lists let this caller ask there."""

    async def get(self, url: str, *, accept: str = JSON, also: Collection[int] = ()) -> Answer:
        """A 2xx answer, or one with a status in `also`. 404 and 410 raise `Missing`, and the rest `Refused`.

        Retry-After and the usual rate limit headers are honoured here.
        """

    def for_suggestions(self) -> "Api":
        """Its answers may come from the cache. It raises `Unavailable` if the call wants no suggestions."""

    async def pause(self, url: str, seconds: float) -> None:
        """For a back-off that came in a body: no route asks that host again before then."""


class Route(NamedTuple):
    read: Callable[[Api], Awaitable[Content]]
    # Every origin that `read` asks. Only the first gets the token.
    origins: Sequence[str]
    # What the content depends on besides the URL without its fragment, such as a sheet's id.
    variant: str = ""
    # `raw` returns a file's own source. For anything else it returns the page's.
    is_file: bool = False
    # The anchor at which the text opens, for a URL that names a post by its path. It replaces the fragment.
    anchor: str = ""
    # For the reader, about what the content leaves out.
    note: str = ""


class Place(NamedTuple):
    ref: str
    # A folder or a file, with no slash at either end. Empty for the root.
    path: str


class Tree(NamedTuple):
    # Of files only.
    paths: Sequence[str]
    is_whole: bool


class Repository(Protocol):
    """A repository at the branch, tag or folder that a URL names."""

    @property
    def url(self) -> str:
        """Of its front page."""

    @property
    def origins(self) -> Sequence[str]:
        """As for a `Route`."""

    async def locate(self, api: Api) -> Place:
        """At most three requests. Raises `Missing` for a wrong branch."""

    def tree_pages(self, api: Api, ref: str) -> AsyncIterator[Tree]:
        """One for each request. Only the last can be whole."""

    async def archive(self, api: Api, ref: str) -> bytes:
        """A gzipped tar file, with everything in one top folder."""

    def file_url(self, ref: str, path: str) -> str:
        """The page that a person would open."""

    def folder_url(self, ref: str, path: str) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Platform:
    name: str
    # None leaves the URL to be read as a page.
    route: Callable[[Address], Route | None]
    # For a self-hosted one. It sees every reply's headers, and the start of its HTML, so it must be quick.
    # Returns the folder of the installation, such as "" or "/forum", or None if the page is not its own.
    recognise: Callable[[Answer], str | None] | None = None
    token_headers: Callable[[str], Mapping[str, str]] | None = None
    # The query parameter that takes the token instead.
    token_parameter: str | None = None
    # A redirect to this host is not followed, and counts as status 401.
    sign_in_host: str | None = None
    repository: Callable[[Address], Repository | None] | None = None
    # False keeps its pages out of the index of stored pages.
    may_index: bool = True
