"""A layout as plain arrays: all that the model ever learns about a page."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.content.grams import Floats, Grams, Indexes, overlap, read_grams
from fetchway.extraction.html.layout import Layout
from fetchway.extraction.html.metadata import Metadata, find_kind

# Trees split on thresholds, so tags that behave alike get neighbouring codes.
TAG_ORDER = (
    "div section article main body header footer nav aside form figure figcaption td dt dd summary "
    "dl ul ol li blockquote table pre p h6 h5 h4 h3 h2 h1"
)
TAG_CODES = {tag: code for code, tag in enumerate(TAG_ORDER.split())}
_TAG_OF_ROLE = {
    "main": "main",
    "navigation": "nav",
    "complementary": "aside",
    "contentinfo": "footer",
    "banner": "header",
    "search": "form",
}

CHARACTER_KINDS = {
    "stops": ".!?。！？؟।۔",
    "commas": ",;，、；،",
    "digits": "0123456789",
    "capitals": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "currency": "$€£¥₫₹₩%",
    "separators": "|·•/›»>©@",
    "colons": ":：",
    "quotes": '"“”„«「」',
}
_COUNTED_LENGTH = 250
# Each kind of character adds one to its own byte, so one sum counts all eight kinds.
_KIND_OF_CHARACTER = np.zeros(1 << 16, dtype="<u8")
for _position, _characters in enumerate(CHARACTER_KINDS.values()):
    _KIND_OF_CHARACTER[[ord(character) for character in _characters]] = 1 << (8 * _position)

TYPE_GROUPS = {
    "article": ("Article", "BlogPosting", "TechArticle"),
    "news": ("NewsArticle", "ReportageNewsArticle"),
    "product": ("Product", "ProductGroup"),
    "collection": ("CollectionPage", "ItemList"),
    "thread": ("DiscussionForumPosting", "QAPage"),
    "faq": ("FAQPage",),
}
OPEN_GRAPH_TYPES = {"website": 1, "product": 2, "product.group": 3, "article": -1}


@dataclass(frozen=True)
class Measures:
    grams: Grams
    # For each box.
    parent: Indexes
    start: Indexes
    end: Indexes
    tag: Indexes
    # For each block.
    box: Indexes
    size: Floats
    link_share: Floats
    character_counts: NDArray[np.uint8]
    last_character: Floats
    first_copy: Indexes
    has_code: NDArray[np.bool_]
    has_anchor: NDArray[np.bool_]
    title_match: Floats
    description_match: Floats
    # For the page.
    declared: dict[str, int]
    is_news: bool

    @cached_property
    def lists(self) -> list[tuple[int, int]]:
        """The range of each outermost list of plain items. Items of many blocks are posts or teasers."""
        is_item = (self.tag == TAG_CODES["li"]) | (self.tag == TAG_CODES["dd"])
        items_before = np.bincount(self.start[is_item] + 1, minlength=len(self.box) + 1).cumsum()
        items, blocks = items_before[self.end] - items_before[self.start], self.end - self.start
        is_list = (self.tag >= TAG_CODES["dl"]) & (self.tag <= TAG_CODES["ol"])
        is_list &= (blocks > 1) & (blocks <= 2 * items)
        ranges: list[tuple[int, int]] = []
        for start, end in zip(self.start[is_list].tolist(), self.end[is_list].tolist(), strict=True):
            if not ranges or start >= ranges[-1][1]:
                ranges.append((start, end))
        return ranges

    def labelled(self, pattern: re.Pattern[str]) -> NDArray[np.bool_]:
        """For each box, whether its label has the pattern."""
        matches = np.array([pattern.search(label) is not None for label in self.grams.label_texts])
        return matches.take(self.grams.box_label)

    def sum_of_ancestors(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """For each block, the sum of a value over the boxes that enclose it."""
        edges = len(self.box) + 1
        steps = np.bincount(self.start, values, edges) - np.bincount(self.end, values, edges)
        return steps[:-1].cumsum(dtype=np.float64)


def measure(layout: Layout, metadata: Metadata) -> Measures:
    blocks, boxes = layout.blocks, layout.boxes
    texts = [block.text for block in blocks]
    encoded = list(map(str.encode, texts))
    grams = read_grams(layout, encoded)
    lengths = np.fromiter(map(len, texts), np.intp)
    endings = "".join([text[-_COUNTED_LENGTH:] for text in texts]).encode("utf-32-le")
    ending_lengths = np.minimum(lengths, _COUNTED_LENGTH)
    ends = ending_lengths.cumsum()
    kinds = _KIND_OF_CHARACTER.take(np.frombuffer(endings, "<u4"), mode="clip")
    link_lengths = np.array([block.link_length for block in blocks])
    gram_counts = np.count_nonzero(grams.texts, axis=1).astype(np.float32) + 1
    copies: dict[str, int] = {}
    return Measures(
        grams=grams,
        parent=np.array([box.parent for box in boxes]),
        start=np.array([box.start for box in boxes]),
        end=np.array([box.end for box in boxes]),
        tag=np.array([_tag_code(label) for label in grams.label_texts])[grams.box_label],
        box=np.array([block.box for block in blocks]),
        # In bytes, which weigh an ideograph and a short word about the same.
        size=np.fromiter(map(len, encoded), np.float32),
        link_share=np.minimum(link_lengths / lengths, 1, dtype=np.float32),
        character_counts=np.add.reduceat(kinds, ends - ending_lengths).view(np.uint8).reshape(-1, 8),
        last_character=np.log2(kinds[ends - 1].astype(np.float32) + 0.5),
        first_copy=np.array([copies.setdefault(text, index) for index, text in enumerate(texts)]),
        has_code=np.array(["`" in text for text in texts]),
        has_anchor=np.bincount([block for _, block in layout.anchors], minlength=len(blocks))[: len(blocks)]
        > 0,
        title_match=overlap(grams.texts, " ".join(metadata.stated_titles[:2])) / gram_counts,
        description_match=overlap(grams.texts, metadata.description[:250] + metadata.stated_body[:250])
        / gram_counts,
        declared={
            **{name: not metadata.types.isdisjoint(group) for name, group in TYPE_GROUPS.items()},
            "open_graph_type": OPEN_GRAPH_TYPES.get(metadata.tags.get("og:type", ""), 0),
            "published_time": "article:published_time" in metadata.tags,
            "meta_tags": len(metadata.tags),
        },
        is_news=find_kind(metadata, None) == "news",
    )


def _tag_code(label: str) -> int:
    """A landmark's role counts as the tag that means the same."""
    tag, role, *_ = f"{label} ".split(" ", 2)
    return TAG_CODES.get(_TAG_OF_ROLE.get(role, tag), 0)
