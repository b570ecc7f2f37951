"""Removes what a person cannot see, since that is where instructions to agents hide."""

import re
from dataclasses import dataclass
from functools import cached_property

from turbohtml import Comment, Document, Element, Node

from fetchway.extraction.html import styles

_NEVER_TEXT = (
    "script style template svg iframe object embed canvas video audio select textarea datalist noframes "
    "noembed img input source link meta wbr title rt rp"
).replace(" ", ",")
_FOR_SCREEN_READERS = frozenset(
    {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "offscreen"}
)
# MediaWiki's edit links are controls, set inside the headings themselves.
_HIDING_CLASSES = _FOR_SCREEN_READERS | {"hidden", "hide", "d-none", "is-hidden", "mw-editsection"}
_SHOWN_ON_WIDE_SCREENS = re.compile(
    r":!?(?:block|flex|grid|inline|table|contents)|\bd-(?:sm|md|lg|xl)-(?!none)"
)
_OPENABLE = re.compile(
    r"(?<![a-z])tab(?!le)|accordi|collaps|faq|answer|toggle|spoiler|expand|pane\b|more-?(?:text|content)|slide|carousel",
    re.IGNORECASE,
)
_OPENABLE_GROUP = re.compile(r"(?<![a-z])tab(?!le)|accordi|faq|spoiler", re.IGNORECASE)
_TARGET_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "data-tab")
_REACT_SEGMENT = re.compile(r"(.*)S:([0-9a-f]+)")


@dataclass(frozen=True)
class Withheld:
    """An element that was taken out of the tree, and the mark left in its place."""

    element: Element
    place: Comment


def remove_unseen(document: Document, body: Element) -> list[Withheld]:
    """Take out scripts, media and hidden elements. The last are returned, in case they are the page."""
    _fill_templates(body)
    sheets = (style.text for style in document.iter_elements("style") if _applies_on_screen(style))
    selectors = styles.hiding_selectors(sheets)
    body.remove(_NEVER_TEXT)
    controls = _Controls(body)
    withheld = []
    for element in _hidden_elements(body, selectors):
        # An element has no parent once the hidden cell that held it has been cleared.
        if element.parent is None or (element.tag != "noscript" and controls.can_reveal(element)):
            continue
        if element.tag in ("td", "th"):
            # The cell keeps its place, so that its neighbours stay under their headers.
            element.clear()
        else:
            withheld.append(Withheld(element, Comment("")))
            element.replace_with(withheld[-1].place)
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


def _hidden_elements(body: Element, selectors: list[str]) -> list[Element]:
    names = _HIDING_CLASSES | {selector[1:] for selector in selectors if selector[0] == "."}
    hidden = dict.fromkeys(body.select("[hidden],noscript,dialog:not([open])"))
    verdicts: dict[str | None, bool] = {None: False}
    for element in body.iter_elements():
        classes = element.attr("class")
        if (suspect := verdicts.get(classes)) is None and classes is not None:
            suspect = not names.isdisjoint(classes.split()) and not _SHOWN_ON_WIDE_SCREENS.search(classes)
            verdicts[classes] = suspect
        if suspect:
            hidden[element] = None
    if others := [selector for selector in selectors if selector[0] != "."]:
        hidden.update(dict.fromkeys(body.select(",".join(others))))
    for element in body.select("[style]"):
        style = (element.attr("style") or "")[: styles.MAX_DECLARATIONS_LENGTH]
        if styles.hides(style) and not (styles.only_resets_font(style) and _sets_font_again(element)):
            hidden[element] = None
    return list(hidden)


def _sets_font_again(element: Element) -> bool:
    return element.select_one("[style*=font-size], div[class]") is not None


class _Controls:
    """Knows which hidden elements a tab, an accordion or a link would open."""

    def __init__(self, body: Element) -> None:
        self._body = body

    @cached_property
    def _targets(self) -> set[str]:
        targets = set()
        for control in self._body.select(
            "[aria-controls],[data-target],[data-bs-target],[data-tab],a[href^='#']"
        ):
            for name in (*_TARGET_ATTRIBUTES, "href"):
                targets.update((control.attr(name) or "").replace("#", "").split())
        return targets

    def can_reveal(self, element: Element) -> bool:
        classes, name = element.attr("class") or "", element.attr("id") or ""
        if not _FOR_SCREEN_READERS.isdisjoint(classes.split()):
            return False
        if element.attr("hidden") == "until-found" or element.attr("role") == "tabpanel":
            return True
        if _OPENABLE.search(f"{classes} {name}") or (name and name in self._targets):
            return True
        before = element.previous_sibling
        if before is not None and not isinstance(before, Element):
            before = before.previous_sibling
        if isinstance(before, Element) and _opens_its_neighbour(before):
            return True
        parent = element.parent
        return isinstance(parent, Element) and bool(_OPENABLE_GROUP.search(parent.attr("class") or ""))


def _opens_its_neighbour(element: Element) -> bool:
    if element.matches("dt, [aria-expanded], [onclick], :has(> [aria-expanded])"):
        return True
    is_label = element.tag in ("button", "h2", "h3", "h4", "h5")
    return is_label and (
        element.text.rstrip().endswith(("?", "？")) or bool(_OPENABLE.search(element.attr("class") or ""))
    )


def _fill_templates(body: Element) -> None:
    """Do what the browser would: attach shadow trees, and move React's streamed parts into their slots."""
    slots = {}
    for template in list(body.iter_elements("template")):
        if template.attr("shadowrootmode"):
            template.replace_with(*[node for fragment in template for node in fragment])
        elif name := template.attr("id"):
            slots[name] = template
    for segment in body.select("[hidden][id*='S:']") if slots else ():
        found = _REACT_SEGMENT.fullmatch(segment.attr("id") or "")
        slot = found and (
            slots.pop(f"{found[1]}B:{found[2]}", None) or slots.pop(f"{found[1]}P:{found[2]}", None)
        )
        if slot and slot.parent and segment.parent and segment not in slot.ancestors:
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
