"""The words that pictures carry: alternative text, and the labels of inline SVG."""

import re
from itertools import islice

from turbohtml import Element, Node, Text

from fetchway.extraction.cleaning import one_line
from fetchway.extraction.html.elements.icons import write_icon

_MAX_ALT_LENGTH = 400
_MAX_EMOJI_LENGTH = 8
_MIN_DESCRIPTION_WORDS = 4
# On a page with more, a picture that stands alone is most often a stock photograph or a teaser.
_FEW_PICTURES = 6
_DECORATION = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp)\b|^https?:|\b(?:logo|flag|avatar|thumbnail|spacer|bullet|divider|decorative)\b"
    r"|^(?:image|img|photo|picture|icon|banner|alt|null|undefined|arrow)[\W\d_]*$"
    r"|^screen ?shot \d|^(?=\S*\d)[\da-f]{8}",
    re.IGNORECASE,
)
_DECORATIVE = "[role=presentation], [role=none], [aria-hidden=true], [class*=avatar], [class*=logo]"
_INFORMS = re.compile(
    r"\b(?:(?:flow)?chart|graph|diagram|plot|histogram|schema(?:tic)?)s?\b|^(?:map|table|figure)\b"
    r"|\d ?(?:%|percent)|[$€£]\d",
    re.IGNORECASE,
)
_ADMONITION = re.compile(r"\[?(?:warning|caution|danger|important)\]?:?", re.IGNORECASE)
_CALLOUT = "pre img, [class*=callout], [src*=callout]"
_WRAPPERS = frozenset({"a", "span", "picture", "b", "strong", "em", "i", "kbd"})
_INLINE = _WRAPPERS | {"code"}
_TO_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp)(?:\?|$)", re.IGNORECASE)
_NO_DIAGRAM = "button, [class*=logo], .katex, svg > *"
_LABELS = ("text", "foreignobject")
_NOT_DRAWN = (
    "defs, symbol, clipPath, mask, pattern, marker, metadata, title, desc, switch > foreignObject ~ *, "
    "[display=none], [visibility=hidden], [opacity='0'], [fill-opacity='0']:is(text, tspan), "
    "[font-size='0'], text:is([fill=none], [fill=transparent]):not([stroke])"
)


def write_alternative(image: Element, picture_count: int) -> None:
    """The image keeps its attributes, so that whatever hides it hides its text too."""
    if not (name := (image.attr("alt") or "").strip()) or len(name) > _MAX_ALT_LENGTH:
        return
    if _is_callout(image, name):
        text = f"({name})"
    else:
        text = name if _is_emoji(name) else _meaning(image, name, picture_count)
    if text:
        image.tag = "span"
        image.append(Text(text))


def _is_callout(image: Element, name: str) -> bool:
    """A numbered marker that ties a line of code to its note. Its bare digits would read as code."""
    return name.isdecimal() and len(name) <= 2 and image.matches(_CALLOUT)


def _is_emoji(name: str) -> bool:
    return len(name) <= _MAX_EMOJI_LENGTH and min(name) >= "\u2000" and not any(map(str.isalnum, name))


def _meaning(image: Element, name: str, picture_count: int) -> str:
    place, parent = image, image.parent
    while isinstance(parent, Element) and parent.tag in _WRAPPERS and not parent.text.strip():
        place, parent = parent, parent.parent
    if not isinstance(parent, Element) or parent.tag in ("a", "button", "noscript"):
        return ""
    before, after = _words(place.previous_sibling), _words(place.next_sibling)
    stands_for_words = bool(before.strip() or after.strip()) or parent.tag in ("h2", "h3", "h4", "dt", "th")
    is_item = parent.tag == "li" and place is image and picture_count <= _FEW_PICTURES
    if _ADMONITION.fullmatch(name):
        stands_for_words = True
    if not (stands_for_words or is_item or _is_description(image, name, picture_count)):
        return ""
    is_speck = image.attr("width") in ("0", "1") or image.attr("height") in ("0", "1")
    if is_speck or _DECORATION.search(name) or image.matches(_DECORATIVE) or _is_repeated(name, parent):
        return ""
    name = one_line(name)
    if before.strip() or (len(name) <= 30 and (stands_for_words or parent.tag == "li")):
        return " " * before[-1:].isalnum() + name + " " * after[:1].isalnum()
    return f" [Image: {name}] "


def _words(node: Node | None) -> str:
    if isinstance(node, Text):
        if node.data.isspace() and isinstance(beyond := node.next_sibling, Element) and beyond.tag in _INLINE:
            return " " + beyond.text[:100]
        return node.data
    return node.text if isinstance(node, Element) and node.tag in _INLINE else ""


def _is_description(image: Element, name: str, picture_count: int) -> bool:
    """Whether a picture on its own says something. Most only repeat a title, or lead to another page."""
    words = name.count(" ") + 1 if name.isascii() else max(name.count(" ") + 1, len(name.encode()) // 7)
    is_rare = picture_count <= _FEW_PICTURES and words >= _MIN_DESCRIPTION_WORDS
    if not is_rare and (words < 3 or not _INFORMS.search(name)):
        return False
    link = image.closest("a[href]")
    if is_rare and image.matches("p > a > *"):
        return True
    return link is None or _TO_PICTURE.search(link.attr("href") or "") is not None


def _is_repeated(name: str, parent: Element) -> bool:
    start = name[:40].lower()
    holders = (parent, *islice(parent.ancestors, 2 if len(name) > 20 else 0))
    return any(start in " ".join(islice(holder.stripped_strings, 12)).lower() for holder in holders)


def write_labels(drawing: Element) -> None:
    """Turn a diagram into its labels, one on each line. An icon stays an `svg`, and is removed later."""
    if next(drawing.iter_elements(_LABELS), None) is None:
        write_icon(drawing)
        return
    if drawing.attr("aria-hidden") == "true" or drawing.closest(_NO_DIAGRAM) is not None:
        return
    drawing.remove(_NOT_DRAWN)
    labels = [label for label in drawing.iter_elements(_LABELS) if label.text.strip()]
    if len(labels) < 2 and (sum(len(label.text.strip()) for label in labels) < 4 or drawing.matches("a *")):
        return
    for line in drawing.select("tspan[x], tspan[dy]"):
        line.insert_before(Text(" "))
    for block in drawing.select("div, p, svg"):
        block.tag = "span"
        block.append(Text(" "))
    for label in labels:
        label.append(Element("br"))
    drawing.tag = "div"
