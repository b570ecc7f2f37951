"""Tells the hidden elements that a visitor can open from those that stay hidden."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice

from turbohtml import Element, Node

from fetchway.extraction.html.visibility import styles
from fetchway.extraction.html.visibility.read_more import ReadMore

_FOR_SCREEN_READERS = re.compile(
    r"(?:^|\s)(?:(?:[a-z]{1,5}-)?(?<!not-)(?:sr-only|visually-?hidden|screen-reader-(?:text|only))|offscreen)"
    r"(?!\S)"
)
# Searched in lower case, and with no look-behind in front, which is several times quicker.
_OPENABLE = re.compile(
    r"tab(?<![a-z]tab)(?!le)|accordi|collaps|faq|answer|toggle|spoiler|expand|pane\b|more-?(?:text|content)"
    r"|slide|carousel"
)
_OPENABLE_GROUP = re.compile(r"tab(?<![a-z]tab)(?!le)|accordi|faq|spoiler")
_TARGET_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "data-tab", "popovertarget", "href")
_QUOTED_NAME = re.compile(r"""['"]#?([\w-]+)['"]""")
# A handler that can reach the next element, or whose name says that it opens something.
_OPENING_SCRIPT = re.compile(
    r"sibling|\.next\(|parent|closest|\(this[,)]|toggl|expand|collaps|reveal|show|open|hide|fold|slide"
    r"|switch|accordi|faq|answer|spoiler|more|detail"
)
_OTHER_COMMAND = re.compile(
    r"window\.open|^\s*+(?:return )?open\(|location|history\.|document\.(?:body|documentelement)|alert\("
    r"|track|analytics|gtag|datalayer|\b(?:_gaq|ga|fbq|log)\b|copy|clipboard|share|print|submit|modal|dialog"
    r"|theme"
)
_CLICKABLE = "[onclick], [role=button], [tabindex='0'], [style*=pointer], [class*=pointer]"
_MAX_SCRIPT_LENGTH = 1000
_MAX_QUESTION_LENGTH = 200
_MAX_QUESTION_STRINGS = 6


def is_for_screen_readers(classes: str) -> bool:
    return _FOR_SCREEN_READERS.search(classes) is not None


class Controls:
    """Knows which hidden elements a tab, an accordion or a link would open."""

    def __init__(self, body: Element, hidden: Collection[Element], openable: Collection[Element]) -> None:
        self._body = body
        self._hidden = hidden
        self._openable = openable
        self.read_more = ReadMore(hidden)

    @cached_property
    def _targets(self) -> set[str]:
        targets: list[str] = []
        for control in self._body.select(
            "[aria-controls],[data-target],[data-bs-target],[data-tab],[popovertarget],[onclick],a[href^='#']"
        ):
            if script := control.attr("onclick"):
                targets += _QUOTED_NAME.findall(script)
            targets += filter(None, map(control.attr, _TARGET_ATTRIBUTES))
        return set(" ".join(targets).replace("#", "").split())

    def can_reveal(self, element: Element) -> bool:
        classes, name = element.attr("class") or "", element.attr("id") or ""
        if is_for_screen_readers(classes):
            return False
        if element.attr("hidden") == "until-found" or element.attr("role") == "tabpanel":
            return True
        if element in self._openable:
            return True
        if (style := styles.declared_on(element)) and styles.conceals(style):
            return False
        if _OPENABLE.search(f"{classes} {name}".lower()) or (name and name in self._targets):
            return True
        before, after = _neighbour(element.previous_siblings), _neighbour(element.next_siblings)
        if before is not None and (_opens_its_neighbour(before, element, after) or self._runs_opener(before)):
            return True
        # Text that is merely transparent keeps its room, so it is no closed panel.
        is_transparent = styles.hides(style) and styles.hides_only_by(("color", "opacity"), style)
        if not is_transparent and (
            self.read_more.opens(element) or (before is not None and self._is_answer(before, element, after))
        ):
            return True
        if before is not None and _is_prose(before) and element.tag in ("p", "span"):
            # An aside in a panel's text, not a panel.
            return False
        parent = element.parent
        return isinstance(parent, Element) and bool(_OPENABLE_GROUP.search(_classes(parent)))

    def _runs_opener(self, label: Element) -> bool:
        """Whether a click may open the next element. A script that names its target opens only that."""
        if not (script := (label.attr("onclick") or "")[:_MAX_SCRIPT_LENGTH]):
            return False
        statements = script.lower().split(";")
        if not any(_OPENING_SCRIPT.search(one) and not _OTHER_COMMAND.search(one) for one in statements):
            return False
        names = set(_QUOTED_NAME.findall(script)) - {label.attr("id")}
        return "Sibling" in script or not names or names.isdisjoint(self._ids)

    @cached_property
    def _ids(self) -> set[str | None]:
        return {element.attr("id") for element in self._body.select("[id]")}

    def _is_answer(self, label: Element, panel: Element, after: Element | None) -> bool:
        """A question in a plain element opens its answer if it invites a click, or is one of several."""
        if not self._asks(label) or (after is not None and after.text.strip() and not self._asks(after)):
            return False
        return label.matches(_CLICKABLE) or self._questions[_shape(label, panel)] > 1

    def _asks(self, label: Element) -> bool:
        strings = list(islice(label.stripped_strings, _MAX_QUESTION_STRINGS))
        # A sign such as "+" may follow the question.
        text = "".join(strings).rstrip("+-−–›»>▼▾⌄ ")
        if not text.endswith(("?", "？", "؟")) or len(text) > _MAX_QUESTION_LENGTH:
            return False
        is_link = label.matches("a[href]:not([href^='#'], [href^='javascript:'])")
        return len(strings) < _MAX_QUESTION_STRINGS and not is_link and label not in self._hidden

    @cached_property
    def _questions(self) -> Counter[tuple[str, ...]]:
        pairs = ((_neighbour(panel.previous_siblings), panel) for panel in self._hidden)
        return Counter(
            _shape(label, panel) for label, panel in pairs if label is not None and self._asks(label)
        )


def _shape(label: Element, panel: Element) -> tuple[str, ...]:
    return label.tag, _classes(label), panel.tag


def _classes(element: Element) -> str:
    return (element.attr("class") or "").lower()


def _neighbour(siblings: Iterable[Node]) -> Element | None:
    return next((node for node in islice(siblings, 2) if isinstance(node, Element)), None)


def _is_question(element: Element) -> bool:
    return element.text.rstrip().endswith(("?", "？"))


def _is_prose(element: Element) -> bool:
    return element.matches("p:not([class], [style], [hidden])") and not _is_question(element)


def _opens_its_neighbour(label: Element, panel: Element, after: Element | None) -> bool:
    if label.matches("dt, [aria-expanded], :has(> [aria-expanded])"):
        return True
    if label.tag not in ("button", "h2", "h3", "h4", "h5"):
        return False
    if panel.attr("x-show") is not None or _OPENABLE.search(_classes(label)):
        return True
    # A question whose answer is in plain view opens nothing.
    return _is_question(label) and not (after is not None and _is_prose(after))
