"""Gitea and Forgejo."""

import base64
import re
from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count

from fetchway.platforms.base import Address, Answer, Api, Missing, Place, Platform, Route, Tree, Unavailable
from fetchway.platforms.code_hosts import changes
from fetchway.platforms.code_hosts.files import ANYTHING, read_exactly, read_path, text_file
from fetchway.platforms.code_hosts.paging import Listing, list_in, record, with_query
from fetchway.platforms.code_hosts.project import (
    COMMIT_ID,
    Entry,
    RefKind,
    one_segment,
    quoted,
    repository_name,
    segments_of,
)
from fetchway.platforms.code_hosts.rest import Read, RestProject, files_in, ref_names
from fetchway.platforms.code_hosts.rest_routes import shared_route
from fetchway.platforms.content import Article
from fetchway.platforms.fields import Field

_NOT_OWNERS = frozenset(
    "admin api assets attachments avatar avatars captcha explore ghost issues login metrics milestones "  # noqa: SIM905
    "notifications org pulls repo repo-avatars user v2 .well-known".split()
)
_FILE_VIEWS = ("src", "raw", "media")
_REF_KINDS: dict[str, Sequence[RefKind]] = {"branch": ["heads"], "tag": ["tags"], "commit": []}
# Each takes a request.
_MOST_REVIEWS_WITH_COMMENTS, _MOST_COMPARED_DIFFS = 50, 10
# Only its own pages set this in a script of their head. One that quotes it has it in the body.
_SETTINGS = re.compile(
    rb"window\.config = \{\s*appUrl: '[^']*',\s*appSubUrl: '((?:\\?/[\w.~-]+)*)',\s*assetVersionEncoded:"
)
_SESSION = re.compile(r"\bi_like_gitea=\w+; Path=((?:/[\w.~-]+)*)/?(?:;|$)")


