"""GitHub, with its gists and its raw hosts, and GitHub Enterprise."""

import re
from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import suppress
from functools import partial

from fetchway.platforms.base import Address, Answer, Api, Missing, Place, Platform, Route, Tree, Unavailable
from fetchway.platforms.code_hosts import files, gists, github_changes
from fetchway.platforms.code_hosts.paging import Listing, record, with_query
from fetchway.platforms.code_hosts.places import first_guess
from fetchway.platforms.code_hosts.project import (
    Entry,
    Folder,
    RefKind,
    one_segment,
    quoted,
    repository_name,
    segments_of,
)
from fetchway.platforms.code_hosts.rest import Read, RestProject, files_in, ref_names
from fetchway.platforms.code_hosts.rest_routes import shared_route
from fetchway.platforms.code_hosts.suggestions import CountedApi
from fetchway.platforms.content import Article, Content, exact_file
from fetchway.platforms.fields import Field
from fetchway.results import Refused

_API, _ARCHIVES = "https://api.github.com", "https://codeload.github.com"
_RAW, _LARGE_FILES = "https://raw.githubusercontent.com", "https://media.githubusercontent.com"
_NOT_OWNERS = frozenset(
    "about account advisories api apps codespaces collections contact customer-stories enterprise "  # noqa: SIM905
    "enterprises events explore features gist login marketplace notifications organizations orgs pages "
    "pricing raw readme resources search security sessions settings site solutions sponsors stars topics "
    "trending user-attachments users".split()
)
_OWN_HOST = re.compile(rb'<meta name="expected-hostname" content="([^"]+)"')
_RAW_FILE = re.compile(r"https?://[^/]+/(?:[^/]+/[^/]+/raw|raw/[^/]+/[^/]+)/")


class _GitHub(RestProject):
    page_size = ("per_page", 100)
    pull_segment = "pull"
    most_entries = 1000
    most_commits_of_a_pull = 250

    def __init__(self, address: Address, name: str, rest: Sequence[str]) -> None:
        api_root = _api_root(address)
        self.is_public_site = api_root == _API
        site = "https://github.com" if self.is_public_site else address.base
        origins = [api_root.removesuffix("/api/v3"), *[_ARCHIVES] * self.is_public_site]
        super().__init__(name, f"{site}/{name}", f"{api_root}/repos/{name}", origins)
        self._raw_url = f"{_RAW}/{quoted(name, *rest[1:])}"
        match rest:
            case [_, "refs", "heads" | "tags" as kind, *named] if named:
                self.ref_and_path, self.ref_kinds = named, ["heads" if kind == "heads" else "tags"]
            case _:
                self.ref_and_path = rest[1:]

    def file_url(self, ref: str, path: str) -> str:
        return f"{self.url}/blob/{quoted(ref, path)}"

    def folder_url(self, ref: str, path: str) -> str:
        return f"{self.url}/tree/{quoted(ref, path)}"

    async def read_file(self, api: Api) -> Content:
        """The raw host spends none of the API's quota, and knows where a ref ends. It takes no token."""
        if not self.is_public_site or api.has_token or not api.allows(self._raw_url):
            return await files.read_path(self, api, is_file=True)
        counted = CountedApi(api)
        try:
            body = files.text_file(await counted.get(self._raw_url, accept=files.ANYTHING))
        except Missing:
            return await files.read_counted(self, counted, is_file=True, is_no_file=True)
        if files.may_be_symlink(body) or files.lfs_size(body) is not None:
            with suppress(Missing, Refused, Unavailable):
                return await files.read_path(self, api, is_file=True)
        return exact_file(body, f"{self.name}: {'/'.join(first_guess(self))}")

    async def raw_file(self, api: Api, place: Place) -> bytes:
        answer = await api.get(self.contents_url(place), accept="application/vnd.github.raw+json")
        return files.text_file(answer)

    async def large_file(self, api: Api, place: Place) -> bytes | None:
        url = (await record(api, self.contents_url(place)))["download_url"].text
        if not (self.is_public_site and url.startswith(f"{_LARGE_FILES}/") and api.allows(url)):
            return None
        return (await api.get(url, accept=files.ANYTHING)).body

    async def readme(self, api: Api, place: Place, folder: Folder) -> tuple[str, Entry] | None:
        if place.path:
            return await super().readme(api, place, folder)
        # The front page's may also be in .github or docs.
        found = await record(api, with_query(f"{self.api_url}/readme", ref=place.ref))
        path = found["path"].text or "README.md"
        return path, await self.file_in(api, found, Place(place.ref, path))

    async def refs(self, api: Api, kind: RefKind, start: str) -> list[str]:
        answer = await api.get(f"{self.api_url}/git/matching-refs/{kind}/{quoted(start)}", also=[409])
        return ref_names(answer.json(), kind)

    async def commit_id(self, api: Api, short: str) -> str:
        answer = await github_changes.at_ref(api, f"{self.api_url}/commits/{short}?per_page=1")
        return answer.json()["sha"].text or short

    async def tree_pages(self, api: Api, ref: str) -> AsyncIterator[Tree]:
        url = f"{self.api_url}/git/trees/{one_segment(ref)}?recursive=1"
        found = (await github_changes.at_ref(api, url)).json()
        yield Tree(files_in(found), not found["truncated"])

    async def archive(self, api: Api, ref: str) -> bytes:
        return (await api.get(f"{self.api_url}/tarball/{quoted(ref)}", accept=files.ANYTHING)).body

    async def review_comments(self, api: Api, pull: str, reviews: Sequence[Field]) -> Listing:
        return await self.all_of(api, f"/pulls/{pull}/comments")

    def line_of(self, comment: Field) -> int | None:
        return comment["line"].number or comment["original_line"].number

    def conversation_of(self, comment: Field) -> Hashable:
        return comment["in_reply_to_id"].number or comment["id"].number or object()

    def exact_diff(self, kind: str, name: str, form: str) -> Read | None:
        if kind == "compare" and "..." not in name:
            return None
        url = f"{self.api_url}/{kind}/{quoted(name)}"
        return partial(files.read_exactly, url, None, accept=f"application/vnd.github.{form}")

    async def read_changes(self, number: str, api: Api) -> Article:
        return await github_changes.of_pull(self, api, number)

    async def read_commit(self, ref: str, api: Api) -> Article:
        return await github_changes.of_commit(self, api, ref)

    async def read_comparison(self, refs: str, api: Api) -> Article:
        return await github_changes.of_comparison(self, api, refs)


