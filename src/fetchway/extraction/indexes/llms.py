"""llms.txt: Markdown whose list items link a site's pages."""

import re
from itertools import islice

from fetchway.extraction.indexes.model import MAX_ENTRIES, Form, Index, IndexEntry, absolute, label

_LINK = re.compile(
    r"(?<!!)\[(?P<title>(?:[^\[\]\n]|\[[^\[\]\n]{0,100}+\]){0,300}+)\]"
    r"\(\s?(?:<(?P<bracketed>[^<>\n]{1,2048}+)>|(?P<url>(?:[^\s()\[]|\([^\s()]{0,200}+\)){1,2048}+))"
    r"(?: \"[^\"\n]{0,300}+\")?\s?\)(?:\**(?::| [-–—]) *(?P<note>[^\n\[]{0,300}))?"
    r"|^[-*] (?:(?P<name>[^\n:\[]{1,200}+): )?(?P<bare>https?://\S{1,2048}+)",
    re.MULTILINE,
)


def read_llms(text: str, url: str) -> Index:
    pages, parts = [], []
    links = list(islice(_LINK.finditer(text), MAX_ENTRIES + 1))
    for link in links[:MAX_ENTRIES]:
        written = link["url"] or link["bracketed"] or link["bare"]
        if written.startswith("#") or not (found := absolute(written, url)):
            continue
        if found.endswith("/llms.txt"):
            parts.append(found)
        elif not found.endswith("/llms-full.txt"):  # The whole site's text again.
            title = label(link["title"] or link["name"])
            pages.append(IndexEntry(found, title, description=label(link["note"]) or ""))
    return Index(Form.LLMS, pages, parts, is_cut=len(links) > MAX_ENTRIES)
