"""Just enough CSS to know what a page's own styles hide."""

import re
from collections.abc import Iterable
from functools import lru_cache

from turbohtml import Element

# Larger sheets are frameworks and bundles. Reading them would take longer than the rest of the page.
_MAX_SHEET_LENGTH = 10_000
_MAX_TOTAL_LENGTH = 20_000
_MAX_DECLARATIONS_LENGTH = 2000
_MAX_SELECTORS = 100

_ZERO = r"(?:0*\.)?0++(?:[a-z]+|%)?(?:!important)?;"
_UNDISPLAYED = re.compile(r";(?:display:none|(?:content-)?visibility:(?:hidden|collapse))")
_OUT_OF_SIGHT = re.compile(
    rf";(?:font-size:(?:{_ZERO}|(?:1|0?\.\d+)p[xt]|0?\.0\d*r?em|\d%)|font:0[/a-z]"
    r"|(?:left|right|top|bottom|inset[a-z-]*|text-indent|margin-left|margin-top):"
    r"-(?:\d{4}|999|\d{3,}(?:r?em|v[wh]))"
    r"|(?:left|right):(?:9999|\d{5}|\d{3}vw)|transform:translate[xy]?\(-(?:9999|\d{5})"
    r"|clip:rect\([01](?:px)?,?[01]|clip-path:inset\((?:50|100)%|transform:scale\(0\))"
)
_CLIPPED = re.compile(r";overflow(?:-y)?:(?:hidden|clip)")
_PUSHED_LEFT = re.compile(r"(?=.*;position:(?:absolute|fixed))(?=.*;left:-(\d{3})px)(?=.*;width:(\d{1,3})px)")
_NO_ROOM = re.compile(rf";(?:max-)?(?:height|width):(?:{_ZERO}|1px)")
_TRANSPARENT = re.compile(
    rf";(?:opacity:(?:{_ZERO}|0?\.0[0-4])|color:(?:transparent|(?:rgb|hsl)a\((?:[\d.%]+,){{3}}0\)))"
)
_WHITE = re.compile(r":(?:white|#fff|#ffffff|rgb\(255,255,255\));")
_ANIMATED_OR_PAINTED = re.compile("transform|transition|animation|will-change|filter|background-clip")
_SAME_COLOURS = re.compile(r"(?=.*;color:([#\w]+);)(?=.*;background(?:-color)?:\1;)")
_MAY_HIDE = re.compile(r"none|hidden|transparent|(?:size|font|opacity): ?[01.]|-\d{3}|9999|clip")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_FOR_EVERY_SCREEN = re.compile(r"@media (?:only )?(?:screen|all) ?\{")
_PART = r"(?:[.#][A-Za-z_][\w-]*+|\[data-[a-z-]++\])"
# One element, or one inside another, named with no state such as `:hover`.
_SIMPLE_SELECTOR = re.compile(
    rf"(?:(?:[a-z][a-z0-9]*+|{_PART})(?: > |>| ))?(?:[a-z][a-z0-9]*+)?({_PART}){{1,2}}", re.ASCII
)
_NAME = re.compile(r"[.#\[][\w-]+")
_SHOWS = re.compile(r"display|visibility|opacity|height|animation")


def declared_on(element: Element) -> str:
    return (element.attr("style") or "")[:_MAX_DECLARATIONS_LENGTH]


@lru_cache(maxsize=1024)
def hides(declarations: str) -> bool:
    """Whether the declarations keep an element's text from being seen."""
    style = _squeezed(declarations)
    return bool(
        _UNDISPLAYED.search(style)
        or conceals(declarations)
        or (_CLIPPED.search(style) and "padding-" not in style and _NO_ROOM.search(style))
        or (_TRANSPARENT.search(style) and not _ANIMATED_OR_PAINTED.search(style))
    )


def conceals(declarations: str) -> bool:
    """Whether they hide in a way that tabs and accordions do not use: by size, place or colour."""
    style = _squeezed(declarations)
    pushed = ";left:-" in style and _PUSHED_LEFT.match(style)
    return bool(
        _OUT_OF_SIGHT.search(style)
        or (pushed and int(pushed[1]) >= int(pushed[2]))
        or (";color:" in style and _SAME_COLOURS.match(_WHITE.sub(":white;", style)))
    )


def only_resets_font(declarations: str) -> bool:
    """Whether a zero font size is all that hides. Layouts use it to close gaps between their children."""
    style = _squeezed(declarations)
    return ";font-size:0" in style and not hides(style.replace(";font-size:0", ";-:"))


def _squeezed(declarations: str) -> str:
    return f";{''.join(_COMMENT.sub('', declarations).lower().split())};"


def hiding_selectors(sheets: Iterable[str]) -> list[str]:
    """The class and id selectors that the sheets hide always, with no other rule that might show them."""
    hidden: dict[str, str] = {}
    showing: list[str] = []
    room = _MAX_TOTAL_LENGTH
    for sheet in sheets:
        if len(sheet) > min(room, _MAX_SHEET_LENGTH):
            continue
        room -= len(sheet)
        depth = 0
        for rule in _FOR_EVERY_SCREEN.sub("", _COMMENT.sub("", sheet)).split("}"):
            *conditions, declarations = rule.split("{")
            depth = max(depth + len(conditions) - 1, 0)
            if not conditions:
                continue
            selectors = conditions[-1].rpartition(";")[2]
            if not _MAY_HIDE.search(declarations) or not hides(declarations[:_MAX_DECLARATIONS_LENGTH]):
                showing += [selectors] if _SHOWS.search(declarations) else []
            elif depth == 0:
                for selector in selectors.split(","):
                    if simple := _SIMPLE_SELECTOR.fullmatch(selector.strip()):
                        hidden[simple[0]] = simple[1].rstrip("]")
    shown = set(_NAME.findall(" ".join(showing))) if hidden else set()
    return [selector for selector, name in hidden.items() if name not in shown][:_MAX_SELECTORS]
