"""An HTML page to a `Document`. Every pass is listed here, in the order in which it runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import turbohtml
from turbohtml import Element

from fetchway.document import markup
from fetchway.document.model import Block, Container, Document
from fetchway.extraction import media, urls
from fetchway.extraction.extracted import Options
from fetchway.extraction.html import boilerplate, main_content, walker
from fetchway.extraction.html.blocks import anchors_of, to_blocks
from fetchway.extraction.html.elements import appearance, equivalents, footnotes, formulas, frames, pictures
from fetchway.extraction.html.embedded import faq, products, replies, spa, state
from fetchway.extraction.html.interstitials import challenge, redirects, sign_in
from fetchway.extraction.html.landmarks import term_landmarks
from fetchway.extraction.html.metadata.credits import find_credits
from fetchway.extraction.html.metadata.own_address import claimed_path
from fetchway.extraction.html.metadata.tags import find_kind, read_metadata
from fetchway.extraction.html.omitted import find_omitted
from fetchway.extraction.html.page import Content, Select, VisiblePage
from fetchway.extraction.html.parser import parse
from fetchway.extraction.html.part import Part
from fetchway.extraction.html.visibility import hidden, tooltips

# Each level of `srcdoc` parses the levels inside it again.
_MAX_FRAME_DEPTH = 5


def _open_inline_frames(page: VisiblePage) -> None:
    """Each is a page of its own, whose style sheets must not reach the page around it."""
    for frame, source in frames.inline_sources(page.body) if page.frame_depth < _MAX_FRAME_DEPTH else ():
        inner = _page(parse(source), replace(page.options, full=True), page.base_url)
        inner.frame_depth, inner.dropped = page.frame_depth + 1, page.dropped
        for run in _TREE_PASSES:
            run(inner)
        page.note_dropped("hidden", (part.element for part in inner.hidden))
        frame.tag = "div"
        frame.clear()
        frame.extend(list(inner.body))


# These leave a tree of plain elements, with only what a visitor can see or open.
_TREE_PASSES: tuple[Callable[[VisiblePage], None], ...] = (
    hidden.read_sheets,
    boilerplate.set_aside,  # `nav` and `footer` outside the content
    hidden.fill_templates,  # shadow DOM, and the parts that React streams
    _open_inline_frames,  # `srcdoc`
    formulas.write_formulas,  # as TeX
    pictures.find_pictures,  # that keep their addresses
    equivalents.write_equivalents,  # of icons, images, controls, counters, frames and ARIA roles
    pictures.spare_pictures,
    hidden.remove_non_text,  # scripts, styles and media
    appearance.write_appearance,  # what styles show: struck text, kept lines, code
    tooltips.remove_code_tooltips,
    hidden.remove_hidden,
    pictures.place_pictures,
    footnotes.tie_notes,  # footnotes that pop up, or that nothing links to
)
# These cut the tree into the blocks of a `Layout`.
_LAYOUT_PASSES: tuple[Callable[[VisiblePage], None], ...] = (
    faq.fill_empty_panels,  # from JSON-LD, or with a notice
    walker.lay_out,
    spa.reveal_pending_content,  # a hidden body behind a loading notice, or `noscript`
    faq.fill_bare_questions,  # from JSON-LD
)
# These choose the document's blocks, or refuse the page.
_CONTENT_PASSES: tuple[Callable[[Content], None], ...] = (
    main_content.select,
    redirects.find_redirect,  # ends the reading
    challenge.refuse_challenge,
    sign_in.refuse_sign_in,
    replies.add_replies,  # that stand only in a JSON script
    state.fill_shell,  # from a framework's data, or else `needs_javascript`
    products.add_product_facts,
)


def read_html(
    source: bytes | str,
    content_type: str | None,
    options: Options,
    select: Select,
) -> Document:
    parse_source = partial(parse, source, content_type, options.url)
    tree = parse_source()
    base = tree.base_url(options.url or "")
    may_be_sign_in = not options.full and sign_in.may_be_sign_in(tree, options.url)
    page = _page(tree, options, base)
    claim = claimed_path(tree, page.metadata, options.url)
    _laid_out(page)
    read_fragment = partial(fragment_blocks, links_from=base if options.links else None)
    content = Content(page, select, parse_source, read_fragment, may_be_sign_in)
    for run in _CONTENT_PASSES:
        run(content)
        if content.refresh_to:
            return Document(blocks=content.blocks, content_type=media.HTML, refresh_to=content.refresh_to)
    credits = find_credits(page.metadata, page.layout, page.body, options.url)
    return Document(
        blocks=content.blocks,
        content_type=media.HTML,
        title=credits.title,
        author=credits.author,
        published=credits.published,
        kind=find_kind(page.metadata, options.url),
        anchors=anchors_of(page.layout, content.places),
        landmarks=term_landmarks(page.layout, content.places),
        omitted=None if options.full else find_omitted(content),
        dropped=page.dropped,
        robots_tags=page.metadata.robots_tags,
        claimed_path=claim,
    )


def read_part(tree: turbohtml.Document, matches: list[Element], options: Options) -> Document:
    """All that a visitor can see of the matches. No pass chooses among them, or adds to them."""
    part, page = Part(matches), _page(tree, replace(options, full=True), tree.base_url(options.url or ""))
    for run in _TREE_PASSES:
        run(page)
    part.cut(page.body)
    walker.lay_out(page)
    blocks, places = to_blocks(page.layout, range(len(page.layout.blocks)))
    return Document(
        blocks=blocks,
        content_type=media.HTML,
        anchors=anchors_of(page.layout, places),
        landmarks=term_landmarks(page.layout, places),
    )


def visible_page(tree: turbohtml.Document, *, links: bool = False) -> VisiblePage:
    """The page as selection gets it. This changes the tree."""
    return _laid_out(_page(tree, Options(links=links), tree.base_url("")))


def fragment_blocks(
    html: str, *, links_from: str | None = None, containers: tuple[Container, ...] = ()
) -> list[Block]:
    """HTML that is all content, such as a feed's entry or an email, placed inside `containers`.

    With `links_from`, links are kept, and resolved against that URL.
    """
    options = Options(full=True, links=links_from is not None)
    layout = _laid_out(_page(parse(html), options, links_from or "")).layout
    return to_blocks(layout, range(len(layout.blocks)), containers, layout.pictures)[0]


def _page(tree: turbohtml.Document, options: Options, base: str = "") -> VisiblePage:
    body = next(tree.iter_elements("body"), None) or Element("body")
    return VisiblePage(
        tree, body, read_metadata(tree), options, base, urls.resolver(base) if options.links else None
    )


def _laid_out(page: VisiblePage) -> VisiblePage:
    for run in (*_TREE_PASSES, *_LAYOUT_PASSES):
        run(page)
    # Only now, since a pass may have brought some back.
    page.note_dropped("hidden", (part.element for part in page.hidden))
    return page


def linked_from_html(
    content: bytes, content_type: str | None, url: str, with_pictures: bool
) -> list[str | None]:
    document = parse(content, content_type, url)
    resolve = urls.resolver(document.base_url(url))
    linked = [resolve(link.attr("href") or "") for link in document.iter_elements(("a", "area"))]
    for image in document.iter_elements("img") if with_pictures else ():
        linked.append(markup.image_address(pictures.address(image, resolve) or ""))
    text = " ".join(document.remove("head, script, style, template").strings)
    return [*linked, *urls.shown_in(text)]
