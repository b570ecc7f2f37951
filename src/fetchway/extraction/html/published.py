"""When a page was published."""

from fetchway.extraction.html import metadata
from fetchway.extraction.html.page import VisiblePage


def find_published(page: VisiblePage, url: str | None) -> str | None:
    return metadata.find_published(page.metadata, page.body)
