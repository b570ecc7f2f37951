"""Just enough CSS to know what a page's own styles hide, strike or keep in lines."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from turbohtml import Element
from turbohtml.cssom import StyleDeclaration

from fetchway.extraction.html.visibility import animations

# Larger sheets are frameworks and bundles. Reading them would take longer than the rest of the page.
_MAX_SHEET_LENGTH = 10_000
_MAX_TOTAL_LENGTH = 20_000
_MAX_DECLARATIONS_LENGTH = 2000
_MAX_SELECTORS = 100

# The values of a property are matched from their start, in lower case and without spaces.
Patterns = dict[str, re.Pattern[str]]


def _patterns(*rules: tuple[str, str]) -> Patterns:
    return {name: re.compile(values) for names, values in rules for name in names.split()}


_ZERO = r"(?:0*\.)?0++(?:[a-z]+|%)?$"
_FAR_BACK = r"-(?:\d{4}|999|\d{3,}(?:r?em|v[wh]))"
_UNDISPLAYED = _patterns(("display", "none"), ("visibility content-visibility", "hidden|collapse"))
_OUT_OF_SIGHT = _patterns(
    ("font-size", rf"{_ZERO}|(?:1|0?\.\d+)p[xt]|0?\.0\d*r?em|\d%"),
    ("font", "0[/a-z]"),
    ("left right", rf"{_FAR_BACK}|9999|\d{{5}}|\d{{3}}vw"),
    ("top bottom text-indent margin-left margin-top", _FAR_BACK),
    ("inset inset-block inset-block-start inset-block-end", _FAR_BACK),
    ("inset-inline inset-inline-start inset-inline-end", _FAR_BACK),
    ("transform", r"translate[xy]?\(-(?:9999|\d{5})|scale\(0\)"),
    ("clip", r"rect\([01](?:px)?,?[01]"),
    ("clip-path", r"inset\((?:50|100)%"),
)
_DISPLAY = re.compile(
    r"none|(?:inline-?)?(?:block|flex|grid|table)|inline|table-(?:row|cell)|contents|list-item"
)
_CLIPPED = _patterns(("overflow overflow-y", "hidden|clip"))
_NO_ROOM = _patterns(("height width max-height max-width", f"{_ZERO}|1px"))
_TRANSPARENT = _patterns(
    ("opacity", rf"{_ZERO}|0?\.0[0-4]"), ("color", r"transparent|(?:rgb|hsl)a\((?:[\d.%]+,){3}0\)")
)
_PAINTED_TEXT = _patterns(("background-clip -webkit-background-clip", "text"))
_ANIMATED_OR_PAINTED = re.compile("transform|transition|animation|will-change|filter|background-clip")
# Every way to hide has one of these, so a style with none is not parsed.
_WORTH_PARSING = re.compile(r"none|hidden|collapse|font|-\d{3}|9999|\d{5}|vw|scale|clip|opacity|color")
_PIXELS = re.compile(r"(-?\d{1,3})px")
_PLAIN_COLOUR = re.compile(r"[#\w]+")
# As a background, each of these means something other than the colour that it gives to text.
_NO_COLOURS = frozenset({"none", "inherit", "initial", "unset", "revert", "auto"})
_WHITES = frozenset({"white", "#fff", "#ffffff", "rgb(255,255,255)"})

_MAY_HIDE = re.compile(r"none|hidden|transparent|size: ?[01.]|font: ?[01.]|opacity: ?[01.]|-\d{3}|9999|clip")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_FOR_EVERY_SCREEN = re.compile(r"@media (?:only )?(?:screen|all) ?\{")
_UNCONDITIONAL = re.compile(rf"{_FOR_EVERY_SCREEN.pattern}|@layer")
_PART = r"(?:[.#][A-Za-z_][\w-]*+|\[data-[a-z-]++\])"
# One element, or one inside another, named with no state such as `:hover`.
_SIMPLE_SELECTOR = re.compile(
    rf"(?:(?:[a-z][a-z0-9]*+|{_PART})(?: > |>| ))?(?:[a-z][a-z0-9]*+)?({_PART}){{1,2}}", re.ASCII
)
_STATELESS_SELECTOR = re.compile(
    rf"(?:(?:[a-z][a-z0-9]*+{_PART}*+|{_PART}++)(?: ?[>+~] ?| |$)){{1,5}}(?<![ >+~])", re.ASCII
)
_ATTRIBUTE = r"""\[[a-z][a-z-]*+(?:=(?:[a-z][\w-]*+|"[\w -]*+"|'[\w -]*+'))?\]"""
_QUALIFIER = rf"(?:[.#][A-Za-z_][\w-]*+|{_ATTRIBUTE})"
_COMPOUND = rf"(?:[a-z][a-z0-9]*+|\*|{_QUALIFIER}){_QUALIFIER}*+"
# It names no state, and passes through a sibling.
_SIBLING_SELECTOR = re.compile(rf"(?=[^+~]*+[+~]){_COMPOUND}(?:(?: ?[>+~] ?| ){_COMPOUND}){{1,5}}", re.ASCII)
# These elements need no rule to be read rightly.
_SELF_EVIDENT = re.compile(r"(?:^|[ >])(?:del|s|strike|pre|textarea)(?:[.#][\w.-]+)?$|pre[ >]+code$")
_MAX_RULES = 30
_NAME = re.compile(r"[.#\[][\w-]+")
_SHOWS = re.compile(r"display|visibility|opacity|height|animation")


class Rules(NamedTuple):
    """The selectors by which a page's sheets hide and show."""

    # Those that hide always, with no other rule that might show what they name.
    hiding: list[str]
    hiding_after_sibling: list[str]
    # Each rule's list of selectors, as it was written.
    showing: list[str]


