"""A page's title, author and date, from its markup and from what it shows."""

from dataclasses import dataclass

from fetchway.extraction.html.authors import find_author
from fetchway.extraction.html.bylines import Bylines
from fetchway.extraction.html.page import VisiblePage
from fetchway.extraction.html.published import find_published
from fetchway.extraction.html.titles import find_title


@dataclass(frozen=True)
class Credits:
    title: str | None
    author: str | None
    published: str | None


def find_credits(page: VisiblePage, url: str | None) -> Credits:
    title = find_title(page.metadata, page.layout, url)
    bylines = Bylines(page.layout, title.heading)
    return Credits(
        title=title.text,
        author=find_author(page.metadata, bylines, page.body),
        published=find_published(page.metadata, bylines, page.body, url),
    )
