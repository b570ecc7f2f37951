"""Commits, lists of them, and diffs by file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fetchway.platforms.code_hosts.project import headed
from fetchway.platforms.content import Article
from fetchway.rules.wording import counted

COMMITS_PER_PAGE = 30
# Every line of a file's own text starts with a sign or a space, so none can look like this.
_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_FIRST_HUNK = re.compile(r"^@@ ", re.MULTILINE)
_NAMES = re.compile(r"^(rename from|rename to|copy to|---|\+\+\+) (.*?)\t?$", re.MULTILINE)
_SHORT_ID = 10


class Commit(NamedTuple):
    id: str
    message: str
    author: str
    date: str
    url: str

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0].strip()

    @property
    def summary(self) -> str:
        return " · ".join(filter(None, [self.id[:_SHORT_ID], self.date, self.author, self.subject]))


class Change(NamedTuple):
    path: str
    # Such as "added". Empty for a plain edit.
    status: str
    # None if the host did not give it.
    diff: str | None


def changes_in(diff: bytes) -> list[Change]:
    """Of git's own output."""
    return [_change(part) for part in _FILE_START.split(diff.decode(errors="replace")) if part.strip()]


def commit_article(commit: Commit, added: int | None, removed: int | None) -> Article:
    article = headed(commit.subject or f"Commit {commit.id}", commit.author, commit.date)
    article.line(f"Commit {commit.id}", commit.author, commit.date, line_counts(added, removed))
    if body := commit.message.strip().partition("\n")[2].strip("\r\n"):
        article.code(body)
    return article


def add_changes(article: Article, changes: Sequence[Change], level: int = 2) -> None:
    for path, status, diff in changes:
        article.heading(level, f"{path} ({status})" if status else path)
        if diff:
            article.code(diff, "diff")
        elif diff is None:
            article.line("No diff is given: the file is binary, or the change is too large.")


def add_commits(article: Article, commits: Sequence[Commit]) -> None:
    article.items([(commit.summary, commit.url) for commit in commits])


def add_comparison(article: Article, commits: Sequence[Commit], total: int | None = None) -> None:
    if total is not None and total > len(commits):
        article.line(f"Only {len(commits):,} of {counted(total, 'commit')} are shown.")
    article.heading(2, counted(len(commits), "commit"))
    add_commits(article, commits)


def commits_article(title: str, commits: Sequence[Commit], *, is_cut: bool) -> Article:
    article = Article(title)
    if is_cut:
        article.line(f"Only {len(commits):,} commits are shown, which is the limit.")
    add_commits(article, commits)
    return article


def only_first_files(count: int) -> str:
    return f"Only the first {counted(count, 'file')} can be shown. There may be more."


def add_next_page(article: Article, url: str, page: int) -> None:
    article.line(f"Older ones are at {url}?page={page + 1}")


def line_counts(added: int | None, removed: int | None) -> str:
    return "" if added is None or removed is None else f"+{added:,} -{removed:,} lines"


def _change(part: str) -> Change:
    hunk = _FIRST_HUNK.search(part)
    header, diff = (part[: hunk.start()], part[hunk.start() :]) if hunk else (part, "")
    names = {key: _unquoted(name) for key, name in _NAMES.findall(header) if name != "/dev/null"}
    both = header.partition("\n")[0].removeprefix("diff --git ")
    prefixed = names.get("+++") or names.get("---") or _unquoted(both[len(both) // 2 + 1 :])
    status = ""
    if "rename from" in names:
        status = f"renamed from {names['rename from']}"
    elif mode := re.search(r"^(new file|deleted file|new) mode (\d+)", header, re.MULTILINE):
        status = {"new file": "added", "deleted file": "removed"}.get(mode[1], f"mode {mode[2]}")
    is_binary = "\nBinary files " in header or "\nGIT binary patch" in header
    path = names.get("rename to") or names.get("copy to") or prefixed[2:]
    return Change(path, status, None if is_binary else diff.removesuffix("\n"))


def _unquoted(name: str) -> str:
    """git puts a name that is not plain ASCII in quotes, with C's escapes."""
    if not name.startswith('"'):
        return name
    escapes = {b"t": b"\t", b"n": b"\n"}
    plain = re.sub(
        rb"\\([0-3][0-7]{2}|.)",
        lambda found: bytes([int(found[1], 8)]) if len(found[1]) == 3 else escapes.get(found[1], found[1]),
        name[1:-1].encode(),
    )
    return plain.decode(errors="replace")