def declared_on(element: Element) -> str:
    return (element.attr("style") or "")[:_MAX_DECLARATIONS_LENGTH]


@lru_cache(maxsize=1024)
def hides(declarations: str) -> bool:
    """Whether the declarations keep an element's text from being seen."""
    return _WORTH_PARSING.search(declarations.lower()) is not None and _hides(_parse(declarations))


def conceals(declarations: str) -> bool:
    """Whether they hide in a way that tabs and accordions do not use: by size, place or colour."""
    return _conceals(_parse(declarations))


def only_resets_font(declarations: str) -> bool:
    """Whether a zero font size is all that hides. Layouts use it to close gaps between their children."""
    style = _parse(declarations)
    return style.pop("font-size", "").startswith("0") and not _hides(style)


def hides_only_by(properties: tuple[str, ...], declarations: str) -> bool:
    """Whether the text is seen once a script has changed these properties."""
    if not properties:
        return False
    style = {name: value for name, value in _parse(declarations).items() if name not in properties}
    # What takes no clicks is an overlay that waits for something else.
    return style.get("pointer-events") != "none" and not _hides(style)


def _parse(declarations: str) -> dict[str, str]:
    """Each property's winning value."""
    style = StyleDeclaration.parse(declarations.lower())
    values = {name: "".join(style[name].split()) for name in style}
    # A browser ignores a value that it does not know, so that one cannot undo an earlier `none`.
    if not _DISPLAY.fullmatch(values.get("display", "none")) and "; display: none" in f"; {style.text}":
        values["display"] = "none"
    return values


def _has(style: dict[str, str], patterns: Patterns) -> bool:
    return any(patterns[name].match(style[name]) for name in style.keys() & patterns.keys())


def _hides(style: dict[str, str]) -> bool:
    if _has(style, _UNDISPLAYED) or _conceals(style):
        return True
    if _has(style, _CLIPPED) and _has(style, _NO_ROOM) and not any("padding-" in name for name in style):
        return True
    return _has(style, _TRANSPARENT) and not any(map(_ANIMATED_OR_PAINTED.search, [*style, *style.values()]))


def _conceals(style: dict[str, str]) -> bool:
    return _has(style, _OUT_OF_SIGHT) or _is_pushed_left(style) or _has_its_background_colour(style)


def _is_pushed_left(style: dict[str, str]) -> bool:
    if style.get("position") not in ("absolute", "fixed"):
        return False
    left, width = _PIXELS.match(style.get("left", "")), _PIXELS.match(style.get("width", ""))
    return bool(left and width and -int(left[1]) >= max(int(width[1]), 100))


def _has_its_background_colour(style: dict[str, str]) -> bool:
    colour = style.get("color", "")
    backgrounds = {style.get("background"), style.get("background-color")}
    if colour in _WHITES:
        return not backgrounds.isdisjoint(_WHITES)
    if colour in _NO_COLOURS or (colour == "transparent" and _has(style, _PAINTED_TEXT)):
        return False
    return colour in backgrounds and _PLAIN_COLOUR.fullmatch(colour) is not None


