"""The product token, which is the name that a client goes by in robots.txt (RFC 9309)."""

import re

# The RFC has only letters, `-` and `_`, but real names such as MJ12bot and archive.org_bot must stay whole.
_TOKEN = re.compile(r"[\w-]+(?:\.[\w-]+)*")
_COMPATIBLE = re.compile(r"\bcompatible[;,] *(\w[^;)]*)", re.IGNORECASE)
_VERSIONED = re.compile(r"(?<![^ (;])([\w.-]+)/v?[0-9]")
_BROWSER_WORDS = re.compile(
    r"mozilla|applewebkit|gecko|trident|version|mobile|build|chrome|safari|firefox|edge?|opr", re.IGNORECASE
)


def first_token(text: str) -> str:
    found = _TOKEN.search(text)
    return found[0] if found else ""


def product_token(user_agent: str) -> str:
    """The header's first word or, where it starts as a browser's does, the name that it adds to that."""
    first = first_token(user_agent)
    if first.lower() != "mozilla":
        return first
    names = _COMPATIBLE.findall(user_agent) + _VERSIONED.findall(user_agent)
    return next((first_token(name) for name in names if not _BROWSER_WORDS.fullmatch(name)), first)