def _api_root(address: Address) -> str:
    if address.is_self_hosted:
        return f"{address.target.origin}/api/v3"
    return f"https://api.{address.target.host}" if address.target.host.endswith(".ghe.com") else _API


def _split(address: Address) -> tuple[_GitHub, Sequence[str]] | None:
    segments = segments_of(address)
    if address.target.host == "raw.githubusercontent.com":
        segments = [*segments[:2], "raw", *segments[2:]]
    elif address.is_self_hosted and segments[:1] == ["raw"]:
        segments = [*segments[1:3], "raw", *segments[3:]]
    elif address.target.host.startswith(("gist.", "api.", "raw.")) and not address.is_self_hosted:
        return None
    name = repository_name(segments[:2])
    if not name or segments[0].lower() in _NOT_OWNERS:
        return None
    return _GitHub(address, name, segments[2:]), segments[2:]


def _route(address: Address) -> Route | None:
    origin, segments = address.target.origin, segments_of(address)
    # A wiki has no API, and a private file's raw address holds a token of its own.
    if origin == gists.RAW or (origin == _RAW and (segments[:1] == ["wiki"] or "token" in address.query)):
        return Route(partial(files.read_exactly, address.target.url, None), [origin], is_file=True)
    if address.target.host == "gist.github.com":
        return gists.route(_API, [_API, gists.RAW], segments)
    if address.is_self_hosted and segments[:1] == ["gist"]:
        return gists.route(_api_root(address), [origin], segments[1:])
    match _split(address):
        case project, ["blob" | "raw", _, _, *_]:
            origins = [project.origins[0], *[_RAW, _LARGE_FILES] * project.is_public_site]
            return Route(project.read_file, origins, is_file=True)
        case project, ["tree" | "blob", _, *_]:
            origins = [project.origins[0], *[_LARGE_FILES] * project.is_public_site]
            return Route(partial(files.read_path, project, is_file=False), origins, is_file=True)
        case project, rest:
            return shared_route(project, rest, address.query)
    return None


def _repository(address: Address) -> _GitHub | None:
    match _split(address):
        case project, [] | ["tree" | "blob", _, *_]:
            return project
    return None


def _recognise(page: Answer) -> str | None:
    # A saved copy of a page names the host that it came from.
    named = _OWN_HOST.search(page.body.partition(b"<body")[0])
    is_page = named and page.url.split("/")[2].partition(":")[0].encode() == named[1].partition(b":")[0]
    # Sites on GitHub Pages have the same header, but come through Fastly.
    is_served = "x-github-request-id" in page.headers and "x-fastly-request-id" not in page.headers
    is_file = is_served and _RAW_FILE.match(page.url)
    return "" if is_page or is_file or "x-github-enterprise-version" in page.headers else None


PLATFORM = Platform(
    name="github",
    route=_route,
    recognise=_recognise,
    token_headers=lambda token: {"Authorization": f"Bearer {token}"},
    repository=_repository,
)
