"""Searching a repository: all of its archive, or without one its paths and the likeliest few files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import filterfalse
from typing import Any

from fetchway.calls.arguments import SearchArguments
from fetchway.extraction.indexes.repository_form import Listed
from fetchway.platforms.code_hosts.project import is_readme
from fetchway.ranking.file_kinds import is_binary_name, ranked_paths
from fetchway.ranking.query import Query
from fetchway.reading.low_confidence import more_matched_note
from fetchway.reading.repositories import Findings
from fetchway.reading.sharing import Share
from fetchway.reading.views import passages_at
from fetchway.results import Code, Hit, Refused
from fetchway.rules.domains import DomainLists
from fetchway.rules.wording import counted
from fetchway.runtime.threads import in_thread
from fetchway.search.phrases import PhraseCount
from fetchway.sites import search_notes
from fetchway.sites.repository_site import LONGER_TREE, LONGEST_TREE, SHORT_TREE, RepositorySite, Stored

MOST_REQUESTS = 6
_MOST_FILES = 5
_UNREAD = "(Not read. Its path matches.)"
_READ_ON = "Call again to read the likeliest."
_BY_NAME = "Fetch a likely file with the same query, or search for words of its name."
_PART_OF_TREE = "It has more files than a search can list, so other paths are unknown."
_NO_DATES = "A repository's files have no dates, so `recency` was not applied."


async def search_repository(
    site: RepositorySite, arguments: SearchArguments, max_length: int
) -> tuple[list[Hit], list[str]]:
    """The hits, and notes about them."""
    meter = site.call.requests
    usual, meter.most = meter.most, MOST_REQUESTS
    try:
        await site.locate()
        return await _Search(site, arguments, max_length).run()
    finally:
        meter.most = usual


class _Search:
    def __init__(self, site: RepositorySite, arguments: SearchArguments, max_length: int) -> None:
        self._site, self._call = site, site.call
        self._arguments = arguments
        self._max_length = max_length
        self._query = Query(arguments.query, arguments.terms or "")
        self._domains = DomainLists(arguments.include_domains, arguments.exclude_domains)
        self._notes: list[str] = []

    async def run(self) -> tuple[list[Hit], list[str]]:
        archive = await self._site.archive()
        hits = await (self._by_paths(archive) if isinstance(archive, str) else self._in_files(archive))
        self._notes += [_NO_DATES] * bool(self._arguments.recency)
        self._notes += [search_notes.NO_LANGUAGE] * bool(self._arguments.language)
        return hits, self._notes + self._site.old_copy_notes()

    async def _in_files(self, stored: Stored) -> list[Hit]:
        arguments, head = self._arguments, stored.head
        listed, excluded = await self._permitted(stored)
        reply, _ = await self._site.workers.run(
            self._call,
            "search_repository",
            stored.text.as_payload(),
            text_id=stored.text.id,
            query=self._query,
            folder=self._site.folder,
            excluded=excluded,
            count=arguments.count,
            read=arguments.read,
            max_length=self._max_length,
            stops_early=self._call.stops_early(arguments.max_length),
        )
        found = Findings(*reply)
        hits = [self._hit(path, *shown) for path, shown in found.hits]
        if self._query.phrases:
            count = PhraseCount(found.holders, found.matches, found.searched, is_whole=True)
            self._notes.append(count.note(self._query, len(hits), "file"))
        absent = list(
            dict.fromkeys(found.missing_names + search_notes.words_among(self._query, found.missing))
        )
        if absent and not found.holders:
            self._notes.append(f"Not in the {counted(found.searched, 'file')} searched: {', '.join(absent)}.")
        self._notes += [*_left_out(listed), *head.gaps]
        return hits

    def _hit(self, path: str, fragment: str, snippet: str, shared: Any) -> Hit:
        url, share = self._site.file_url(path), shared and Share(*shared)
        if share and share.stopped_early:
            self._notes.append(more_matched_note(self._max_length))
        return Hit(
            title=path,
            url=url + fragment,
            snippet=snippet,
            text=share and share.text,
            passages=passages_at(url, share.citations) if share else (),
        )

    async def _by_paths(self, failure: str) -> list[Hit]:
        try:
            tree = await self._tree()
        except Refused as refused:
            if refused.code != Code.BUDGET_EXCEEDED:
                raise
            raise Refused(refused.code, f"The archive {failure}. {refused}") from None
        head, (listed, _) = tree.head, await self._permitted(tree)
        paths = list(filterfalse(is_binary_name, (row.path for row in listed)))
        likely = await in_thread(ranked_paths, paths, self._query, self._site.folder)
        readmes = [path for path in paths if is_readme(path.removeprefix(f"{self._site.folder}/"))][:1]
        chosen = list(dict.fromkeys(likely[:_MOST_FILES] + readmes))[:_MOST_FILES]
        files = await self._site.files(chosen) if chosen else None
        read = {row.path for row in files.listed if not row.left_out} if files else set()
        total = counted(len(listed), "file")
        advice = _READ_ON if chosen and not files and self._call.requests.is_spent else _BY_NAME
        self._notes.append(
            f"The archive {failure}, so only the paths of {total} were searched, "
            f"and the text of {len(read)}. {advice}"
        )
        self._notes += [_PART_OF_TREE] * (not head.is_whole) + list(head.gaps)
        hits = await self._in_files(files) if files else []
        shown = {hit.title for hit in hits}
        unread = [path for path in likely if path not in read and path not in shown]
        return hits + [
            Hit(title=path, url=self._site.file_url(path), snippet=_UNREAD)
            for path in unread[: self._arguments.count - len(hits)]
        ]

    async def _tree(self) -> Stored:
        """The longest that is stored. A first call has few requests left, so the next one asks for more."""
        for pages in (LONGEST_TREE, LONGER_TREE):
            if stored := await self._site.if_stored(partial(RepositorySite.tree, most_pages=pages)):
                return stored
        made = self._call.requests.made
        start = await self._site.tree(SHORT_TREE)
        if start.head.is_whole or self._call.offline or self._call.requests.made > made:
            return start
        return await self._site.tree(LONGER_TREE)

    async def _permitted(self, stored: Stored) -> tuple[list[Listed], list[str]]:
        """The files that the call's filters let in, and the paths of the others."""
        listed = stored.listed
        if self._domains.is_empty:
            return listed, list(stored.blocked)

        def permits(row: Listed) -> bool:
            return self._domains.permits(self._site.file_url(row.path))

        excluded = await in_thread(lambda: {row.path for row in listed if not permits(row)})
        return [row for row in listed if row.path not in excluded], [*excluded, *stored.blocked]


def _left_out(listed: Sequence[Listed]) -> Iterator[str]:
    """No path is named, since a note stands outside the frame around a site's own words."""
    counts = Counter(row.left_out for row in listed if row.left_out)
    if counts:
        yield f"Files not searched: {', '.join(f'{count:,} {why}' for why, count in counts.most_common())}."
