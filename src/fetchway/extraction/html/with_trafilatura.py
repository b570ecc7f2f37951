"""The second extractor. It is given the visible page only, so hidden text stays out with it too."""

import trafilatura
from turbohtml import Element

from fetchway.extraction.cleaning import clean
from fetchway.extraction.urls import resolver


def main_text(body: Element, *, links_from: str | None) -> str:
    if links_from is not None:
        resolve = resolver(links_from)
        for link in body.iter_elements("a"):
            link.attrs["href"] = resolve(link.attr("href") or "") or ""
    html = f"<html>{body.html}</html>"
    text = trafilatura.extract(html, output_format="markdown", include_links=links_from is not None)
    return clean(text or "").strip()
