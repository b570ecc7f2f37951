"""Style rules that reach an element through its siblings, such as `.a + .b` and `#tab:checked ~ .panel`."""

import re
from collections.abc import Iterable

from turbohtml import Element

from fetchway.extraction.html.visibility import styles
from fetchway.extraction.html.visibility.styles import Rules

_COMBINATOR = re.compile(r"[\s>+~]")
_ARGUMENTS = re.compile(r"\([^()]*+\)")
_TAG = re.compile(r"[a-z][a-z0-9]*")
# A sibling rule outranks a rule for one class or tag.
_OUTRANKED = re.compile(r"\.?[\w-]+|\*")
_PSEUDO_ELEMENT = re.compile(r"::|:before|:after")


def hidden_by_siblings(body: Element, rules: Rules) -> list[Element]:
    """The elements that such a rule hides, and no other rule might show."""
    if not rules.hiding_after_sibling:
        return []
    shown = _subjects(rules.showing, set(styles.names_in(" ".join(rules.hiding_after_sibling))))
    matches = body.select(",".join(rules.hiding_after_sibling))
    return [element for element in matches if shown.isdisjoint(_names_of(element))]


def opened_by_boxes(body: Element, rules: Rules) -> list[Element]:
    """The elements that are shown once a checkbox or a radio button is ticked."""
    selectors = styles.sibling_selectors(
        selector.replace(":checked", "")
        for group in rules.showing
        if ":checked" in group
        for selector in group.split(",")
        if ":checked" in selector
    )
    return body.select(",".join(selectors)) if selectors else []


def _subjects(showing: Iterable[str], hiding_names: set[str]) -> set[str]:
    """The names of the elements that these selectors may show, in one state or another."""
    subjects: set[str] = set()
    for group in showing:
        for selector in map(str.strip, _ARGUMENTS.sub("", group).split(",")):
            if _OUTRANKED.fullmatch(selector) or _PSEUDO_ELEMENT.search(selector):
                continue
            *_, subject = _COMBINATOR.split(selector)
            if names := styles.names_in(subject):
                subjects.update(names)
            elif "+" in selector or "~" in selector or not hiding_names.isdisjoint(styles.names_in(selector)):
                subjects.add(tag[0] if (tag := _TAG.match(subject)) else "*")
    return subjects


def _names_of(element: Element) -> list[str]:
    classes = (f".{name}" for name in (element.attr("class") or "").split())
    return ["*", element.tag, f"#{element.attr('id')}", *classes, *(f"[{name}" for name in element.attrs)]