def selectors_declaring(declaration: re.Pattern[str], sheets: Iterable[str]) -> list[str]:
    """The selectors of the unconditional rules with a declaration. Only those rules are parsed."""
    selectors = []
    for sheet in sheets:
        depth = position = 0
        for found in islice(declaration.finditer(sheet), _MAX_RULES):
            if (opening := sheet.rfind("{", position, found.start())) < 0:
                continue
            depth += sheet.count("{", position, opening) - sheet.count("}", position, opening)
            start = max(
                sheet.rfind("}", position, opening), sheet.rfind("{", position, opening), position - 1
            )
            position = opening + 1
            condition = sheet.rfind("@", 0, opening) if depth == 1 else -1
            applies = depth <= 0 or (condition >= 0 and _UNCONDITIONAL.match(sheet, condition))
            if applies and sheet.find("}", opening, found.start()) < 0:
                selectors += _COMMENT.sub("", sheet[start + 1 : opening]).rpartition(";")[2].split(",")
            depth += 1
    names = dict.fromkeys(" ".join(selector.split()) for selector in selectors)
    usable = (
        name for name in names if _STATELESS_SELECTOR.fullmatch(name) and not _SELF_EVIDENT.search(name)
    )
    return list(islice(usable, _MAX_SELECTORS))


def names_in(selectors: str) -> list[str]:
    """The classes, ids and attributes, each with its opening sign."""
    return _NAME.findall(selectors)


def sibling_selectors(selectors: Iterable[str]) -> list[str]:
    """Those that pass through a sibling, and are plain enough to be matched."""
    spaced = dict.fromkeys(" ".join(selector.split()) for selector in selectors)
    return list(islice(filter(_SIBLING_SELECTOR.fullmatch, spaced), _MAX_SELECTORS))


def read_rules(sheets: Iterable[str]) -> Rules:
    hidden: dict[str, str] = {}
    after_sibling: list[str] = []
    showing: list[str] = []
    room = _MAX_TOTAL_LENGTH
    for sheet in sheets:
        if len(sheet) > min(room, _MAX_SHEET_LENGTH):
            continue
        room -= len(sheet)
        hides_here, after_sibling_here, shows_here = _hidden_and_shown(sheet)
        hidden.update(hides_here)
        after_sibling += after_sibling_here
        showing += shows_here
    shown = set(names_in(" ".join(showing))) if hidden else set()
    hiding = [selector for selector, name in hidden.items() if name not in shown]
    return Rules(hiding[:_MAX_SELECTORS], sibling_selectors(after_sibling), showing)


@lru_cache(maxsize=64)
def _hidden_and_shown(sheet: str) -> tuple[dict[str, str], list[str], list[str]]:
    """Each hiding selector with its last name, those through a sibling, and the selectors that may show.

    A site repeats its sheets.
    """
    hidden: dict[str, str] = {}
    after_sibling = []
    showing = []
    depth = 0
    # Split here because turbohtml's StyleSheet skips @media and nested rules, which may show an element
    # again, and tinycss2 takes ten times as long.
    for rule in _FOR_EVERY_SCREEN.sub("", _COMMENT.sub("", sheet)).split("}"):
        depth = max(depth + rule.count("{") - 1, 0)
        conditions, opening, declarations = rule.rpartition("{")
        if not opening:
            continue
        selectors = conditions.rpartition("{")[2].rpartition(";")[2]
        if not _MAY_HIDE.search(declarations) or not hides(declarations[:_MAX_DECLARATIONS_LENGTH]):
            showing += [selectors] if _SHOWS.search(declarations) else []
        elif depth == 0:
            for selector in selectors.split(","):
                simple = _SIMPLE_SELECTOR.fullmatch(selector.strip())
                if simple and not hides_only_by(animations.properties_named_by(simple[1]), declarations):
                    hidden[simple[0]] = simple[1].rstrip("]")
                elif ("+" in selector or "~" in selector) and not hides_only_by(
                    animations.properties_named_by(selector), declarations
                ):
                    after_sibling.append(selector)
    return hidden, after_sibling, showing
