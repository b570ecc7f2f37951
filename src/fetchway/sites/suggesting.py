"""What follows a wrong guess: the pages that may have been meant."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import parse_qsl, unquote

from fetchway.calls.arguments import FetchArguments
from fetchway.calls.context import Call, refusal_for
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.fetch.stray_redirects import LedToFrontPage, is_same_site
from fetchway.platforms import rewrite
from fetchway.ranking.paths import MOST_SUGGESTIONS, likeliest_paths, name_in
from fetchway.results import Link, Refused
from fetchway.rules import not_found, urls
from fetchway.rules.site_paths import path_of
from fetchway.rules.text import one_line
from fetchway.rules.urls import Target
from fetchway.runtime.threads import in_thread
from fetchway.sites.actions import acts
from fetchway.sites.assets import is_asset
from fetchway.sites.editions import Edition, nearest_edition, split_edition
from fetchway.sites.index_cache import RANKING
from fetchway.sites.index_files import is_index_file
from fetchway.sites.listing import ListedPage
from fetchway.sites.neighbours import Neighbours

# There the query names the page.
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp|cgi)$", re.IGNORECASE)
_LONGEST_TITLE = 200


class Suggester:
    def __init__(self, pages: FetchPipeline, neighbours: Neighbours) -> None:
        self._pages = pages
        self._neighbours = neighbours
        self._known_urls = pages.gates.known_urls

    async def with_suggestions(self, call: Call, arguments: FetchArguments, refused: Refused) -> Refused:
        links = refused.refusal.suggestions
        if not arguments.suggest:
            links = ()  # A route names a repository's top folder at no cost.
        elif refused.refusal.is_missing and not links:
            links = await self._suggestions(call, arguments, refused)
        lists = self._pages.gates.hosts.lists_for(call)
        links = tuple(link for link in links if lists.permits(link.url))
        if not links and not refused.refusal.suggestions:
            return refused
        if self._known_urls.is_on:
            await self._known_urls.add(call, urls.keys_of(link.url for link in links))
        return Refused.from_dict(replace(refused.refusal, suggestions=links).to_dict())

    async def _suggestions(self, call: Call, arguments: FetchArguments, cause: Refused) -> tuple[Link, ...]:
        """Whatever goes wrong leaves none."""
        try:
            missing = _missing_page(call, is_at_front_page=isinstance(cause, LedToFrontPage))
            if is_asset(missing.url) or is_index_file(missing.url) or path_of(missing.url) == "/":
                return ()
            # A platform's own answer stands: its sitemap says nothing of a missing issue or file.
            if (routed := await self._pages.router.route(missing)) and routed[0].platform != rewrite.PLATFORM:
                return ()
            async with call.until_deadline("looking for the page that was meant"):
                pages = await self._neighbours.of(call, missing, name_in(_ranked_path(missing.url)))
                gone = (call.url, call.final_url)
                return await in_thread(_likeliest, missing.url, pages, gone, arguments.question)
        except Exception as error:
            refusal_for(error, call)  # It logs a bug.
            return ()


def _missing_page(call: Call, *, is_at_front_page: bool) -> Target:
    """A redirect may lead to where a part of the site has moved, or only to an error page."""
    asked = urls.parse(call.url or "")
    final = urls.parse(call.final_url) if call.final_url else asked
    if not is_same_site(asked, final):
        is_lost = is_at_front_page or not_found.is_error_address(final.url)
        return urls.parse(final.origin + path_of(asked.url)) if is_lost else final
    return final if name_in(path_of(final.url)) == name_in(path_of(asked.url)) else asked


def _likeliest(
    missing: str, pages: Sequence[ListedPage], gone: Sequence[str | None], query: str | None
) -> tuple[Link, ...]:
    """Each page once, in the edition that is nearest to the missing one's."""
    with RANKING:
        wanted, asked = split_edition(_ranked_path(missing))
        editions: dict[str, dict[Edition, ListedPage]] = defaultdict(dict)
        for page in sorted(pages, key=lambda page: "?" in page.url):
            if page.url not in gone:
                edition, path = split_edition(_ranked_path(page.url))
                editions[path].setdefault(edition, page)
        nearest = {path: same[nearest_edition(wanted, same)] for path, same in editions.items()}
        titles = ((path, page.title) for path, page in nearest.items())
        paths = [asked] * (asked in nearest) + likeliest_paths(asked, titles, query)
    chosen = [page for page in map(nearest.__getitem__, paths) if not acts(page.url)]
    return tuple(map(_link, chosen[:MOST_SUGGESTIONS]))


def _link(page: ListedPage) -> Link:
    return Link(
        url=page.url, title=page.title and one_line(page.title, _LONGEST_TITLE), modified=page.modified
    )


def _ranked_path(url: str) -> str:
    path, query = path_of(url), url.partition("?")[2]
    if query and _SCRIPT.search(path):
        return f"{unquote(path)}/{' '.join(value for _, value in parse_qsl(query))}"
    return unquote(path)
