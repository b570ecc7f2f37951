"""Reads JSON of which nothing can be assumed."""

import json
from typing import Any

MASK = "[key]"
# A shorter key is a placeholder such as "test", and masking it would damage ordinary text.
_SHORTEST_SECRET = 8


class Malformed(Exception):
    """A reply does not have the documented shape."""


def parse(content: bytes, key: str) -> dict[str, Any]:
    """The reply's object with any echo of the key masked, or an empty one if it is no JSON object."""
    try:
        body = json.loads(content)
        if len(key) >= _SHORTEST_SECRET:
            body = _masked(body, key)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def _masked(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return {name: _masked(item, key) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, key) for item in value]
    return value.replace(key, MASK) if isinstance(value, str) else value


def at(value: Any, *path: str | int) -> Any:
    """What stands at a path of keys and indexes, or None."""
    try:
        for step in path:
            # A string can be indexed too, but it holds no values.
            value = None if isinstance(value, str) else value[step]
    except (LookupError, TypeError):
        return None
    return value


def text_at(value: Any, *path: str | int) -> str:
    found = at(value, *path)
    return found if isinstance(found, str) else ""


def number_at(value: Any, *path: str | int) -> float | None:
    found = at(value, *path)
    return found if type(found) in (int, float) and 0 <= found < 10**15 else None


def list_at(value: Any, *path: str | int) -> list[Any]:
    """A list that the format requires."""
    if not isinstance(found := at(value, *path), list):
        raise Malformed
    return found


def markdown_at(value: Any, *path: str | int) -> str:
    """A string that the format requires."""
    if not isinstance(found := at(value, *path), str):
        raise Malformed
    return found
