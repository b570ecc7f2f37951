"""What an index file says, whatever its format."""

from enum import StrEnum
from typing import Any, NamedTuple

from fetchway.results import Refused
from fetchway.rules import urls
from fetchway.rules.text import one_line

# The limits of the sitemaps protocol, which serve for the other formats too.
MAX_ENTRIES = 50_000
MAX_UNPACKED_BYTES = 52_428_800
MAX_URL_LENGTH = 2048


class Form(StrEnum):
    NONE = "none"
    HTML = "html"
    SITEMAP = "sitemap"
    FEED = "feed"
    LLMS = "llms.txt"
    INVENTORY = "objects.inv"
    SPHINX = "searchindex.js"
    MKDOCS = "search_index.json"


class IndexEntry(NamedTuple):
    url: str
    title: str | None = None
    modified: str | None = None
    description: str = ""
    score: float = 0.0


class Index(NamedTuple):
    """Its URLs are absolute and normalised."""

    form: Form
    pages: list[IndexEntry] = []  # noqa: RUF012
    # Further index files that it names.
    parts: list[str] = []  # noqa: RUF012
    # It passes a limit, or breaks off.
    is_cut: bool = False
    # Of an HTML page: "sphinx", "sphinx dirhtml" or "mkdocs", that build's folder, and the language.
    generator: str = ""
    root: str = ""
    language: str = ""

    @classmethod
    def from_json(cls, values: list[Any]) -> "Index":
        form, pages, *others = values
        return cls(Form(form), list(map(IndexEntry._make, pages)), *others)


def absolute(written: str, base: str) -> str | None:
    """None for what is no http or https URL."""
    written = written.strip()
    try:
        is_whole = written.startswith(("http://", "https://"))
        url = (urls.parse(written) if is_whole else urls.follow(urls.parse(base), written)).url
    except Refused:
        return None
    return url if len(url) <= MAX_URL_LENGTH else None


def label(text: str | None) -> str | None:
    return one_line(text[:2000], 300) or None if text else None
