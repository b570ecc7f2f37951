"""A data file as a tree of spans. Values are shown as the file writes them, so no number is ever rounded."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

# Past these a file is read as plain text.
MAX_DEPTH = 100
MAX_NODES = 1_000_000
# A value up to this long is matched as a whole.
SMALL_VALUE = 1500

_BARE_KEY = re.compile(r"[^\W\d][\w-]*")


class Unparsable(ValueError):
    """The text is malformed, or past a limit."""


@dataclass(slots=True, eq=False)
class Node:
    """`text[value_start:end]` is the value. From `start` on, it has its key too."""

    parent: "Node | None"
    key: str | int
    kind: Literal["object", "array", "scalar", "alias"]
    start: int
    value_start: int
    end: int
    # None for a scalar, and for a container that has not been opened.
    children: "list[Node] | None" = None

    @property
    def size(self) -> int:
        return self.end - self.start

    def lineage(self) -> "list[Node]":
        """From the root down to this node."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]

    @property
    def path(self) -> str:
        """In JSONPath."""
        return "$" + "".join(_step(node.key) for node in self.lineage()[1:])


def _step(key: str | int) -> str:
    return f".{key}" if isinstance(key, str) and _BARE_KEY.fullmatch(key) else f"[{quoted(key)}]"


def quoted(value: str | int) -> str:
    return json.dumps(value, ensure_ascii=False)


def blank_escapes(source: str) -> str:
    return source.replace("\\\\", "  ").replace("\\n", "  ").replace("\\r", "  ").replace("\\t", "  ")


class Tree(ABC):
    """Several lines or documents in one file are the items of an array."""

    root: Node

    def __init__(self, text: str) -> None:
        self.text = text
        self._members: dict[Node, dict[str, Node]] = {}

    @cached_property
    def searchable(self) -> str:
        """The text at the same offsets, where the letter of an escape does not join the word after it."""
        return blank_escapes(self.text)

    @abstractmethod
    def children(self, node: Node) -> Sequence[Node]: ...

    @abstractmethod
    def scalar(self, node: Node) -> str:
        """A scalar's value, without quotes or escapes."""

    @abstractmethod
    def show(self, node: Node) -> str:
        """The value's source, without the space that its place in the file gave it."""

    @abstractmethod
    def span(self, node: Node) -> range:
        """The part of the text that is this node's section."""

    def target(self, node: Node) -> Node:
        """What an alias stands for. Any other node stands for itself."""
        return node

    def aliased(self, node: Node) -> Iterator[tuple[str, Node]]:
        """The aliases inside a node, and what they stand for."""
        return iter(())

    def literal(self, node: Node) -> str:
        """A scalar on one line."""
        return self.text[node.value_start : node.end]

    def get(self, node: Node | None, key: str) -> Node | None:
        if node is None:
            return None
        node = self.target(node)
        if node not in self._members:
            self._members[node] = {str(child.key): child for child in self.children(node)}
        return self._members[node].get(key)

    def string(self, node: Node | None, key: str) -> str:
        """A member's value if it is a scalar, and otherwise nothing."""
        found = self.get(node, key)
        return self.scalar(found) if found and (found := self.target(found)).kind == "scalar" else ""
