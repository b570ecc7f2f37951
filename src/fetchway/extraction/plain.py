"""Markdown, JSON, CSV, source code and other text, which stay as they are."""

import re

from fetchway.extraction import media
from fetchway.extraction.cleaning import clean, short_field
from fetchway.extraction.extracted import Extracted
from fetchway.rules.dates import iso_date

_FRONT_MATTER = re.compile(r"---\r?\n(.{0,4000}?)\n---\r?$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^(\w+):[ \t]*(.*)", re.MULTILINE)
_FENCE_OR_HEADING = re.compile(r"^(?:(```|~~~)|#{1,6}[ \t]+(.+)|(.+)\n={3,}\r?$)", re.MULTILINE)
_SEARCHED_LENGTH = 20_000


def read_text(text: str, media_type: str) -> Extracted:
    text = clean(text)
    if media_type != media.MARKDOWN:
        return Extracted(text=text, content_type=media_type)
    front_matter = _FRONT_MATTER.match(text)
    stated = _FIELD.findall(front_matter[1]) if front_matter else []
    fields = {name.lower(): value.strip().strip("\"'") for name, value in stated}
    body_start = front_matter.end() if front_matter else 0
    return Extracted(
        title=short_field(fields.get("title") or _first_heading(text[body_start:_SEARCHED_LENGTH])),
        author=short_field(fields.get("author")),
        published=iso_date(fields.get("date") or fields.get("published")),
        text=text,
        content_type=media_type,
    )


def _first_heading(text: str) -> str | None:
    in_code = False
    for fence, hashed, underlined in _FENCE_OR_HEADING.findall(text):
        in_code ^= bool(fence)
        if not in_code and not fence:
            return str(hashed or underlined)
    return None
