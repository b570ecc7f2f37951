"""Finds a site's pages in the files that it publishes: a generator's index, llms.txt and sitemaps."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field

from fetchway.accounting.call_log import CallLog, Served
from fetchway.calls.context import Call, RequestMeter, refusal_for
from fetchway.extraction.indexes.model import Form, Index
from fetchway.fetch.negative_cache import is_lasting
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.results import Code, Refusal, Refused
from fetchway.rules import urls
from fetchway.rules.robots import RobotsFile
from fetchway.runtime.threads import in_thread
from fetchway.sites.listing import ListedPage, PageList
from fetchway.sites.scope import Scope, is_asset
from fetchway.workers.pool import WorkerPool

MAX_FILES = 100
MAX_PAGES = 100_000
# An index of indexes of sitemaps is already past the protocol.
_MAX_NESTING = 3
_MOST_NOTES = 5
_SITEMAP_FORMS = (Form.SITEMAP, Form.FEED)
_CLOSED = (Code.ROBOTS_DISALLOWED, Code.BLOCKED_DOMAIN, Code.BLOCKED_ADDRESS)


@dataclass(frozen=True, kw_only=True)
class Discovered:
    # In scope, and allowed by robots.txt and the domain lists.
    pages: tuple[ListedPage, ...]
    # A generator's index or a whole set of sitemaps covers the scope. llms.txt and feeds are selections.
    is_complete: bool
    # A generator's own index was read. Unlike a sitemap, it cannot have fallen behind the pages.
    is_generated: bool
    # A file that may list more was left unread, or read in part.
    is_cut: bool
    # Sent to sites, with redirects and robots.txt.
    requests: int
    micro_usd: int
    # Every file came from the store.
    cached: bool
    notes: tuple[str, ...]
    # The start URL is itself an index file.
    starts_at_index: bool = False
    # The rules that apply to any other URL of the scope, if there are some.
    robots: RobotsFile | None = None
    # The `budget_exceeded` that ended the work, if one did.
    out_of_budget: Refusal | None = None


class Discovery:
    def __init__(self, pages: FetchPipeline, workers: WorkerPool, log: CallLog) -> None:
        self._pages = pages
        self._workers = workers
        self._log = log

    async def discover(
        self,
        call: Call,
        scope: Scope,
        *,
        max_age: float | None = None,
        most_requests: int = MAX_FILES,
        query: str | None = None,
        frugal: bool = False,
        deadline: float | None = None,
        enough: int = MAX_PAGES,
    ) -> Discovered:
        """Call it once the start page is stored, since that names the generator. It raises no refusal.

        `frugal` stops at a generator's index, although sitemaps would add dates. Stored files count towards
        `most_requests` too, so that a repeat reads the same ones. `deadline` is the call's unless given.
        No further file is read once more than `enough` pages are known.
        """
        survey = _Survey(
            pipeline=self._pages,
            workers=self._workers,
            log=self._log,
            call=call,
            scope=scope,
            max_age=max_age,
            query=query,
            enough=enough,
            deadline=call.deadline if deadline is None else deadline,
            meter=RequestMeter(most_requests, within=call.requests),
            files_left=min(most_requests, MAX_FILES),
        )
        return await survey.run(frugal)


@dataclass(kw_only=True)
class _Survey:
    """The state of one discovery."""

    pipeline: FetchPipeline
    workers: WorkerPool
    log: CallLog
    call: Call
    scope: Scope
    max_age: float | None
    query: str | None
    deadline: float
    meter: RequestMeter
    files_left: int
    enough: int
    starts_at_index: bool = False
    language: str = ""
    robots: RobotsFile | None = None
    pages: PageList = field(default_factory=PageList)
    tried: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    has_sitemap: bool = False
    is_cut: bool = False
    micro_usd: int = 0
    out_of_budget: Refusal | None = None

    async def run(self, frugal: bool) -> Discovered:
        is_generated = False
        try:
            self.pipeline.gates.hosts.check(self.call, self.scope.host)
            gate = self.pipeline.gates.robots
            robots = await gate.file_of(self._subcall(self.scope.start), urls.parse(self.scope.start))
            self.robots = robots if gate.is_obeyed else None
        except Refused as refused:
            self._cut(f"No index file was read. {refused}")
        else:
            start = await self._read_start()
            is_generated = await self._read_generated(start)
            if not (is_generated and frugal):
                named = [*start.parts, *(robots.sitemaps if robots else ())]
                await self._read_published(start, named, is_generated=is_generated)
        return Discovered(
            pages=tuple(self.pages),
            is_complete=is_generated or (self.has_sitemap and not self.is_cut),
            is_generated=is_generated,
            is_cut=self.is_cut and not is_generated,
            requests=self.meter.made,
            micro_usd=self.micro_usd,
            cached=not self.meter.made,
            notes=tuple(self.notes[:_MOST_NOTES]),
            starts_at_index=self.starts_at_index,
            robots=self.robots,
            out_of_budget=self.out_of_budget,
        )

    async def _read_start(self) -> Index:
        """What the start page says about the site. It may itself be a sitemap or an llms.txt."""
        call = self._subcall(self.scope.start)
        call.offline = True  # The caller has just read it, so this is no request and needs no log row.
        call.deadline = self.deadline
        try:
            start = await self._parsed(call, self.scope.start)
        except Refused:
            if self.scope.start.endswith(".gz"):  # It cannot be read as a page.
                self.starts_at_index = await self._read_tree(self.scope.start, _SITEMAP_FORMS, is_guess=True)
            return Index(Form.NONE)
        self.language = start.language
        if start.form in (*_SITEMAP_FORMS, Form.LLMS):
            self.starts_at_index = True
            self.tried.add(self.scope.start)
            await self._take_with_parts(start, depth=0)
        return start

    async def _read_generated(self, start: Index) -> bool:
        """Whether the generator's index covers the whole scope."""
        if not start.root or not start.root.startswith(f"{self.scope.origin}/"):
            return False
        files = [("search/search_index.json", Form.MKDOCS)]
        if start.generator != "mkdocs":
            # The inventory is a thirtieth of the size, and only a query needs the words.
            files = [("objects.inv", Form.INVENTORY), ("searchindex.js", Form.SPHINX)]
        for name, form in reversed(files) if self.query else files:
            if index := await self._read(start.root + name, (form,), is_guess=True):
                if form == Form.SPHINX and start.generator == "sphinx dirhtml":
                    index = index._replace(
                        pages=[page._replace(url=_as_folder(page.url)) for page in index.pages]
                    )
                if await self._take(index):
                    return self.scope.url.startswith(start.root) and not index.is_cut
        return False

    async def _read_published(self, start: Index, named: list[str], *, is_generated: bool) -> None:
        top = f"{self.scope.origin}/"
        near = start.root if start.root.startswith(top) else self.scope.url
        has_llms = is_generated or await self._read_tree(f"{near}llms.txt", (Form.LLMS,), is_guess=True)
        for url in [] if self.has_sitemap else self._nearest_first(named[: MAX_FILES + 1]):
            with suppress(Refused):
                await self._read_tree(urls.follow(urls.parse(top), url).url, _SITEMAP_FORMS, is_guess=False)
        for folder in (near,) if is_generated else (near, top):
            if not self.has_sitemap:
                await self._read_tree(f"{folder}sitemap.xml", _SITEMAP_FORMS, is_guess=True)
        if not has_llms:
            await self._read_tree(f"{top}llms.txt", (Form.LLMS,), is_guess=True)

    async def _read_tree(self, url: str, forms: tuple[Form, ...], *, is_guess: bool, depth: int = 0) -> bool:
        """Reads a file and the files that it names. Whether they list any page of the scope."""
        index = await self._read(url, forms, is_guess=is_guess)
        return bool(index and await self._take_with_parts(index, depth))

    async def _take_with_parts(self, index: Index, depth: int) -> bool:
        has_pages = await self._take(index)
        self.has_sitemap |= has_pages and index.form == Form.SITEMAP
        forms: tuple[Form, ...] = _SITEMAP_FORMS
        parts = index.parts
        if index.form == Form.LLMS:
            forms, parts = (Form.LLMS,), [url for url in parts if url in self.scope]
        for url in self._nearest_first(parts):
            if url in self.tried:
                continue
            if depth == _MAX_NESTING:
                self._cut(f"Index files nested more than {_MAX_NESTING} deep were not read.")
            elif self._may_read_more():
                has_pages |= await self._read_tree(url, forms, is_guess=False, depth=depth + 1)
                continue
            break
        return has_pages

    def _nearest_first(self, files: list[str]) -> list[str]:
        """A large site has a sitemap for each part, which is usually named after it."""
        names = [name for name in self.scope.folder.lower().split("/") if name]
        return sorted(files, key=lambda url: -sum(name in url.lower().split("/", 3)[-1] for name in names))

    async def _take(self, index: Index) -> bool:
        """Whether it lists any page of the scope."""
        if index.is_cut:
            self._cut("An index file is too large or is damaged, and was read only in part.")
        # Tens of thousands of URLs against robots.txt would hold up the event loop.
        return await in_thread(self._add_pages, index) if len(index.pages) > 500 else self._add_pages(index)

    def _add_pages(self, index: Index) -> bool:
        has_pages = False
        for page in index.pages:
            if not (url := self.scope.admit_normalised(page.url)) or is_asset(url):
                continue
            if len(self.pages) >= MAX_PAGES:
                break
            has_pages = True
            if self.robots is None or self.robots.lets_model_read(url, self.scope.origin):
                is_twin = index.form == Form.LLMS and url.endswith(".md")
                self.pages.add(
                    ListedPage(url, page.title, page.modified, page.description, page.score, is_twin)
                )
        if len(self.pages) >= MAX_PAGES:
            self._cut(f"Only the first {MAX_PAGES:,} pages of the index files were read.")
        return has_pages

    def _may_read_more(self) -> bool:
        if self.out_of_budget or len(self.pages) >= MAX_PAGES:
            return False
        if len(self.pages) > self.enough:
            self.is_cut = True
        elif self.files_left <= 0:
            self._cut("The site may have more index files than one call reads.")
        elif time.monotonic() >= self.deadline:
            self._cut("The time ran out before every index file was read. Call again to read on.")
        else:
            return True
        return False

    async def _read(self, url: str, forms: tuple[Form, ...], *, is_guess: bool) -> Index | None:
        """Each file once. A guess that finds nothing is no news, but a named file that fails is."""
        if url in self.tried:
            return None
        self.tried.add(url)
        if self.robots and url.startswith(f"{self.scope.origin}/") and not self.robots.allows(url):
            if not is_guess:
                self._cut(f"{url[:200]} was not read, since robots.txt does not allow it.")
            return None
        if not self._may_read_more():
            return None
        self.files_left -= 1
        call, began = self._subcall(url), time.monotonic()
        result: Index | Refusal | None = None
        try:
            result = await self._parsed(call, url)
        except Exception as error:
            result = refusal_for(error, call)
        finally:
            self.micro_usd += call.micro_usd
            logged = Served(cached=not call.outbound) if isinstance(result, Index) else result
            self.log.add(call, logged, time.monotonic() - began)
        if isinstance(result, Refusal):
            self._note_failure(url, result, is_guess=is_guess)
        elif result.form in forms:
            return result
        elif not is_guess:
            self._cut(f"{url[:200]} is named as an index file, but is not one.")
        return None

    def _note_failure(self, url: str, refusal: Refusal, *, is_guess: bool) -> None:
        is_absent = refusal.code in (*_CLOSED, Code.NOT_CACHED) or is_lasting(refusal)
        if refusal.code == Code.BUDGET_EXCEEDED and self.meter.is_spent:
            self.files_left = 0
            self._cut("The site may have more index files than one call reads.")
        elif refusal.code == Code.BUDGET_EXCEEDED:
            self.out_of_budget = refusal
            self._cut(refusal.reason)
        elif not (is_guess and is_absent) or refusal.code == Code.TOO_LARGE:
            self._cut(f"{url[:200]} was not read. {refusal.reason.partition('. ')[0].rstrip('.')}.")

    async def _parsed(self, call: Call, url: str) -> Index:
        text = await self.pipeline.read_index(call, urls.parse(url), self.max_age)
        payload = text.as_payload()._replace(text_id=None)
        index, _ = await self.workers.run(
            call, "open_index", payload, query=self.query, language=self.language
        )
        return Index.from_json(index)

    def _subcall(self, url: str) -> Call:
        # One file that hangs must leave time for the others.
        call = self.call.subcall("read", min(self.deadline, time.monotonic() + self.call.timeout / 2))
        call.url, call.domain, call.requests = url, urls.parse(url).host, self.meter
        return call

    def _cut(self, note: str) -> None:
        self.is_cut = True
        if note not in self.notes:
            self.notes.append(note)


def _as_folder(url: str) -> str:
    """Sphinx's dirhtml builder serves a.html as a/, and a/index.html as a/ too."""
    return re.sub(r"(?:/index)?\.html$", "/", url)
