"""Removes what a person cannot see, since that is where instructions to agents hide."""

import re
from dataclasses import dataclass

from turbohtml import Comment, Document, Element, Node

from fetchway.extraction.html import appearance, styles
from fetchway.extraction.html.disclosures import Controls, is_for_screen_readers
from fetchway.extraction.html.entrances import Entrances
from fetchway.extraction.html.shadow import attach_shadow

_NEVER_TEXT = (
    "script style template svg iframe object embed canvas video audio select textarea datalist noframes "
    "noembed img input source link meta wbr title rt rp"
).replace(" ", ",")
# MediaWiki's edit links and VitePress's line numbers are seen, but are no part of the text.
_HIDING_CLASSES = frozenset(
    {"hidden", "hide", "d-none", "is-hidden", "invisible", "mw-editsection", "line-numbers-wrapper"}
)
_SHOWN_ON_WIDE_SCREENS = re.compile(
    r":!?(?:block|flex|grid|inline|table|contents|visible)|\bd-(?:sm|md|lg|xl)-(?!none)"
)
_ONE_CLASS = re.compile(r"\.[\w-]+")
_REACT_SEGMENT = re.compile(r"(.*)S:([0-9a-f]+)")


@dataclass(frozen=True)
class Withheld:
    """An element that was taken out of the tree, and the mark left in its place."""

    element: Element
    place: Comment


def apply_sheets(document: Document, body: Element) -> list[str]:
    """Take out scripts and media, and write what the style sheets show. Returns the selectors that hide."""
    sheets = _take_sheets(document, body)
    appearance.rewrite_by_sheets(body, sheets)
    return styles.hiding_selectors(sheets)


def remove_unseen(body: Element, selectors: list[str]) -> None:
    """For a part of a page whose other sheets have been read, and hide these selectors."""
    withhold_hidden(body, selectors + styles.hiding_selectors(_take_sheets(body, body)))


def _take_sheets(root: Document | Element, body: Element) -> list[str]:
    _fill_templates(body)
    sheets = [style.text for style in root.iter_elements("style") if _applies_on_screen(style)]
    body.remove(_NEVER_TEXT)
    return sheets


def withhold_hidden(body: Element, selectors: list[str]) -> list[Withheld]:
    """Take out hidden elements. They are returned, in case they are the page."""
    hidden = _hidden_elements(body, selectors)
    controls = Controls(body, hidden)
    withheld = []
    for element in hidden:
        # An element has no parent once the hidden cell that held it has been cleared.
        if element.parent is None or (element.tag != "noscript" and controls.can_reveal(element)):
            continue
        if element.tag in ("td", "th"):
            # The cell keeps its place, so that its neighbours stay under their headers.
            element.clear()
        else:
            withheld.append(Withheld(element, Comment("")))
            element.replace_with(withheld[-1].place)
    controls.tidy()
    return withheld


def restore(parts: list[Withheld], withheld: list[Withheld]) -> None:
    """Put parts back, along with the withheld elements that enclose them."""
    waiting = {part.element: part.place for part in withheld}
    for part in parts:
        element: Node | None = part.element
        while isinstance(element, Element) and (place := waiting.pop(element, None)) is not None:
            element.tag = "div" if element.tag == "noscript" else element.tag
            place.replace_with(element)
            *_, element = element.ancestors


def _applies_on_screen(style: Element) -> bool:
    parent = style.parent
    in_noscript = isinstance(parent, Element) and parent.tag == "noscript"
    return not in_noscript and style.attr("media") in (None, "", "all", "screen")


def _hidden_elements(body: Element, selectors: list[str]) -> dict[Element, None]:
    classes_only = set(filter(_ONE_CLASS.fullmatch, selectors))
    names = _HIDING_CLASSES | {selector[1:] for selector in classes_only}
    hidden = dict.fromkeys(body.select("[hidden],[popover],noscript,dialog:not([open])"))
    # For each value of `class`: whether it hides, and what else it tells.
    verdicts: dict[str, tuple[bool, appearance.Rewrite | None]] = {}
    rewrites = []
    for element in body.select("[class]"):
        if not (classes := element.attr("class")):
            continue
        if (verdict := verdicts.get(classes)) is None:
            is_named = not names.isdisjoint(classes.split()) or is_for_screen_readers(classes)
            is_hidden = is_named and not _SHOWN_ON_WIDE_SCREENS.search(classes)
            verdict = verdicts[classes] = (is_hidden, appearance.rewrite_for(classes))
        if verdict[0]:
            hidden[element] = None
        elif verdict[1]:
            rewrites.append((verdict[1], element))
    if others := [selector for selector in selectors if selector not in classes_only]:
        hidden.update(dict.fromkeys(body.select(",".join(others))))
    entrances = Entrances(body)
    for element in body.select("[style]"):
        style = styles.declared_on(element)
        if styles.hides(style) and not _is_seen_anyway(element, style, entrances):
            hidden[element] = None
        appearance.rewrite_by_style(element, style)
    for rewrite, element in rewrites:
        rewrite(element)
    return hidden


def _is_seen_anyway(element: Element, style: str, entrances: Entrances) -> bool:
    if styles.only_resets_font(style) and _sets_font_again(element):
        return True
    may_fade_in = "opacity" in style or "visibility" in style
    return may_fade_in and styles.hides_only_by(entrances.properties_of(element), style)


def _sets_font_again(element: Element) -> bool:
    return element.select_one("[style*=font-size], div[class] + div[class]") is not None


def _fill_templates(body: Element) -> None:
    """Do what the browser would: attach shadow trees, and move React's streamed parts into their slots."""
    slots = {}
    # Inner shadow trees first, so that each slot is filled by its own host.
    for template in reversed(list(body.iter_elements("template"))):
        if template.attr("shadowrootmode") or template.attr("shadowroot"):
            attach_shadow(template)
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
