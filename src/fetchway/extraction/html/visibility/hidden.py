"""Removes what a person cannot see, since that is where instructions to agents hide."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from turbohtml import Comment, Document, Element, Node, Text

from fetchway.extraction.html.generators import registry
from fetchway.extraction.html.index import Index
from fetchway.extraction.html.page import Hidden, VisiblePage
from fetchway.extraction.html.visibility import sibling_rules, styles
from fetchway.extraction.html.visibility.animations import Animations
from fetchway.extraction.html.visibility.disclosures import Controls, is_for_screen_readers

_NEVER_TEXT = (
    "script style template svg iframe object embed canvas video audio select textarea datalist noframes "
    "noembed img input source link meta wbr title rt rp"
).replace(" ", ",")
_HIDING_CLASSES = registry.CONTROLS | {"hidden", "hide", "d-none", "is-hidden", "invisible"}
_SHOWN_ON_WIDE_SCREENS = re.compile(
    r":!?(?:block|flex|grid|inline|table|contents|visible)|\bd-(?:sm|md|lg|xl)-(?!none)"
)
_ONE_CLASS = re.compile(r"\.[\w-]+")
_REACT_SEGMENT = re.compile(r"(.*)S:([0-9a-f]+)")


def read_sheets(page: VisiblePage) -> None:
    """Sibling rules are matched at once, since each element that a pass removes makes new neighbours."""
    page.sheets = _sheets(page.document)
    page.hiding_selectors, page.openable = _apply_sibling_rules(page.body, page.sheets)


def fill_templates(page: VisiblePage) -> None:
    if _fill_templates(page.body):
        # A shadow tree brings sheets and elements of its own.
        read_sheets(page)


def remove_non_text(page: VisiblePage) -> None:
    if page.options.explain:
        page.body.remove("script, style")
        outermost = f":is({_NEVER_TEXT}):not(:is({_NEVER_TEXT}) *)"
        page.note_dropped("non_text", page.body.select(outermost))
    page.body.remove(_NEVER_TEXT)


def remove_hidden(page: VisiblePage) -> None:
    page.hidden = _take_out(page.body, page.hiding_selectors, page.openable, page.index, page.note_dropped)


def remove_unseen(root: Element, selectors: list[str]) -> None:
    """Both passes, for a part of a page whose other style sheets hide these selectors."""
    _fill_templates(root)
    own_selectors, openable = _apply_sibling_rules(root, _sheets(root))
    root.remove(_NEVER_TEXT)
    _take_out(root, selectors + own_selectors, openable, Index(root), lambda reason, parts: None)


def _apply_sibling_rules(root: Element, sheets: list[str]) -> tuple[list[str], set[Element]]:
    """Marks what they hide. Returns the other hiding selectors, and what a ticked box shows."""
    rules = styles.read_rules(sheets)
    for element in sibling_rules.hidden_by_siblings(root, rules):
        if element.attr("hidden") is None:
            element.attrs["hidden"] = ""
    return rules.hiding, set(sibling_rules.opened_by_boxes(root, rules))


def _sheets(root: Document | Element) -> list[str]:
    return [style.text for style in root.iter_elements("style") if _applies_on_screen(style)]


def _take_out(
    body: Element,
    selectors: list[str],
    openable: Collection[Element],
    index: Index,
    note: Callable[[str, Iterable[Node]], None],
) -> list[Hidden]:
    """Returns the hidden elements, in case they are the page."""
    hidden = _find_hidden(body, selectors, index)
    controls = Controls(body, hidden, openable)
    taken = []
    for element in hidden:
        # An element has no parent once the hidden cell that held it has been cleared.
        if element.parent is None or (element.tag != "noscript" and controls.can_reveal(element)):
            continue
        if element.tag in ("td", "th"):
            # The cell keeps its place, so that its neighbours stay under their headers.
            note("hidden", [element])
            element.clear()
        else:
            taken.append(Hidden(element, Comment("")))
            element.replace_with(taken[-1].place)
    note("teaser", controls.read_more.spent)
    for node in controls.read_more.spent:
        node.extract()
    return taken


def restore(page: VisiblePage, parts: list[Hidden]) -> None:
    """Put parts back, along with the hidden elements that enclose them."""
    waiting = dict(page.hidden)
    for part in parts:
        element: Node | None = part.element
        while isinstance(element, Element) and (place := waiting.pop(element, None)) is not None:
            element.tag = "div" if element.tag == "noscript" else element.tag
            place.replace_with(element)
            *_, element = element.ancestors
    page.hidden = [part for part in page.hidden if part.element in waiting]


def _applies_on_screen(style: Element) -> bool:
    parent = style.parent
    in_noscript = isinstance(parent, Element) and parent.tag == "noscript"
    return not in_noscript and style.attr("media") in (None, "", "all", "screen")


def _find_hidden(body: Element, selectors: list[str], index: Index) -> dict[Element, None]:
    classes_only = set(filter(_ONE_CLASS.fullmatch, selectors))
    names = _HIDING_CLASSES | {selector[1:] for selector in classes_only}
    hidden = dict.fromkeys(body.select("[hidden],[popover],noscript,dialog:not([open])"))
    spoken = (
        entry for entry in index.containing(("-only", "hidden", "screen")) if is_for_screen_readers(entry[0])
    )
    for classes, elements in (*index.named(names), *spoken):
        if not _SHOWN_ON_WIDE_SCREENS.search(classes):
            hidden.update(dict.fromkeys(elements))
    if others := [selector for selector in selectors if selector not in classes_only]:
        hidden.update(dict.fromkeys(body.select(",".join(others))))
    animations = Animations(body)
    for style, elements in index.by_style:
        if styles.hides(style):
            hidden.update({one: None for one in elements if not _is_seen_anyway(one, style, animations)})
    return hidden


def _is_seen_anyway(element: Element, style: str, animations: Animations) -> bool:
    if styles.only_resets_font(style) and _sets_font_again(element):
        return True
    may_fade_in = "opacity" in style or "visibility" in style
    return may_fade_in and styles.hides_only_by(animations.properties_of(element), style)


def _sets_font_again(element: Element) -> bool:
    return element.select_one("[style*=font-size], div[class] + div[class]") is not None


def _fill_templates(body: Element) -> bool:
    """Do what the browser would: attach shadow trees, and move React's streamed parts into their slots.

    Returns whether there was a shadow tree.
    """
    slots, has_shadow = {}, False
    # Inner shadow trees first, so that each slot is filled by its own host.
    for template in reversed(list(body.iter_elements("template"))):
        if template.attr("shadowrootmode") or template.attr("shadowroot"):
            _attach_shadow(template)
            has_shadow = True
        elif name := template.attr("id"):
            slots[name] = template
    for segment in body.select("[hidden][id*='S:']") if slots else ():
        found = _REACT_SEGMENT.fullmatch(segment.attr("id") or "")
        slot = found and (
            slots.pop(f"{found[1]}B:{found[2]}", None) or slots.pop(f"{found[1]}P:{found[2]}", None)
        )
        if slot and slot.parent and segment.parent and segment not in slot.ancestors:
            # Only a boundary has a notice. After a mere part come the other parts of its boundary.
            if "B:" in (slot.attr("id") or ""):
                _remove_placeholder(slot)
            slot.replace_with(*segment)
    return has_shadow


def _remove_placeholder(slot: Element) -> None:
    """Drop the loading notice, which runs from the slot to React's closing comment."""
    if not (isinstance(opening := slot.previous_sibling, Comment) and opening.data == "$?"):
        return
    notice: list[Node] = []
    for node in slot.next_siblings:
        if isinstance(node, Comment) and node.data == "/$":
            for part in notice:
                part.extract()
            return
        if isinstance(node, Comment) and node.data == "$?":
            return
        notice.append(node)


def _attach_shadow(template: Element) -> None:
    """Replace the host's children by the template's, with each slot filled. What no slot takes is unseen."""
    host = template.parent
    if not isinstance(host, Element):
        return
    assigned: defaultdict[str, list[Node]] = defaultdict(list)
    for node in list(host):
        if node != template:
            node.extract()
            if isinstance(node, Element | Text):
                assigned[(node.attr("slot") or "") if isinstance(node, Element) else ""].append(node)
    template.replace_with(*[node for fragment in template for node in fragment])
    for slot in host.select("slot"):
        # Renamed, so that the hosts around this one do not fill it again.
        slot.tag = "span"
        if nodes := assigned.pop(slot.attr("name") or "", None):
            slot.clear()
            slot.extend(nodes)
