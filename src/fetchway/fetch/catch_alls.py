"""Sites that answer every unknown URL with their front page, with status 200 and no redirect.

A download is marked if it looks like a front page at a deeper URL, which costs no request. A marked page is
missing only if the site sends the same for an address that cannot exist. That answer is stored like any
other, so a site whose pages all name the front page as canonical pays for it once.
"""

import re
import time
from collections.abc import Awaitable, Callable
from pathlib import PurePosixPath
from urllib.parse import unquote

from fetchway.calls.arguments import FetchArguments
from fetchway.calls.context import Call, RequestMeter
from fetchway.document.structure import SOME_FRONT_PAGE, claimed_path_in
from fetchway.extraction import media
from fetchway.fetch.context import FetchContext, Variant, Walk
from fetchway.fetch.converter import Conversion
from fetchway.fetch.negative_cache import NegativeCache, is_lasting
from fetchway.fetch.page_cache import Copy, PageCache
from fetchway.fetch.page_facts import fingerprint_of, links_of
from fetchway.fetch.routes.reader import unlisted
from fetchway.fetch.stray_redirects import is_deep_path, is_manual
from fetchway.results import Code, Refused
from fetchway.rules.not_found import TITLE_SEPARATOR
from fetchway.rules.site_paths import manual_root, page_key, path_of
from fetchway.rules.urls import Target
from fetchway.store import cache
from fetchway.store.engine import Engine

MAY_BE_FRONT_PAGE = "This may be the site's front page, sent in place of a page that does not exist."
IS_FRONT_PAGE = (
    "The site sends this text, its front page, for every URL. It links to this one, so scripts may show "
    "another page here."
)
# Two levels deep, so that a relative link on the front page cannot lead from there to the guessed URL.
_NO_SUCH_PAGE = "fetchway-check/no-such-page"
_ENDINGS = ("/", ".html", "")
# Seconds. A front page may have changed since an older answer was stored.
_RECENT = 600
_LONGEST_SHELL = 1000
_WORD = re.compile(r"[^\W_]+")

Get = Callable[[FetchContext, Target], Awaitable[Copy]]


class ServedFrontPage(Refused):
    def __init__(self, asked: Target) -> None:
        reason = f"{asked.authority} does not show this page, and sends its front page for any unknown URL."
        super().__init__(Code.HTTP_ERROR, f"{reason} Check the URL, or search for it.", status=404)


