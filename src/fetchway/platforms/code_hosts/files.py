"""A repository's front page, its folders and its files."""

import posixpath
import re
from contextlib import suppress
from functools import partial

from fetchway.platforms.base import Answer, Api, Missing, Place, Unavailable
from fetchway.platforms.code_hosts.places import at_place
from fetchway.platforms.code_hosts.project import Entry, File, Folder, Project, Submodule, Symlink, joined
from fetchway.platforms.code_hosts.suggestions import CountedApi
from fetchway.platforms.content import Article, Content, Source, exact_file
from fetchway.rules.wording import counted

ANYTHING = "*/*"
_LFS_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:\w{64}\r?\n"
    rb"size (\d{1,18})\s*"
)
_LONGEST_POINTER = 1024
_PATH = re.compile(rb"[^\0-\x1f\"<>{}|;=]*[A-Za-z/\x80-\xff][^\0-\x1f\"<>{}|;=]*")
_MOST_ON_FRONT_PAGE = 100
_MARKS = {"file": "", "folder": "/", "symlink": " (symbolic link)", "submodule": " (submodule)"}


async def read_front_page(project: Project, api: Api) -> Article:
    try:
        about = await project.about(api)
    except Missing:
        # Groups and the host's own pages have addresses of the same shape.
        raise Unavailable from None
    article = Article(about["full_name"].text or about["path_with_namespace"].text or project.name)
    if description := about["description"].text:
        article.line(description)
    place = Place(await project.default_branch(api), "")
    licence = about["license"]["spdx_id"].text or about["license"]["name"].text or about["licenses"][0].text
    stars = about["stargazers_count"] or about["stars_count"] or about["star_count"]
    changed = about["pushed_at"].date or about["last_activity_at"].date or about["updated_at"].date
    parent = about["parent"]["full_name"].text or about["forked_from_project"]["path_with_namespace"].text
    article.line(
        "Archived" if about["archived"] else "",
        parent and f"Fork of {parent}",
        about["language"].text,
        "" if licence == "NOASSERTION" else licence,
        counted(stars.number, "star"),
        f"default branch {place.ref}",
        changed and f"last changed {changed}",
        about["homepage"].text or about["website"].text,
        ", ".join(filter(None, (topic.text for topic in about["topics"]))),
    )
    folder: Entry = Folder([])
    if not (about["empty"] or about["empty_repo"]):
        with suppress(Missing):
            folder = await project.entry(api, place, is_file=False)
    if not isinstance(folder, Folder) or not folder.items:
        article.line("The repository shows no files.")
        return article
    article.heading(2, "Files")
    await _add_folder(api, project, article, place, folder, _MOST_ON_FRONT_PAGE)
    return article


async def read_path(project: Project, api: Api, *, is_file: bool) -> Content:
    return await read_counted(project, CountedApi(api), is_file=is_file)


async def read_counted(
    project: Project, api: CountedApi, *, is_file: bool, is_no_file: bool = False
) -> Content:
    kinds = [is_file] if project.finds_either_kind else [is_file, not is_file]
    readers = [partial(project.entry, api, is_file=kind) for kind in kinds]
    place, entry = await at_place(api, project, *readers, is_no_file=is_no_file)
    return await content_of(api, project, place, entry)


async def content_of(api: Api, project: Project, place: Place, entry: Entry) -> Content:
    title = f"{joined(project.name, place.path)} at {place.ref}"
    if isinstance(entry, File) and lfs_size(entry.body) is not None:
        with suppress(Missing):
            entry = File(entry.path, await project.large_file(api, place) or entry.body)
    if isinstance(entry, File) and lfs_size(entry.body) is None:
        return exact_file(entry.body, title)
    article = Article(title)
    if isinstance(entry, Folder):
        await _add_folder(api, project, article, place, entry)
    else:
        article.line(_what_stands_there(project, place, entry))
    return article


async def read_exactly(url: str, title: str | None, api: Api, *, accept: str = ANYTHING) -> Source:
    """For a diff or the like, which is never a web page."""
    return exact_file(text_file(await api.get(url, accept=accept)), title)


def text_file(answer: Answer) -> bytes:
    """Code hosts serve even an HTML file as plain text, so this type means a sign-in page or an error."""
    if answer.headers.get("content-type", "").startswith("text/html"):
        raise Unavailable("it answered with a web page")
    return answer.body


def may_be_symlink(body: bytes) -> bool:
    """A raw route gives a symbolic link as its target: one path, with no line break."""
    if len(body) > _LONGEST_POINTER or not _PATH.fullmatch(body):
        return False
    return b" " not in body or b"/" in body or b"." in body[-6:-1]


def add_text(article: Article, name: str, text: str, url: str = "") -> None:
    """A file as part of a document. `url` is what its relative links start from."""
    stem, _, extension = name.lower().rpartition(".")
    if extension in ("md", "markdown", "mdx"):
        article.markdown(text, base=url)
    else:
        article.code(text, extension if stem and extension.isalnum() else "")


def lfs_size(body: bytes) -> int | None:
    found = len(body) <= _LONGEST_POINTER and _LFS_POINTER.fullmatch(body)
    return int(found[1]) if found else None


def _target_of(link: Symlink, path: str) -> str | None:
    """Its path in the repository, if it stays inside."""
    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link.target))
    return None if f"{target}/".startswith(("/", "../")) else "" if target == "." else target


def _what_stands_there(project: Project, place: Place, entry: File | Symlink | Submodule) -> str:
    if isinstance(entry, File):
        size = counted(lfs_size(entry.body), "byte")
        return f"This file of {size} is kept in Git LFS. Its content is not shown."
    if isinstance(entry, Submodule):
        facts = [entry.url or "another repository", entry.commit and f"at commit {entry.commit}"]
        return f"This is a submodule, which points to {' '.join(filter(None, facts))}."
    if (target := _target_of(entry, place.path)) is None:
        return f"This is a symbolic link to {entry.target}, which is outside the repository."
    return (
        f"This is a symbolic link to {entry.target}. Its content is at {project.file_url(place.ref, target)}"
    )


async def _add_folder(
    api: Api, project: Project, article: Article, place: Place, folder: Folder, most: int | None = None
) -> None:
    items = sorted(folder.items, key=lambda item: item.kind != "folder")[:most]
    if not folder.is_whole:
        article.line(f"Only {len(items):,} of this folder's entries are shown. It may have more.")
    elif len(items) < len(folder.items):
        everything = project.folder_url(place.ref, place.path)
        article.line(f"{len(items)} of {len(folder.items):,} entries are shown. All are at {everything}")
    rows = []
    for name, kind in items:
        url_of = project.folder_url if kind == "folder" else project.file_url
        rows.append((name + _MARKS[kind], url_of(place.ref, joined(place.path, name))))
    article.items(rows)
    with suppress(Missing):
        if readme := await project.readme(api, place, folder):
            await _add_readme(api, project, article, Place(place.ref, readme[0]), readme[1])


async def _add_readme(api: Api, project: Project, article: Article, place: Place, entry: Entry) -> None:
    if isinstance(entry, Symlink) and (target := _target_of(entry, place.path)):
        with suppress(Missing):
            entry = await project.entry(api, Place(place.ref, target), is_file=True)
            place = Place(place.ref, target)
    if isinstance(entry, Folder):
        return
    article.heading(2, place.path, anchors=["readme"])
    if isinstance(entry, File) and lfs_size(entry.body) is None:
        add_text(article, place.path, entry.body.decode("utf-8-sig", "replace"), project.file_url(*place))
    else:
        article.line(_what_stands_there(project, place, entry))
