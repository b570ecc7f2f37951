"""Decides which blocks are the page's content, by one ordered table of steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from fetchway.extraction.content import expand, trim
from fetchway.extraction.content.evidence import Evidence
from fetchway.extraction.content.measures import Mask
from fetchway.extraction.content.model import Model
from fetchway.extraction.content.templates import Template
from fetchway.extraction.html.page import VisiblePage


class Step(NamedTuple):
    name: str
    # The pages that it applies to: those read by their markup alone, those that the model scores, or all.
    pages: Literal["markup", "model", "all"]
    action: Literal["drop", "keep"]
    # Finds the blocks to drop or to keep, given those that are kept so far.
    find: Callable[[Evidence, Mask], Mask]


# At first every block is kept. `python -m benchmarks.extraction --ablation` measures what each step earns.
STEPS = (
    Step("boilerplate_markup", "markup", "drop", lambda page, _: page.markup.boilerplate),
    Step("outside_main", "markup", "drop", lambda page, kept: page.markup.outside(kept)),
    Step("comments", "model", "drop", trim.comments),
    Step("low_probability", "model", "drop", trim.low_probability),
    Step("boilerplate_name", "model", "drop", trim.boilerplate_names),
    Step("gaps", "model", "keep", expand.gaps),
    Step("markup_fallback", "model", "keep", expand.markup_fallback),
    Step("same_slot", "model", "keep", expand.same_slot),
    Step("answers", "model", "keep", expand.answers),
    Step("data_tables", "model", "keep", expand.data_tables),
    Step("headline_and_price", "model", "keep", expand.headline_and_price),
    Step("cards", "model", "keep", expand.cards),
    Step("sections", "model", "keep", expand.sections),
    Step("photo_caption", "model", "drop", trim.photo_captions),
    Step("duplicate", "model", "drop", trim.duplicates),
    Step("replies", "model", "keep", expand.replies),
    Step("forum_signature", "model", "drop", trim.signatures),
    Step("footnotes", "all", "keep", expand.footnotes),
)


@dataclass(frozen=True)
class Selection:
    # The indexes of the content's blocks, in order. There is always one, if the page has any.
    kept: list[int]
    # For each other block, the name of the step that dropped it.
    reasons: dict[int, str]


def select(page: VisiblePage, model: Model | None = None) -> Selection:
    return run_steps(Evidence(page, model), STEPS) if page.layout.blocks else Selection([], {})


def run_steps(page: Evidence, steps: Sequence[Step]) -> Selection:
    pages = ("all", "markup" if page.template is Template.NONE else "model")
    kept = np.ones(len(page.layout.blocks), dtype=bool)
    reasons = np.empty(len(kept), dtype=object)
    for step in steps:
        if step.pages in pages:
            found = step.find(page, kept)
            if step.action == "drop":
                reasons[found & kept] = step.name
            kept = kept & ~found if step.action == "drop" else kept | found
    kept |= not kept.any()
    dropped = np.flatnonzero(~kept)
    return Selection(
        np.flatnonzero(kept).tolist(), dict(zip(dropped.tolist(), reasons[dropped], strict=True))
    )
