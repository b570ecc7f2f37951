"""Who wrote a page."""

from fetchway.extraction.html import metadata
from fetchway.extraction.html.page import VisiblePage


def find_author(page: VisiblePage) -> str | None:
    return metadata.find_author(page.metadata, page.body)
