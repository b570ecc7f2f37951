"""Answers that a page loads only on a click: taken from its JSON-LD, or else said to be missing."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import islice

from turbohtml import Element, Node, Text, unescape

from fetchway.extraction.cleaning import clean
from fetchway.extraction.html.elements import appearance
from fetchway.extraction.html.index import Index
from fetchway.extraction.html.layout import HEADING_LEVELS, Layout
from fetchway.extraction.html.metadata.json_ld import as_list, name_of
from fetchway.extraction.html.page import VisiblePage
from fetchway.extraction.html.parser import parse
from fetchway.extraction.html.visibility.hidden import remove_unseen
from fetchway.extraction.html.walker import lay_out

_NOT_A_LETTER = re.compile(r"\W+")
_MAX_QUESTION_LENGTH = 300
_MAX_ANSWER_LENGTH = 10_000
_MAX_ANSWERS = 100
_MAX_PANELS = 300
# Notices that a section loads on a click. More would cost tokens and add nothing.
_MAX_NOTICES = 3
_COMPARED_LENGTH = 60
# The panels of these are menus and filters.
_FRAME = "nav, aside, footer, form, [role=navigation], [role=search]"
_HOLDS_ONLY_A_LINE = frozenset({*HEADING_LEVELS, "p", "summary", "dt", "legend"})


def fill_empty_panels(page: VisiblePage) -> None:
    if page.empty_panels:
        page.notices = _Answers(page).fill_panels(page.empty_panels)


def fill_bare_questions(page: VisiblePage) -> None:
    if "FAQPage" in page.metadata.types and _Answers(page).fill_gaps(page.layout):
        lay_out(page)


class _Answers:
    """The answers in a page's JSON-LD. Each is used once, and only under its own visible question."""

    def __init__(self, page: VisiblePage) -> None:
        metadata, self._body, self._selectors = page.metadata, page.body, page.hiding_selectors
        self._unused: dict[str, str] = {}
        for thing in metadata.things if "FAQPage" in metadata.types else ():
            answer = next(iter(as_list(thing.get("acceptedAnswer"))), None)
            text = answer.get("text") if isinstance(answer, dict) else None
            is_usable = isinstance(text, str) and len(text) <= _MAX_ANSWER_LENGTH
            if is_usable and len(self._unused) < _MAX_ANSWERS and (key := _key(name_of(thing) or "")):
                self._unused[key] = str(text)
        self._questions = frozenset(self._unused)

    def fill_panels(self, panels: list[Element]) -> list[Element]:
        """For closed panels that are empty in the markup. Returns the notices, at most one an accordion."""
        groups: defaultdict[Node, list[tuple[Element, str]]] = defaultdict(list)
        for panel in panels[:_MAX_PANELS]:
            if not (label := _label_of(panel)) or self._body not in panel.ancestors:
                continue
            if (answer := self._take(_key(label))) is not None:
                panel.append(answer)
            elif panel.closest(_FRAME) is None:
                *_, accordion = islice(panel.ancestors, 2)
                groups[accordion].append((panel, label))
        questions_first = sorted(groups.values(), key=lambda group: not group[-1][1].endswith(("?", "？")))
        notices = []
        for group in questions_first[:_MAX_NOTICES]:
            which = "this section" if len(group) == 1 else f"{len(group)} sections above"
            notices.append(Element("p", children=[Text(f"[The text of {which} loads only on a click.]")]))
            group[-1][0].append(notices[-1])
        return notices

    def fill_gaps(self, layout: Layout) -> bool:
        """For questions with nothing under them. Returns whether the tree has changed."""
        if not self._unused:
            return False
        asked = {
            index: key
            for index, block in enumerate(layout.blocks)
            if len(block.text) <= _MAX_QUESTION_LENGTH
            and 2 * block.link_length < len(block.text)
            and (key := _key(block.text)) in self._questions
        }
        gaps: list[range] = []
        for index in asked:
            after = index + 1
            if (
                after < len(layout.blocks)
                and after not in asked
                and self._is_control(layout.blocks[after].text)
            ):
                after += 1
            if (
                after in asked
                or after == len(layout.blocks)
                or (gaps and _ends_list(layout, gaps[-1], index, after))
            ):
                gaps.append(range(index, after))
        shown = _key("".join(block.text for block in layout.blocks)) if gaps else ""
        is_changed = False
        for gap in gaps:
            if (holder := _own_element(layout, gap)) is None or (
                answer := self._take(asked[gap.start])
            ) is None:
                continue
            if _key(answer.text)[:_COMPARED_LENGTH] not in shown:
                (holder.insert_after if holder.tag in _HOLDS_ONLY_A_LINE else holder.append)(answer)
                is_changed = True
        return is_changed

    def _is_control(self, text: str) -> bool:
        return len(text) <= 40 and _key(text) in self._commands

    @cached_property
    def _commands(self) -> set[str]:
        buttons = self._body.iter_elements("button")
        return {"", *(_key("".join(islice(button.stripped_strings, 3))) for button in buttons)}

    def _take(self, question: str) -> Element | None:
        if not (source := self._unused.pop(question, None)):
            return None
        # Templates escape an answer's markup although it is JSON.
        markup = clean(source if "<" in source or "&lt;/" not in source else unescape(source))
        if (answer := next(parse(f"<body>{markup}").iter_elements("body"), None)) is None:
            return None
        remove_unseen(answer, self._selectors)
        appearance.rewrite(answer, [], Index(answer))
        return Element("div", children=list(answer)) if answer.text.strip() else None


def _key(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.casefold())


def _label_of(panel: Element) -> str:
    before = next((node for node in islice(panel.previous_siblings, 3) if isinstance(node, Element)), None)
    if before is None or not before.matches("[aria-expanded=false], :has([aria-expanded=false])"):
        return ""
    return " ".join(islice(before.stripped_strings, 10))


def _ends_list(layout: Layout, earlier: range, index: int, after: int) -> bool:
    """Whether a question follows a bare one, and only a heading or the end of their list follows it."""
    if earlier.stop != index:
        return False
    box = layout.boxes[layout.blocks[index].box]
    while box.start > earlier.start:
        box = layout.boxes[box.parent]
    return after >= box.end or layout.boxes[layout.blocks[after].box].tag in HEADING_LEVELS


def _own_element(layout: Layout, blocks: range) -> Element | None:
    """The outermost element that holds a question, and at most its control."""
    own, position = None, layout.blocks[blocks.start].box
    while position and (box := layout.boxes[position]).start == blocks.start and box.end <= blocks.stop:
        own, position = box.element, box.parent
        if box.tag in ("li", "td", "th"):
            break
    return own
