"""Recognises a page that only sends its reader to another."""

from collections.abc import Callable

from turbohtml import Document

from fetchway.extraction.html.layout import Layout
from fetchway.extraction.html.shells import has_more_text_than

_MAX_REFRESH_SECONDS = 5
_MAX_REFRESH_LENGTH = 250


def redirect_target(source: Callable[[], Document], base: str, layout: Layout) -> str | None:
    if has_more_text_than(layout, _MAX_REFRESH_LENGTH):
        return None
    refresh = source().meta_refresh(base)
    if not refresh or refresh[0] > _MAX_REFRESH_SECONDS:
        return None
    target = refresh[1]
    leads_elsewhere = target.partition("#")[0] != base.partition("#")[0]
    return target if leads_elsewhere and target.startswith(("http://", "https://")) else None
