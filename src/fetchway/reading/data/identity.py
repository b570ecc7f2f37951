"""The fields that say which record a value belongs to."""

import re

from fetchway.reading.data.tree import Node, Tree, quoted

# The most telling first.
_NAMES = [
    re.compile(pattern)
    for pattern in (
        r"(?i)[_@$]?(?:id|uu?id|guid|pk|key|identifier)",
        r"(?i)name|title|(?:full|display|user)_?name|label|login|slug",
        r"(?i)code|sku|isbn|doi|number|symbol|kind|version",
        r".*(?:[_ -](?i:id|uuid|key|code|no|number|ref)|[a-z](?:Id|ID|Code|No|Number))",
        r"(?i).*name|email|path|url|date|time|timestamp|ts",
    )
]
# Where Kubernetes, GeoJSON, JSON:API and Elasticsearch keep a record's name.
_WRAPPERS = ("metadata", "properties", "attributes", "_source", "fields")
_MAX_FIELDS = 3
_MAX_VALUE_LENGTH = 120
# An object with more members is a table, not a record.
_MAX_MEMBERS = 2000


def identity(tree: Tree, node: Node) -> list[Node]:
    """An item of a list that has no field with a telling name goes by its first fields."""
    is_item = isinstance(node.key, int)
    if not (is_item or node.kind == "object") or len(members := tree.children(node)) > _MAX_MEMBERS:
        return []
    wrapped = [inner for m in members if m.key in _WRAPPERS for inner in tree.children(m)[:_MAX_MEMBERS]]
    fields = [
        field
        for field in (*members, *wrapped)
        if field.kind == "scalar" and 0 < field.end - field.value_start <= _MAX_VALUE_LENGTH
    ]
    ranked = {field: rank for field in fields if (rank := _rank(str(field.key))) is not None}
    named = sorted(ranked, key=ranked.__getitem__)[:_MAX_FIELDS]
    if is_item and not any(ranked[field] == 0 for field in named):
        return list(dict.fromkeys([*named, *fields[: 1 if named else 2]]))
    return named


def _rank(key: str) -> int | None:
    return next((rank for rank, name in enumerate(_NAMES) if name.fullmatch(key[-60:])), None)


def summary(tree: Tree, node: Node, fields: list[Node]) -> str:
    """The record with only these fields."""
    if node.kind == "array":
        return f"[{', '.join(tree.literal(field) for field in fields)}, …]"
    return "{" + "".join(f"{quoted(field.key)}: {tree.literal(field)}, " for field in fields) + "…}"
