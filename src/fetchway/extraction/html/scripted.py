"""Completes a page whose scripts would fill it in, or refuses it."""

from collections.abc import Callable

from turbohtml import Document

from fetchway.extraction.html import embedded, products
from fetchway.extraction.html.markdown import write
from fetchway.extraction.html.page import VisiblePage, visible_page
from fetchway.extraction.html.shells import is_waiting, shell_lines
from fetchway.results import Code, Refused

_MAX_SHELL_LENGTH = 400
_APPLICATION_ROOT = ":is(#root, #app, #__next, #__nuxt, app-root, [data-reactroot], [ng-view]):empty"
_RUNNABLE = "script:not([type]), script[type=module], script[type*=javascript], script[type='']"


def complete(text: str, page: VisiblePage, source: Callable[[], Document], *, links_from: str | None) -> str:
    if len(text) < _MAX_SHELL_LENGTH and (lines := shell_lines(page.layout)) is not None:
        return _fill_shell(source(), page, text, lines, links_from)
    return text


def _fill_shell(
    source: Document, page: VisiblePage, text: str, lines: list[str], links_from: str | None
) -> str:
    """The text of a page with almost no prose: what it carries as data, else the little that it shows."""
    is_empty = is_waiting(lines) or not (lines or text.startswith("#") or text.count("\n") > 2)
    carried = embedded.carried_text(source, page.metadata.things, links_from=links_from)
    if len(carried) > (0 if is_empty else 2 * len(text)):
        shown = [] if is_empty else [part for part in text.split("\n\n") if part not in carried]
        return "\n\n".join([*shown, carried])
    if products.the_product(page.metadata):
        return "" if is_empty else text
    has_empty_root = len(lines) < 2 and source.select_one(_APPLICATION_ROOT) is not None
    if (is_empty or has_empty_root) and source.select_one(_RUNNABLE):
        raise Refused(
            Code.NEEDS_JAVASCRIPT,
            "The page is an empty shell that its scripts fill in. "
            'Look for another source, or have the operator add "browser" to the setting fetchers.',
        )
    return text or _everything(source)


def _everything(source: Document) -> str:
    """A page that is only a menu or a footer still has that to read."""
    layout = visible_page(source, full=True).layout
    return write(layout, range(len(layout.blocks)))[0]
