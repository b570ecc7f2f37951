"""An HTML page to Markdown."""

from collections.abc import Callable
from itertools import accumulate

from turbohtml import Document

from fetchway.extraction import media, urls
from fetchway.extraction.cleaning import short_field
from fetchway.extraction.extracted import Extracted, Kind, Options
from fetchway.extraction.html import challenge, embedded, metadata, products
from fetchway.extraction.html.layout import Layout
from fetchway.extraction.html.markdown import write
from fetchway.extraction.html.page import VisiblePage, visible_page
from fetchway.extraction.html.parsing import parse
from fetchway.extraction.html.shells import is_waiting, shell_lines
from fetchway.results import Code, Refused

# Returns the indexes of the blocks that are the page's content.
Select = Callable[[VisiblePage, Kind], list[int]]

_MAX_REFRESH_SECONDS = 5
_MAX_REFRESH_LENGTH = 250
_MAX_SHELL_LENGTH = 400
_APPLICATION_ROOT = ":is(#root, #app, #__next, #__nuxt, app-root, [data-reactroot], [ng-view]):empty"
_RUNNABLE = "script:not([type]), script[type=module], script[type*=javascript], script[type='']"


def read_html(content: bytes | str, content_type: str | None, options: Options, select: Select) -> Extracted:
    document = parse(content, content_type)
    base = document.base_url(options.url or "")
    page = visible_page(document, full=options.full, resolve=urls.resolver(base) if options.links else None)
    text, anchors = _content(page, options, base, select)
    if not _has_more_text_than(page.layout, challenge.MAX_LENGTH):
        # Rare, so it is cheaper to parse again than to keep every page's scripts at hand.
        source = parse(content, content_type)
        if target := _refresh_target(source, base, page.layout):
            return Extracted(text=text, content_type=media.HTML, refresh_to=target)
        if challenge.is_challenge_page(source):
            raise Refused(
                Code.BOT_CHALLENGE,
                "The site answered with a check for human visitors, not the page. Try another source.",
            )
    if len(text) < _MAX_SHELL_LENGTH and (lines := shell_lines(page.layout)) is not None:
        text = _fill_shell(parse(content, content_type), page, text, lines, base if options.links else None)
    if product := products.the_product(page.metadata):
        text = "\n\n".join(filter(None, (text, products.missing_facts(product, text))))
    return Extracted(
        title=metadata.find_title(page.metadata, _headlines(page.layout), options.url),
        author=metadata.find_author(page.metadata, page.body),
        published=metadata.find_published(page.metadata, page.body),
        text=text,
        content_type=media.HTML,
        kind=metadata.find_kind(page.metadata, options.url),
        anchors=anchors,
    )


def _content(page: VisiblePage, options: Options, base: str, select: Select) -> tuple[str, dict[str, int]]:
    if options.full:
        return write(page.layout, range(len(page.layout.blocks)))
    if options.extractor == "trafilatura":
        from fetchway.extraction.html.with_trafilatura import main_text

        if text := main_text(page.body, links_from=base if options.links else None):
            return text, {}
    return write(page.layout, select(page, metadata.find_kind(page.metadata, options.url)))


def _has_more_text_than(layout: Layout, length: int) -> bool:
    return any(total > length for total in accumulate(len(block.text) for block in layout.blocks))


def _refresh_target(document: Document, base: str, layout: Layout) -> str | None:
    refresh = document.meta_refresh(base)
    if not refresh or refresh[0] > _MAX_REFRESH_SECONDS or _has_more_text_than(layout, _MAX_REFRESH_LENGTH):
        return None
    target = refresh[1]
    leads_elsewhere = target.partition("#")[0] != base.partition("#")[0]
    return target if leads_elsewhere and target.startswith(("http://", "https://")) else None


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


def _headlines(layout: Layout) -> list[str]:
    spans = [layout.blocks[box.start : box.end] for box in layout.boxes if box.tag == "h1"][:5]
    names = (short_field(" ".join(block.text for block in span).replace("`", "")) for span in spans)
    return list(filter(None, names))


def linked_from_html(content: bytes, content_type: str | None, url: str) -> list[str | None]:
    document = parse(content, content_type)
    resolve = urls.resolver(document.base_url(url))
    linked = [resolve(link.attr("href") or "") for link in document.iter_elements(("a", "area"))]
    text = " ".join(document.remove("head, script, style, template").strings)
    return [*linked, *urls.shown_in(text)]
