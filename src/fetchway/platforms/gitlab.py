"""GitLab."""

import posixpath
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from functools import partial

from fetchway.platforms.base import Address, Answer, Api, Missing, Place, Platform, Route, Tree
from fetchway.platforms.code_hosts import files, gitlab_changes, gitlab_threads
from fetchway.platforms.code_hosts.changes import COMMITS_PER_PAGE
from fetchway.platforms.code_hosts.history import page_number, read_history
from fetchway.platforms.code_hosts.paging import Listing, gathered, page_of, pages, record, with_query
from fetchway.platforms.code_hosts.project import (
    Entry,
    File,
    Folder,
    Item,
    Project,
    RefKind,
    Submodule,
    Symlink,
    one_segment,
    quoted,
    repository_name,
    segments_of,
)
from fetchway.platforms.code_hosts.releases import Releases
from fetchway.platforms.code_hosts.rest import Read
from fetchway.platforms.fields import Field
from fetchway.platforms.threads import is_id

_NOT_GROUPS = frozenset(
    "admin api assets dashboard explore groups help import oauth profile projects public search snippets "  # noqa: SIM905
    "uploads users v2 .well-known".split()
)
# Links from before "/-/" marked the end of a project's path. No project may have one of the first four names.
_OLD_VIEW = re.compile(r"(?:blob|tree|raw|commits)/.*|(?:issues|merge_requests)/\d+(?:/diffs)?|commit/\w{7,}")
_FOLDER = re.compile(rb'window\.gon=\{\};[^<]*?gon\.relative_url_root="((?:\\?/[\w.~-]+)*)"')
_SYMLINK_MODE = "120000"


class _GitLab(Project):
    finds_either_kind = False
    has_short_tree_pages = True

    def __init__(self, address: Address, name: str, rest: Sequence[str]) -> None:
        api_url = f"{address.base}/api/v4/projects/{one_segment(name)}"
        super().__init__(name, f"{address.base}/{name}", api_url, [address.target.origin])
        self.ref_and_path = rest[1:]
        if (kind := address.query.get("ref_type")) in ("heads", "tags"):
            self.ref_kinds = ["heads" if kind == "heads" else "tags"]

    def file_url(self, ref: str, path: str) -> str:
        return f"{self.url}/-/blob/{quoted(ref, path)}"

    def folder_url(self, ref: str, path: str) -> str:
        return f"{self.url}/-/tree/{quoted(ref, path)}"

    def history_url(self, place: Place) -> str:
        url = f"{self.api_url}/repository/commits"
        return with_query(url, ref_name=place.ref, path=place.path, per_page=COMMITS_PER_PAGE)

    async def entry(self, api: Api, place: Place, *, is_file: bool) -> Entry:
        if not (is_file and place.path):
            listed, has_more = await self._listing(api, place)
            return Folder([_item(each) for each in listed if each["name"].text], not has_more)
        body = files.text_file(await api.get(self._raw_url(place), accept=files.ANYTHING))
        # Only its folder tells a link or a submodule from a short file.
        if not body or files.may_be_symlink(body):
            folder, name = posixpath.split(place.path)
            for each in (await self._listing(api, Place(place.ref, folder))).items:
                if _item(each) == Item(name, "symlink"):
                    return Symlink(body.decode(errors="replace"))
                if _item(each) == Item(name, "submodule"):
                    return Submodule(each["id"].text)
        return File(place.path, body)

    async def large_file(self, api: Api, place: Place) -> bytes:
        return (await api.get(with_query(self._raw_url(place), lfs="true"), accept=files.ANYTHING)).body

    async def refs(self, api: Api, kind: RefKind, start: str) -> list[str]:
        url = f"{self.api_url}/repository/{'branches' if kind == 'heads' else 'tags'}"
        listed, has_more = await page_of(api, with_query(url, search=f"^{start}", per_page=100), 1)
        if has_more and self.ref_and_path[1:]:  # Hundreds of branches may start with "fix/".
            longer = with_query(url, search="^" + "/".join(self.ref_and_path[:2]), per_page=100)
            listed += (await page_of(api, longer, 1)).items
        return [each["name"].text for each in listed]

    async def commit_id(self, api: Api, short: str) -> str:
        return (await record(api, f"{self.api_url}/repository/commits/{short}"))["id"].text or short

    async def tree_pages(self, api: Api, ref: str) -> AsyncIterator[Tree]:
        async for listed, has_more in pages(api, with_query(self._tree_url(ref), recursive="true")):
            paths = [each["path"].text for each in listed if each["type"].text == "blob"]
            yield Tree(list(filter(None, paths)), not has_more)

    async def archive(self, api: Api, ref: str) -> bytes:
        url = with_query(f"{self.api_url}/repository/archive.tar.gz", sha=ref, include_lfs_blobs="false")
        return (await api.get(url, accept=files.ANYTHING)).body

    async def _listing(self, api: Api, place: Place) -> Listing:
        listing = await gathered(api, with_query(self._tree_url(place.ref), path=place.path))
        if not listing.items:  # Versions before 17.7 answer so for a missing folder.
            raise Missing
        return listing

    def _tree_url(self, ref: str) -> str:
        return with_query(f"{self.api_url}/repository/tree", ref=ref, per_page=100)

    def _raw_url(self, place: Place) -> str:
        return with_query(f"{self.api_url}/repository/files/{one_segment(place.path)}/raw", ref=place.ref)


