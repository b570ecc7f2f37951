"""HTML that is all content, such as a feed's entry or a converted document."""

from fetchway.extraction.html.markdown import write
from fetchway.extraction.html.page import visible_page
from fetchway.extraction.html.parsing import parse
from fetchway.extraction.urls import resolver


def fragment_to_markdown(html: str, *, links_from: str | None = None) -> str:
    """With `links_from`, links are kept, and resolved against that URL."""
    resolve = None if links_from is None else resolver(links_from)
    layout = visible_page(parse(html), full=True, resolve=resolve).layout
    return write(layout, range(len(layout.blocks)))[0]