class _Gitea(RestProject):
    page_size = ("limit", 50)
    pull_segment = "pulls"
    history_query = {"stat": "false", "files": "false", "verification": "false"}  # noqa: RUF012

    def __init__(self, address: Address, name: str, rest: Sequence[str]) -> None:
        api_url = f"{address.base}/api/v1/repos/{name}"
        super().__init__(name, f"{address.base}/{name}", api_url, [address.target.origin])
        self._tag_commits: dict[str, str] = {}
        # Older links do not say what kind of ref they have.
        self._kind = ""
        if rest and rest[0] in (*_FILE_VIEWS, "commits"):
            self._kind = rest[1] if rest[2:] and rest[1] in _REF_KINDS else ""
            self.ref_and_path = rest[2:] if self._kind else rest[1:]
            # Gitea redirects an address in GitHub's form here, whatever its ref is.
            if self._kind == "commit" and not COMMIT_ID.fullmatch(rest[2]):
                self._kind = ""
            self.ref_kinds = _REF_KINDS.get(self._kind, self.ref_kinds)

    def file_url(self, ref: str, path: str) -> str:
        return f"{self.url}/src/{quoted(self._kind_of(ref), ref, path)}"

    folder_url = file_url

    async def entry(self, api: Api, place: Place, *, is_file: bool) -> Entry:
        return await super().entry(
            api, Place(await self._revision(api, place.ref), place.path), is_file=is_file
        )

    async def raw_file(self, api: Api, place: Place) -> bytes:
        url = with_query(f"{self.api_url}/media/{quoted(place.path)}", ref=place.ref)
        return text_file(await api.get(url, accept=ANYTHING))

    async def large_file(self, api: Api, place: Place) -> bytes:
        return await self.raw_file(api, Place(await self._revision(api, place.ref), place.path))

    async def refs(self, api: Api, kind: RefKind, start: str) -> list[str]:
        return ref_names((await api.get(f"{self.api_url}/git/refs/{kind}/{quoted(start)}")).json(), kind)

    async def commit_id(self, api: Api, short: str) -> str:
        return (await self._commit(api, short))["sha"].text or short

    async def tree_pages(self, api: Api, ref: str) -> AsyncIterator[Tree]:
        url = f"{self.api_url}/git/trees/{one_segment(await self._git_revision(api, ref))}?recursive=true"
        seen = 0
        for page in count(1):
            answer = await api.get(with_query(url, page=page), also=[400])
            if answer.status == 400:
                raise Missing
            found = answer.json()
            seen += (listed := len(list(found["tree"])))
            # Some versions call even the last page truncated.
            is_whole = not found["truncated"] or seen >= (found["total_count"].number or seen + 1)
            yield Tree(files_in(found), is_whole)
            if is_whole or not listed:
                return

    async def archive(self, api: Api, ref: str) -> bytes:
        async def download(name: str) -> bytes:
            return (await api.get(f"{self.api_url}/archive/{one_segment(name)}.tar.gz", accept=ANYTHING)).body

        try:
            return await download(await self._git_revision(api, ref))
        except Missing:  # Older versions take only short names.
            return await download(ref)

    async def review_comments(self, api: Api, pull: str, reviews: Sequence[Field]) -> Listing:
        numbers = [review["id"].number for review in reviews if review["comments_count"].number != 0]
        found: list[Field] = []
        for number in numbers[:_MOST_REVIEWS_WITH_COMMENTS]:
            found += list_in((await api.get(f"{self.api_url}/pulls/{pull}/reviews/{number}/comments")).json())
        return Listing(found, len(numbers) > _MOST_REVIEWS_WITH_COMMENTS)

    def line_of(self, comment: Field) -> int | None:
        return comment["position"].number or comment["original_position"].number

    def conversation_of(self, comment: Field) -> Hashable:
        return comment["path"].text, comment["position"].number, comment["original_position"].number

    def exact_diff(self, kind: str, name: str, form: str) -> Read | None:
        if kind == "compare":
            return None
        path = "git/commits" if kind == "commits" else kind
        return partial(read_exactly, f"{self.api_url}/{path}/{one_segment(name)}.{form}", None)

    async def read_changes(self, number: str, api: Api) -> Article:
        article = Article(f"Changes of {self.name}#{number}")
        changes.add_changes(article, await self._changes(api, f"pulls/{number}"))
        return article

    async def read_commit(self, ref: str, api: Api) -> Article:
        found = await self._commit(api, ref)
        article = self.commit_article(found)
        changes.add_changes(
            article, await self._changes(api, f"git/commits/{one_segment(found['sha'].text or ref)}")
        )
        return article

    async def read_comparison(self, refs: str, api: Api) -> Article:
        found = await record(api, f"{self.api_url}/compare/{quoted(refs)}")
        commits = [self.commit_of(commit) for commit in found["commits"]]
        article = Article(f"{self.name}: {refs}")
        if len(commits) > _MOST_COMPARED_DIFFS:
            article.line(f"Diffs are left out of a comparison of over {_MOST_COMPARED_DIFFS} commits.")
        changes.add_comparison(article, commits, found["total_commits"].number)
        # The API has no diff of a whole comparison.
        for commit in commits if len(commits) <= _MOST_COMPARED_DIFFS else ():
            article.heading(2, commit.summary)
            changes.add_changes(article, await self._changes(api, f"git/commits/{one_segment(commit.id)}"), 3)
        return article

    async def read_wiki(self, name: str, api: Api) -> Article:
        # The page and the API do not escape every name alike, so the page has the last word.
        with suppress(Missing, ValueError):
            page = await record(api, f"{self.api_url}/wiki/page/{one_segment(name)}")
            if text := base64.b64decode(page["content_base64"].text).decode(errors="replace"):
                article = Article(page["title"].text or name)
                article.markdown(text, base=f"{self.url}/wiki/")
                return article
        raise Unavailable

    async def _commit(self, api: Api, ref: str) -> Field:
        return await record(
            api, f"{self.api_url}/git/commits/{one_segment(ref)}?verification=false&files=false"
        )

    async def _changes(self, api: Api, path: str) -> list[changes.Change]:
        return changes.changes_in(text_file(await api.get(f"{self.api_url}/{path}.diff", accept=ANYTHING)))

    def _kind_of(self, ref: str) -> str:
        if self._kind != "commit" and f"{'/'.join(self.ref_and_path)}/".startswith(f"{ref}/"):
            return self._kind
        return "commit" if COMMIT_ID.fullmatch(ref) else "branch"

    async def _git_revision(self, api: Api, ref: str) -> str:
        """For routes that leave the name to git, which would take a branch's for a tag's."""
        is_branch = self._kind_of(ref) == "branch" and ref != "HEAD"
        return f"refs/heads/{ref}" if is_branch else await self._revision(api, ref)

    async def _revision(self, api: Api, ref: str) -> str:
        """The API would take a tag's name for a branch's, if there were both."""
        if self._kind_of(ref) == "tag" and ref not in self._tag_commits:
            tag = await record(api, f"{self.api_url}/tags/{one_segment(ref)}")
            self._tag_commits[ref] = tag["commit"]["sha"].text or ref
        return self._tag_commits.get(ref, ref)


def _split(address: Address) -> tuple[_Gitea, Sequence[str]] | None:
    segments = segments_of(address)
    name = repository_name(segments[:2])
    if not name or segments[0].lower() in _NOT_OWNERS or name.endswith((".rss", ".atom")):
        return None
    return _Gitea(address, name, segments[2:]), segments[2:]


def _route(address: Address) -> Route | None:
    match _split(address):
        case project, [view, _, *_] if view in _FILE_VIEWS:
            return Route(partial(read_path, project, is_file=True), project.origins, is_file=True)
        case project, ["wiki", *name] if len(name) < 2 and not address.query:
            return Route(partial(project.read_wiki, "".join(name) or "Home"), project.origins)
        case project, ["commits", *_, "search"]:
            return None
        case project, rest:
            return shared_route(project, rest, address.query)
    return None


def _repository(address: Address) -> _Gitea | None:
    match _split(address):
        case project, [] | ["src", *_]:
            return project
    return None


def _recognise(page: Answer) -> str | None:
    # A raw file has no page around it, but starts a session all the same.
    if cookie := _SESSION.search(page.headers.get("set-cookie", "")):
        return cookie[1]
    found = _SETTINGS.search(page.body.partition(b"<body")[0])
    return found[1].replace(b"\\", b"").decode() if found else None


PLATFORM = Platform(
    name="gitea",
    route=_route,
    recognise=_recognise,
    token_headers=lambda token: {"Authorization": f"token {token}"},
    repository=_repository,
)
