"""The title of a page."""

from fetchway.extraction.cleaning import short_field
from fetchway.extraction.html import metadata
from fetchway.extraction.html.layout import Layout
from fetchway.extraction.html.page import VisiblePage


def find_title(page: VisiblePage, url: str | None) -> str | None:
    return metadata.find_title(page.metadata, _headlines(page.layout), url)


def _headlines(layout: Layout) -> list[str]:
    spans = [layout.blocks[box.start : box.end] for box in layout.boxes if box.tag == "h1"][:5]
    names = (short_field(" ".join(block.text for block in span).replace("`", "")) for span in spans)
    return list(filter(None, names))
