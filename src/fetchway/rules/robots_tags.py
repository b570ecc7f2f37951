"""`noindex` and `nofollow`, from a page's X-Robots-Tag header and its meta tags.

They are kept as words such as "noindex googlebot:nofollow", since gateways on a store differ in their token.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

Directive = Literal["noindex", "nofollow"]

_MEANINGS = {"noindex": ("noindex",), "nofollow": ("nofollow",), "none": ("noindex", "nofollow")}
# Before any other colon stands a crawler's name.
_TAKES_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_AGENT = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_MAY_FORBID = re.compile("[Nn][Oo](?i:index|follow|ne)")
_LONGEST = 2000
_MOST = 40


def from_header(value: str) -> str:
    return joined(_tags("", value))


def from_meta(named: Iterable[tuple[str, str]]) -> str:
    """Takes each meta tag's name and content."""
    agents = ((name.strip().lower(), content) for name, content in named)
    return joined(
        tag
        for agent, content in agents
        if _MAY_FORBID.search(content) and _AGENT.fullmatch(agent)
        for tag in _tags("" if agent == "robots" else agent, content)
    )


def joined(tags: Iterable[str]) -> str:
    return " ".join(islice(filter(None, dict.fromkeys(tags)), _MOST))


def says(tags: str, directive: Directive, token: str) -> bool:
    return not {directive, f"{token.lower()}:{directive}"}.isdisjoint(tags.split())


def _tags(agent: str, value: str) -> Iterator[str]:
    for part in re.split("[,;]", value[:_LONGEST].lower()):
        name, colon, words = part.strip().rpartition(":")
        if colon:
            if name.strip() in _TAKES_VALUE or not _AGENT.fullmatch(name.strip()):
                continue
            agent = name.strip()
        for word in words.split():
            for directive in _MEANINGS.get(word, ()):
                yield f"{agent}:{directive}" if agent else directive
