"""YAML as a tree, built from the parser's events: no object is constructed, and no alias is expanded."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

import yaml

from fetchway.reading.data.tree import MAX_DEPTH, MAX_NODES, Node, Tree, Unparsable, blank_escapes, quoted

_MAX_LENGTH = 15_000_000
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_UNSEEN = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]"
)
_REST_OF_LINE = re.compile(r"[ \t]*+#[^\r\n]*+")
_COMMENT_LINE = re.compile(r"^[ \t]*+#", re.MULTILINE)
_ITEM_MARK = re.compile(r"[ \t-]*+")


def events(text: str) -> Iterator[Any]:
    if len(text) > _MAX_LENGTH:
        raise Unparsable
    depth = 0
    try:
        for count, event in enumerate(yaml.parse(text, _LOADER)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH or count > 2 * MAX_NODES:
                raise Unparsable
            yield event
    except yaml.YAMLError as error:
        raise Unparsable from error


class YamlTree(Tree):
    def __init__(self, text: str, *, is_cut: bool = False) -> None:
        """With `is_cut`, the text is only the opening of a file."""
        super().__init__(text)
        self._values: dict[Node, str] = {}
        self._quoted: set[Node] = set()
        self._targets: dict[Node, Node] = {}
        documents: list[Node] = []
        stream = Node(None, "", "array", 0, 0, len(text), documents)
        try:
            self._build(stream)
        except Unparsable:
            if not is_cut:
                raise
        if all(document.kind == "scalar" for document in documents):
            raise Unparsable
        self.root = documents[0] if len(documents) == 1 else stream
        self.root.parent, self.root.key, self.root.start, self.root.end = None, "", 0, len(text)

    def _build(self, stream: Node) -> None:
        text, parent, key, anchors = self.text, stream, None, dict[str, Node]()
        last_end = 0
        for event in events(text):
            start, end = event.start_mark.index, event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                # A block ends where the next value starts, which is past that value's comments.
                parent.end = last_end = self._with_comment(end) if end > start else last_end
                parent = parent.parent or stream
            if not isinstance(event, yaml.NodeEvent):
                continue
            if parent.kind == "object" and key is None:
                if isinstance(event, yaml.CollectionStartEvent):
                    raise Unparsable
                key = (_seen(event.value) if isinstance(event, yaml.ScalarEvent) else text[start:end], start)
                continue
            assert parent.children is not None
            name, first = key or (len(parent.children), start)
            node = Node(parent, name, "scalar", self._with_comments_above(first, last_end), start, len(text))
            key = None
            parent.children.append(node)
            if isinstance(event, yaml.CollectionStartEvent):
                node.kind = "object" if isinstance(event, yaml.MappingStartEvent) else "array"
                # The comments that open a document go with its first value.
                last_end = last_end if parent is stream else first + 1
                node.children, parent = [], node
            else:
                node.end = last_end = self._with_comment(end)
                if isinstance(event, yaml.ScalarEvent):
                    self._values[node] = event.value
                    if event.style:
                        self._quoted.add(node)
            if isinstance(event, yaml.AliasEvent):
                if event.anchor in anchors:
                    node.kind, self._targets[node] = "alias", anchors[event.anchor]
            elif event.anchor:
                anchors[event.anchor] = node

    def _with_comment(self, end: int) -> int:
        comment = self.text[end - 1 : end] != "\n" and _REST_OF_LINE.match(self.text, end)
        return comment.end() if comment else end

    def _with_comments_above(self, start: int, earliest: int) -> int:
        """Comments document the value below them."""
        comment = _COMMENT_LINE.search(self.text, earliest, start)
        return comment.start() if comment else start

    @cached_property
    def searchable(self) -> str:
        text, position = self.text, 0
        parts: list[str] = []
        for node in sorted(self._quoted, key=attrgetter("value_start")) if "\\" in text else ():
            if text.startswith('"', node.value_start):
                parts += text[position : node.value_start], blank_escapes(text[node.value_start : node.end])
                position = node.end
        return "".join(parts) + text[position:]

    def children(self, node: Node) -> Sequence[Node]:
        return node.children or ()

    def scalar(self, node: Node) -> str:
        return _seen(self._values.get(node, ""))

    def literal(self, node: Node) -> str:
        value = self.scalar(node)
        return quoted(value) if node in self._quoted or "\n" in value else value or "null"

    def show(self, node: Node) -> str:
        span = self.span(node)
        return textwrap.dedent(self.text[span.start : span.stop]).strip("\r\n")

    def span(self, node: Node) -> range:
        line = self.text.rfind("\n", max(node.start - 4 * MAX_DEPTH, 0), node.start) + 1
        starts_line = _ITEM_MARK.fullmatch(self.text, line, node.start)
        return range(line if starts_line else node.start, node.end)

    def target(self, node: Node) -> Node:
        return self._targets.get(node, node)

    def aliased(self, node: Node) -> Iterator[tuple[str, Node]]:
        if node.kind == "alias":
            yield self.text[node.value_start : node.end].split()[0], self.target(node)
        for child in self.children(node) if self._targets else ():
            yield from self.aliased(child)


def _seen(value: str) -> str:
    """An escape may stand for an invisible character, which must not reach the reader as one."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], value)
