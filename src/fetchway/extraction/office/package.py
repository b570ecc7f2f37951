"""The XML parts of an Office file, and the relationships between them."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from fetchway.extraction import limits

Node: TypeAlias = Any

_STRICT_NAMESPACE = re.compile(rb'(?<==")http://purl\.oclc\.org/ooxml/(\w+)/')


class Relationship(NamedTuple):
    kind: str
    part: str


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self._names = {name.lower(): name for name in archive.namelist()}
        self._relationships: dict[str, dict[str, Relationship]] = {}
        self._bytes_read = self._cells = self._characters = 0

    def xml(self, part: str | None) -> Node:
        """A part's root, or an empty element if there is no such part."""
        if part is None or part.lower() not in self._names:
            return etree.Element("missing")
        self._count_reading(part)
        content = _STRICT_NAMESPACE.sub(
            rb"http://schemas.openxmlformats.org/\1/2006/", self.archive.read(part)
        )
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(content, parser)

    def stream(self, part: str, *names: str) -> Iterator[Node]:
        """The elements of these names, each dropped from memory after its turn."""
        self._count_reading(part)
        with self.archive.open(part) as file:
            tags = [f"{{*}}{name}" for name in names]
            for _, element in etree.iterparse(file, tag=tags, resolve_entities=False):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def relationships(self, part: str) -> dict[str, Relationship]:
        if part not in self._relationships:
            folder, name = posixpath.split(part)
            found = self._relationships[part] = {}
            for entry in self.xml(self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())):
                path = posixpath.normpath(posixpath.join(folder, unquote(entry.get("Target", ""))))
                if target := self._names.get(path.lstrip("/").lower()):
                    found[entry.get("Id")] = Relationship(entry.get("Type", "").rpartition("/")[2], target)
        return self._relationships[part]

    def related(self, part: str, kind: str, usual: str = "") -> str | None:
        found = (link.part for link in self.relationships(part).values() if link.kind == kind)
        return next(found, self._names.get(usual))

    def target(self, part: str, element: Node, name: str = "id") -> str | None:
        """The part that an element's attribute points to."""
        key = next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")
        link = self.relationships(part).get(key)
        return link.part if link else None

    def count(self, *, cells: int = 0, characters: int = 0) -> None:
        """Merged cells, shared strings and charts let a small file stand for much text."""
        self._cells += cells
        self._characters += characters
        limits.enforce(self._cells, limits.MAX_CELLS, "cells")
        limits.enforce(self._characters, limits.MAX_CHARACTERS, "characters")

    def _count_reading(self, part: str) -> None:
        # One part may be pointed to many times.
        self._bytes_read += self.archive.getinfo(part).file_size
        limits.enforce(self._bytes_read, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")


def name_of(element: Node) -> str:
    return str(element.tag).rpartition("}")[2]


def is_true(value: str | None) -> bool:
    return value in ("1", "true", "on")


def choose_alternatives(root: Node) -> None:
    """Keeps one of the forms in which a shape is stored. The fallback is often just a picture of it."""
    for holder in reversed(list(root.iter("{*}AlternateContent"))):
        with_text = (form for form in holder if next(form.iter("{*}t", "{*}chart"), None) is not None)
        for child in list(next(with_text, holder[-1] if len(holder) else ())):
            holder.addprevious(child)
        holder.getparent().remove(holder)