class CatchAlls:
    def __init__(self, store: Engine, pages: PageCache, failures: NegativeCache) -> None:
        self._store = store
        self._pages = pages
        self._failures = failures

    async def marked(self, target: Target, conversion: Conversion) -> Conversion:
        """The download as it should be stored."""
        entry, text, path = conversion.entry, conversion.text, path_of(target.url)
        if _NO_SUCH_PAGE in path:
            return unlisted(conversion)
        is_plain = entry.source == "direct" and entry.kind in cache.PAGE_KINDS and not target.opened_by
        if not (is_plain and text and text.row.content_type == media.HTML):
            return conversion
        if not is_deep_path(page_key(path)) or _is_named_by(text.row.title, path):
            return conversion
        folders = front_folders(path)
        folder = _claimed_folder(claimed_path_in(text.row.anchors), folders)
        folder = folder or await self._stored_folder(target, folders, text.row.digest)
        return conversion._replace(entry=entry._replace(catch_all=folder))

    async def check(self, fetch: FetchContext, target: Target, copy: Copy, get: Get) -> None:
        """Raises `Refused` if a marked copy stands in for a missing page."""
        try:
            answer = await self._same_answer(fetch, target, copy, get)
        except Refused as refused:
            if not is_lasting(refused.refusal):
                fetch.notes.append(MAY_BE_FRONT_PAGE)
            return
        if not (answer and answer.text):
            return
        links, facts = await links_of(self._pages, fetch.call, answer)
        if facts.has_empty_root and answer.text.row.length <= _LONGEST_SHELL:
            return
        own = page_key(target.origin + path_of(target.url))
        if any(page_key(link.url.partition("?")[0]) == own for link in links):
            fetch.notes.append(IS_FRONT_PAGE)
            return
        await self._failures.remember(fetch, target, missing := ServedFrontPage(target))
        raise missing

    async def known_digests(self, missing: Target) -> set[str]:
        """Those of the pages that the site was seen to send for addresses that cannot exist."""
        folders = front_folders(path_of(missing.url))
        keys = [_at(missing, folder + _NO_SUCH_PAGE + end).key for folder in folders for end in _ENDINGS]
        return set((await cache.digests(self._store, keys)).values())

    async def _stored_folder(self, target: Target, folders: list[str], digest: str) -> str:
        """The first whose stored page has that text."""
        places = {
            _at(target, path).key: folder
            for folder in folders
            for path in (folder, f"{folder}index.html", folder[:-1] or folder)
        }
        stored = await cache.digests(self._store, list(places))
        return next((folder for key, folder in places.items() if stored.get(key) == digest), "")

    async def _same_answer(self, fetch: FetchContext, target: Target, copy: Copy, get: Get) -> Copy | None:
        """What the site sends for an address that cannot exist, if that is the same page."""
        call, max_age = fetch.call, fetch.arguments.max_age
        ending = next(end for end in _ENDINGS if path_of(target.url).endswith(end))
        nowhere = _at(target, copy.entry.catch_all + _NO_SUCH_PAGE + ending)
        # The page is in hand, so the check may not use up its time.
        part = call.subcall(call.tool, time.monotonic() + min(call.timeout / 3, call.time_left / 2))
        part.requests, part.queued, part.is_wanted = RequestMeter(1, within=call.requests), False, None
        try:
            for age in (max_age, _RECENT):
                arguments = FetchArguments(url=nowhere.url, max_age=age)
                walk = Walk(is_known=True, is_direct=True)
                answer = await get(FetchContext(part, arguments, Variant.MAIN, walk, hops=[nowhere]), nowhere)
                if not (answer.text and copy.text and answer.text.row.title == copy.text.row.title):
                    return None
                if answer.text.row.digest == copy.text.row.digest or await self._resemble(call, copy, answer):
                    return answer
                if part.outbound or copy.entry.fetched_at - answer.entry.fetched_at < _RECENT:
                    return None
            return None
        finally:
            call.add_charge(None, part.outbound, part.micro_usd)

    async def _resemble(self, call: Call, *copies: Copy) -> bool:
        """A front page may hold a clock or a counter."""
        one, other = [
            await fingerprint_of(await self._pages.text_of(call, copy, Variant.MAIN), copy.entry.url)
            for copy in copies
        ]
        return one.resembles(other)


def front_folders(path: str) -> list[str]:
    """Where a front page may stand above a page, from the top down: a site's, a project's, a manual's."""
    first, _, rest = path.strip("/").partition("/")
    # A name with digits may be a thing's id, after which a site takes any words.
    project = [f"/{first}/"] if rest and not any(map(str.isdigit, first)) else []
    manual = [root] if is_manual((root := manual_root(path.rstrip("/")))[:-1]) else []
    return list(dict.fromkeys(["/", *project, *manual]))


def _claimed_folder(claimed: str, folders: list[str]) -> str:
    if not claimed:
        return ""
    top = page_key(claimed)
    is_folder = top != claimed
    if f"{top}/" in folders and (is_folder or is_manual(top)):
        return f"{top}/"
    # Such as the front page of one language, or of the site that this one mirrors.
    is_elsewhere = is_manual(top[top.rfind("/") :])
    return folders[-1] if claimed == SOME_FRONT_PAGE or is_elsewhere else ""


def _is_named_by(title: str | None, path: str) -> bool:
    """Whether the title is about what the path names. A word among a front page's many is not enough."""
    name = set(_WORD.findall(PurePosixPath(unquote(page_key(path))).stem.casefold()))
    parts = (set(_WORD.findall(part)) for part in TITLE_SEPARATOR.split((title or "")[:300].casefold()))
    return any(name <= words and 2 * len(name) >= len(words) for words in parts if words)


def _at(target: Target, path: str) -> Target:
    return target._replace(url=target.origin + path, fragment="")
