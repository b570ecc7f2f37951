"""What a surface may add to a crawl's arguments."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from fetchway.results import Page

if TYPE_CHECKING:
    from fetchway.sites.frontier import Frontier
    from fetchway.sites.scope import Scope
    from fetchway.sites.visiting import Visit


@dataclass(frozen=True, kw_only=True)
class CrawlOptions:
    # Read in place of the site, with one result for each. No link is followed.
    urls: Sequence[str] | None = None
    # By default index files add pages unless `depth` is given. Pages that they add have depth 0.
    sitemaps: Literal["include", "skip", "only"] | None = None
    # Makes the scope from the start page's own.
    scope: Callable[["Scope"], "Scope"] | None = None
    # Given the URLs in scope of one page or of the index files, returns those to read. May raise `Refused`.
    select: Callable[[list[str]], Awaitable[list[str]]] | None = None
    full: bool = False
    metadata: bool = False
    # If false, the pages at `depth` stay in the frontier, which `on_frontier` is given once it is made.
    reads_deepest: bool = True
    on_frontier: Callable[["Frontier"], None] | None = None
    # On the store's clock. `max_age` counts back from then, so a resumed crawl keeps what it has read.
    first_began_at: float | None = None
    # The others change no result, so the crawl is recorded as its arguments say.
    is_neutral: bool = False
    # Given the URL that was asked for. A result that the surface will drop is not counted as tokens returned.
    is_unwanted: Callable[[str, Page], bool] | None = None
    # Called just before each result, with the URL that was asked for and how many are expected in all.
    observe: Callable[[str, "Visit", int], None] | None = None
