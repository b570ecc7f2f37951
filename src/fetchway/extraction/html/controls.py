"""What form controls show: ticks, and values that are there to be copied."""

import re

from turbohtml import Element, Text

from fetchway.extraction.html import styles

# Style sheets use unseen boxes to open menus and tabs without scripts.
_SWITCHES_LAYOUT = re.compile(
    r"(?<![a-z])(?:tab(?!le)|nav|toc)|toggle|menu|drawer|dropdown|trigger|collaps|accordi|modal",
    re.IGNORECASE,
)
_IN_TEXT = ":is(p, li, dd, td) > *, :is(p, li, dd, td) > :is(label, span) > *"
_TEXT_TYPES = frozenset({"", "text", "url", "email", "tel", "number", "date", "time", "datetime-local"})


def write_input(control: Element) -> None:
    kind = (control.attr("type") or "").lower()
    if kind in ("checkbox", "radio"):
        if _is_seen_box(control):
            control.replace_with(Text(_tick(control.attr("checked") is not None)))
    elif kind in _TEXT_TYPES and (value := (control.attr("value") or "").strip()) and _is_to_read(control):
        control.tag = "span"
        control.append(Text(f" {value} "))


def write_textarea(control: Element) -> None:
    # Scripts keep templates and data in text areas that their style sheets hide.
    text = control.text.strip()
    may_be_store = text.startswith(("<", "{", "[")) and control.matches(
        ":is([id], [class]):not([rows], [cols])"
    )
    if text and (_is_fixed(control) or not may_be_store):
        control.tag = "pre"


def write_choice(control: Element) -> None:
    """A list that stands on its own is a menu, of languages or of orders to sort in."""
    if not (_is_fixed(control) or control.matches(_IN_TEXT)):
        return
    chosen = control.select("option[selected]")
    if not chosen and _is_to_read(control) and control.attr("multiple") is None:
        chosen = control.select("option")[:1]
    # An option without a value is a prompt, such as "Choose one".
    if text := ", ".join(option.text.strip() for option in chosen if option.attr("value") != ""):
        control.tag = "span"
        control.text = f" {text} "


def write_aria_box(control: Element) -> None:
    state = control.attr("aria-checked")
    if state in ("true", "false") and control.select_one("input") is None:
        control.tag = "span" if control.tag == "button" else control.tag
        control.insert(0, Text(_tick(state == "true")))


def _tick(is_checked: bool) -> str:
    return " [x] " if is_checked else " [ ] "


def _is_fixed(control: Element) -> bool:
    return control.attr("readonly") is not None or control.attr("disabled") is not None


def _is_to_read(control: Element) -> bool:
    """A form's own fields mostly hold prompts, such as "Your name"."""
    return _is_fixed(control) or control.closest("form, [role=search]") is None


def _is_seen_box(control: Element) -> bool:
    in_tabs = ":is([class*=tab-set], .tabbed-set, .tabs) > *"
    if control.matches(f"[hidden], [aria-hidden=true], [role=button], {in_tabs}"):
        return False
    if styles.hides(styles.declared_on(control)):
        return False
    names = " ".join(control.attr(name) or "" for name in ("class", "id", "name"))
    is_labelled = isinstance(after := control.next_sibling, Text) and bool(after.data.strip())
    return is_labelled or _is_fixed(control) or not _SWITCHES_LAYOUT.search(names)
