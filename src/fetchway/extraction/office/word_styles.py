"""The properties that a Word paragraph or run states, or takes from its style."""

from collections.abc import Iterator
from itertools import islice

from fetchway.extraction.office.package import Node, is_true

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MAX_ANCESTORS = 20


def value(holder: Node, *path: str) -> str | None:
    """The value of the element at the path. One without a value is a switch that is on."""
    for name in path:
        holder = None if holder is None else next(holder.iterchildren(W + name), None)
    return None if holder is None else str(holder.get(f"{W}val", "1"))


class Styles:
    def __init__(self, root: Node) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in root.iterfind(f"{W}style")}
        self._known: dict[tuple[str | None, tuple[str, ...]], str | None] = {}
        defaults = (key for key, style in self._styles.items() if _is_default_for_paragraphs(style))
        self._default = next(defaults, None)

    def of(self, paragraph: Node) -> str | None:
        return value(paragraph, "pPr", "pStyle") or self._default

    def lineage(self, key: str | None) -> list[str]:
        """The style, and those that it is based on."""
        return list(islice(self._ancestry(key), _MAX_ANCESTORS))

    def stated(self, key: str, *path: str) -> str | None:
        return value(self._styles[key], *path)

    def inherited(self, key: str | None, *path: str) -> str | None:
        if (key, path) not in self._known:
            stated = (self.stated(style, *path) for style in self.lineage(key))
            self._known[key, path] = next(filter(None, stated), None)
        return self._known[key, path]

    def hides(self, holder: Node, paragraph_style: str | None) -> bool:
        """Whether a run is hidden text, or for a paragraph's properties, whether its mark is."""
        return is_true(
            value(holder, "rPr", "vanish")
            or self.inherited(value(holder, "rPr", "rStyle"), "rPr", "vanish")
            or self.inherited(paragraph_style, "rPr", "vanish")
        )

    def _ancestry(self, key: str | None) -> Iterator[str]:
        while key is not None and key in self._styles:
            yield key
            key = value(self._styles[key], "basedOn")


def _is_default_for_paragraphs(style: Node) -> bool:
    return style.get(f"{W}type") == "paragraph" and is_true(style.get(f"{W}default"))