def _item(found: Field) -> Item:
    name, kind = found["name"].text, found["type"].text
    if kind in ("tree", "commit"):
        return Item(name, "folder" if kind == "tree" else "submodule")
    return Item(name, "symlink" if found["mode"].text == _SYMLINK_MODE else "file")


def _split(address: Address) -> tuple[_GitLab, Sequence[str]] | None:
    segments = segments_of(address)
    if "-" not in segments:
        # Groups nest at most 20 deep.
        starts = (at for at in range(2, 23) if _OLD_VIEW.fullmatch("/".join(segments[at:])))
        segments.insert(next(starts, len(segments)), "-")
    end = segments.index("-")
    name = repository_name(segments[:end])
    if not name or segments[0].lower() in _NOT_GROUPS or name.endswith(".atom"):
        return None
    return _GitLab(address, name, segments[end + 1 :]), segments[end + 1 :]


def _route(address: Address) -> Route | None:
    match _split(address):
        case project, ["blob" | "raw" | "tree" as view, _, *_]:
            read_path = partial(files.read_path, project, is_file=view != "tree")
            return Route(read_path, project.origins, is_file=True)
        case project, rest if read := _reader(project, rest, address.query):
            return Route(read, project.origins)
    return None


def _reader(project: _GitLab, rest: Sequence[str], query: Mapping[str, str]) -> Read | None:
    releases = Releases(project, "per_page", f"{project.url}/-/releases", f"{project.url}/-/releases/")
    page = page_number(query)
    match rest:
        case []:
            return partial(files.read_front_page, project)
        case ["issues" | "work_items" | "merge_requests" as kind, number] if is_id(number):
            return partial(gitlab_threads.read_thread, project, number, kind == "merge_requests")
        case ["merge_requests", _, "diffs"] if "commit_id" in query:
            return partial(gitlab_changes.of_commit, project, query["commit_id"])
        case ["merge_requests", number, "diffs"] if is_id(number) and "diff_id" not in query:
            return partial(gitlab_changes.of_merge_request, project, number)
        case ["merge_requests", name] if is_id(number := name.removesuffix(".diff")):
            return partial(gitlab_changes.of_merge_request, project, number)
        case ["merge_requests", number, "commits"] if is_id(number):
            return partial(gitlab_changes.commits_of, project, number)
        case ["commit", ref] if not ref.endswith(".patch"):
            return partial(gitlab_changes.of_commit, project, ref.removesuffix(".diff"))
        case ["commits", *_] if page:
            commit_of = partial(gitlab_changes.commit_of, project)
            return partial(read_history, project, project.history_url, commit_of, ["-", *rest], page)
        case ["compare", *refs] if ".." in "/".join(refs) and "from_project_id" not in query:
            return partial(gitlab_changes.of_comparison, project, "/".join(refs), query.get("straight"))
        case ["releases"] if page:
            return partial(releases.read_list, page)
        case ["releases", "permalink", "latest"]:
            return partial(releases.read_one, "permalink/latest", "")
        case ["releases", *tag] if tag and not {"downloads", "evidences"} & set(tag):
            return partial(releases.read_one, one_segment("/".join(tag)), "/".join(tag))
    return None


def _repository(address: Address) -> _GitLab | None:
    match _split(address):
        case project, [] | ["tree" | "blob", _, *_]:
            return project
    return None


def _recognise(page: Answer) -> str | None:
    if found := _FOLDER.search(page.body.partition(b"<body")[0]):
        return found[1].replace(b"\\", b"").decode()
    # A raw file does not say in which folder GitLab is installed, and it is nearly always at the root.
    return "" if "x-gitlab-meta" in page.headers and "/-/raw/" in page.url else None


PLATFORM = Platform(
    name="gitlab",
    route=_route,
    recognise=_recognise,
    token_headers=lambda token: {"PRIVATE-TOKEN": token},
    repository=_repository,
)
