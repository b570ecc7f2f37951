"""Reading a site's index files through every gate, within one call's limits, with a note for each failure."""

import time
from dataclasses import dataclass, field
from enum import Enum, auto

from fetchway.accounting.call_log import CallLog, Served
from fetchway.calls.context import Call, RequestMeter, refusal_for
from fetchway.extraction.indexes.model import Form
from fetchway.extraction.indexes.names import is_index_file
from fetchway.fetch.negative_cache import is_lasting
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.results import Code, Refusal
from fetchway.rules import urls
from fetchway.rules.robots import RobotsFile
from fetchway.sites.index_cache import IndexCache, OpenedFile
from fetchway.sites.scope import Scope

__all__ = ["IndexFiles", "Need", "is_index_file"]

_CLOSED = (Code.ROBOTS_DISALLOWED, Code.BLOCKED_DOMAIN, Code.BLOCKED_ADDRESS)
_TOO_MANY = "The site may have more index files than one call reads."


class Need(Enum):
    """Why a file is read, which decides what it means if it is not."""

    # The site named it, so pages may be missing without it.
    NAMED = auto()
    # It is in a usual place. Its absence is no news, but a failure is.
    GUESSED = auto()
    # As a guess, but so few sites have it that a lack of time to ask is no news either.
    UNLIKELY = auto()
    # It only ranks pages, so the list of them is whole without it.
    FOR_RANKING = auto()


@dataclass(kw_only=True)
class IndexFiles:
    pipeline: FetchPipeline
    cache: IndexCache
    log: CallLog
    call: Call
    scope: Scope
    max_age: float | None
    not_before: float | None
    deadline: float
    meter: RequestMeter
    # Stored files and remembered failures count too, so that a repeat reads the same ones.
    files_left: int
    tries_left: int
    # Guesses that found no index file.
    misses: int = 0
    robots: RobotsFile | None = None
    # The start page shows a Sphinx build that serves each page as a folder.
    has_folders: bool = False
    tried: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    is_cut: bool = False
    # Each with whether a whole sitemap makes up for it.
    failures: list[tuple[Refusal, bool]] = field(default_factory=list)
    micro_usd: int = 0
    out_of_budget: Refusal | None = None

    async def read_robots(self) -> list[str]:
        """Learns the rules, and returns the sitemaps that they name. Raises `Refused`."""
        self.pipeline.gates.hosts.check_host(self.call, self.scope.host)
        gate = self.pipeline.gates.robots
        robots = await gate.file_of(self._subcall(self.scope.start), urls.parse(self.scope.start))
        self.robots = robots if gate.is_obeyed_at(self.scope.host) else None
        return list(robots.sitemaps) if robots else []

    async def read_start(self) -> OpenedFile:
        """Raises `Refused`."""
        call = self._subcall(self.scope.start)
        call.offline = True  # The caller has just read it, so this is no request and needs no log row.
        call.deadline = self.deadline
        return await self._opened(call, self.scope.start)

    def may_read_more(self, need: Need) -> bool:
        if self.out_of_budget:
            return False
        if time.monotonic() >= self.deadline:
            code, note = (
                Code.TIMEOUT,
                "The time ran out before every index file was read. Call again to read on.",
            )
        elif min(self.files_left, self.tries_left) > 0:
            return True
        else:
            code, note = Code.TOO_LARGE, _TOO_MANY
        if need == Need.NAMED or (need == Need.GUESSED and code == Code.TIMEOUT):
            self.cut(note, Refusal(code, note, self.scope.url))
        return False

    async def read(self, url: str, forms: tuple[Form, ...], need: Need) -> OpenedFile | None:
        """Each file once. None unless it has one of the forms."""
        if url in self.tried:
            return None
        self.tried.add(url)
        if self.robots and url.startswith(f"{self.scope.origin}/") and not self.robots.allows(url):
            if need == Need.NAMED:
                self.cut(f"{url[:200]} was not read, since robots.txt does not allow it.")
            return None
        if need != Need.NAMED and not self.pipeline.gates.hosts.lists_for(self.call).permits(url):
            return None
        if not self.may_read_more(need):
            return None
        self.tries_left -= 1
        result = await self._logged(url)
        is_found = not isinstance(result, Refusal) and result.head.form in forms
        if is_found or need == Need.NAMED:
            self.files_left -= 1
        else:
            self.misses += 1
        if isinstance(result, Refusal):
            self._note_failure(url, result, forms, need)
            return None
        if result.head.is_cut and need != Need.FOR_RANKING:
            self.cut_short(url)
        elif not is_found and need == Need.NAMED:
            note = f"{url[:200]} is named as an index file, but is not one."
            # Many sites answer for a missing file with a page.
            self.cut(note, None if result.head.form == Form.HTML else Refusal(Code.NO_CONTENT, note, url))
        return result if is_found else None

    def cut(self, note: str, failure: Refusal | None = None, *, unless_sitemap: bool = False) -> None:
        self.is_cut = True
        self.note(note)
        if failure:
            self.failures.append((failure, unless_sitemap))

    def cut_short(self, url: str) -> None:
        note = f"{url[:200]} is too large or is damaged, and was read only in part."
        self.cut(note, Refusal(Code.NO_CONTENT, note, url))

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _note_failure(self, url: str, refusal: Refusal, forms: tuple[Form, ...], need: Need) -> None:
        is_gone = refusal.code in _CLOSED or refusal.status in (404, 410)
        is_absent = is_gone or refusal.code in (Code.NOT_CACHED, Code.LOGIN_REQUIRED) or is_lasting(refusal)
        note = f"{url[:200]} was not read. {refusal.reason.partition('. ')[0].rstrip('.')}."
        if refusal.code == Code.BUDGET_EXCEEDED and self.meter.is_spent:
            self.tries_left = 0
            self.may_read_more(need)
        elif refusal.code == Code.BUDGET_EXCEEDED:
            self.out_of_budget = refusal
            self.cut(refusal.reason, refusal)
        elif need == Need.NAMED:
            self.cut(note, None if is_gone else refusal)
        elif is_absent and refusal.code != Code.TOO_LARGE:
            return
        elif need != Need.GUESSED and refusal.code == Code.RATE_LIMITED and refusal.status is None:
            return  # The site's pace left it no turn.
        elif need != Need.FOR_RANKING:
            self.cut(note, refusal, unless_sitemap=Form.SITEMAP not in forms)
        else:
            self.note(note)

    async def _logged(self, url: str) -> OpenedFile | Refusal:
        call, began = self._subcall(url), time.monotonic()
        logged: Served | Refusal | None = None
        try:
            opened = await self._opened(call, url)
            logged = Served(cached=not call.outbound)
            return opened
        except Exception as error:
            logged = refusal_for(error, call)
            return logged
        finally:
            self.micro_usd += call.micro_usd
            # Looking in the store for a file that is not there sends nothing, and refuses nobody.
            if not (isinstance(logged, Refusal) and logged.code == Code.NOT_CACHED):
                self.log.add(call, logged, time.monotonic() - began)

    async def _opened(self, call: Call, url: str) -> OpenedFile:
        text = await self.pipeline.read_index(call, urls.parse(url), self.max_age, self.not_before)
        lists = self.pipeline.gates.hosts.lists_for(call)
        return await self.cache.opened(
            call, text, self.scope, self.robots, lists, has_folders=self.has_folders
        )

    def _subcall(self, url: str) -> Call:
        # One file that hangs must leave time for the others.
        call = self.call.subcall("read", min(self.deadline, time.monotonic() + self.call.timeout / 2))
        call.url, call.domain, call.requests = url, urls.parse(url).host, self.meter
        return call
