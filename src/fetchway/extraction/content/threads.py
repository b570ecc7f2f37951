"""Forum threads. The model takes their replies for the comments under an article, which it learnt to drop."""

import re

import numpy as np

from fetchway.extraction.content.measures import Measures, running_total
from fetchway.extraction.content.model import Chances
from fetchway.extraction.content.regions import Mask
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
    is_section = page.labelled(_COMMENTS) & ((page.headline < page.start) | (page.end <= page.headline))
    inside = page.sum_of_ancestors(is_section.astype(float)) > 0
    if chances.overall[inside] @ page.size[inside] > _MAX_COMMENTS_CHANCE * page.size[inside].sum():
        return chances
    return Chances(*(values * ~inside for values in chances))


def keep_replies(layout: Layout, page: Measures, keep: Mask) -> None:
    if not _REPLY.search(page.all_labels):
        return
    is_reply = page.labelled(_REPLY)
    if is_reply.sum() < 2:
        return
    in_reply = page.sum_of_ancestors(is_reply.astype(float)) > 0
    if page.size[keep & ~in_reply].sum() < _MAX_OPENING_BYTES or _is_thread(layout, page):
        # Within a reply that it kept, the model is right about what is only votes and buttons.
        kept_before = running_total(keep)
        is_found = is_reply & (kept_before[page.end] > kept_before[page.start])
        keep |= in_reply & (page.sum_of_ancestors(is_found.astype(float)) == 0) & (page.link_share < 0.5)


def _is_thread(layout: Layout, page: Measures) -> bool:
    """Discourse and NodeBB say so in microdata, and also date a thread as if it were an article."""
    return bool(page.declared["thread"]) or layout.boxes[0].element.select_one(_THREAD) is not None


def drop_signatures(layout: Layout, page: Measures, keep: Mask) -> None:
    """Drop the motto that a member appends to every post."""
    if "signature" not in page.all_labels:
        return
    is_signature = np.array(["signature" in box.label and _is_motto(box) for box in layout.boxes])
    is_post = page.labelled(_POST)
    # A blog's entry is a post too, but it holds the headline.
    headline = page.headline
    is_post &= (headline < page.start) | (page.end <= headline)
    in_post, in_signature = (page.sum_of_ancestors(box.astype(float)) > 0 for box in (is_post, is_signature))
    keep &= ~(in_post & in_signature)


def _is_motto(box: Box) -> bool:
    """In a manual, the word names a function's signature or a section about signing."""
    has_class = "signature" in (box.element.attr("class") or "")
    return has_class and box.tag != "pre" and box.element.select_one("code, pre, h1, h2, h3, h4") is None
