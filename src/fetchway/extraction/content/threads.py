"""Forum threads. The model takes their replies for the comments under an article, which it learnt to drop."""

import re

import numpy as np

from fetchway.extraction.content.measures import Measures
from fetchway.extraction.content.model import Chances
from fetchway.extraction.content.regions import Mask
from fetchway.extraction.content.wholes import covered, totals
from fetchway.extraction.html.layout import Box, Layout

_THREAD = "[itemtype$=DiscussionForumPosting], [itemtype$=QAPage]"
_REPLY = re.compile(r" (?:comment|reply|answer)(?: |$)")
_COMMENTS = re.compile(r" (?:comments?|comment-?list|comments-area)(?: |$)")
_MAX_COMMENTS_CHANCE = 0.3
_POST = re.compile(r"post|message|comment", re.IGNORECASE)
# What is shorter than this opens a discussion rather than being an article.
_MAX_OPENING_BYTES = 1000


def discount_comments(layout: Layout, page: Measures, chances: Chances) -> Chances:
    """Rule out an article's doubtful comments together. Keeping the likeliest few would misreport them."""
    is_article = page.declared["article"] or page.declared["published_time"] or page.is_news
    if not is_article or not _COMMENTS.search(page.all_labels) or _is_thread(layout, page):
        return chances
    inside = _apart_from_headline(page, _COMMENTS)
    if chances.overall[inside] @ page.size[inside] > _MAX_COMMENTS_CHANCE * page.size[inside].sum():
        return chances
    return Chances(*(values * ~inside for values in chances))


def keep_replies(layout: Layout, page: Measures, keep: Mask) -> None:
    if not _REPLY.search(page.all_labels):
        return
    is_reply = page.labelled(_REPLY)
    if is_reply.sum() < 2:
        return
    in_reply = covered(page, is_reply)
    if page.size[keep & ~in_reply].sum() < _MAX_OPENING_BYTES or _is_thread(layout, page):
        # Within a reply that it kept, the model is right about what is only votes and buttons.
        is_found = is_reply & (totals(keep, page.start, page.end) > 0)
        keep |= in_reply & ~covered(page, is_found) & (page.link_share < 0.5)


def _is_thread(layout: Layout, page: Measures) -> bool:
    """Discourse and NodeBB say so in microdata, and also date a thread as if it were an article."""
    return bool(page.declared["thread"]) or layout.boxes[0].element.select_one(_THREAD) is not None


def drop_signatures(layout: Layout, page: Measures, keep: Mask) -> None:
    """Drop the motto that a member appends to every post."""
    if "signature" not in page.all_labels:
        return
    is_signature = np.array(["signature" in box.label and _is_motto(box) for box in layout.boxes])
    keep &= ~(_apart_from_headline(page, _POST) & covered(page, is_signature))


def _apart_from_headline(page: Measures, label: re.Pattern[str]) -> Mask:
    """The blocks in boxes with that label. A blog's own entry may have it too, but holds the headline."""
    return covered(page, page.labelled(label) & ((page.headline < page.start) | (page.end <= page.headline)))


def _is_motto(box: Box) -> bool:
    """In a manual, the word names a function's signature or a section about signing."""
    has_class = "signature" in (box.element.attr("class") or "")
    return has_class and box.tag != "pre" and box.element.select_one("code, pre, h1, h2, h3, h4") is None
