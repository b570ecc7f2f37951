"""Markdown, JSON, CSV, source code and other text, which keep their lines; and notebooks."""

import re

from fetchway.extraction import media
from fetchway.extraction.cleaning import clean, short_field
from fetchway.extraction.escapes import readable_json, readable_yaml
from fetchway.extraction.extracted import Extracted
from fetchway.extraction.notebook import notebook_markdown
from fetchway.extraction.syntax import syntax_of
from fetchway.rules.dates import iso_date

_FRONT_MATTER = re.compile(r"---\r?\n(.{0,4000}?)\n---\r?$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^(\w+):[ \t]*(.*)", re.MULTILINE)
_FENCE_OR_HEADING = re.compile(r"^(?:(```|~~~)|#{1,6}[ \t]+(.+)|(.+)\n={3,}\r?$)", re.MULTILINE)
_SEARCHED_LENGTH = 20_000


def read_text(text: str, media_type: str, url: str | None) -> Extracted:
    syntax = syntax_of(text, media_type, url)
    if syntax == "json" and (cells := notebook_markdown(text, _from_html)):
        cells = clean(cells)
        title = short_field(_first_heading(cells[:_SEARCHED_LENGTH]))
        return Extracted(title=title, text=cells, content_type=media_type)
    text = {"json": readable_json, "yaml": readable_yaml}.get(syntax, clean)(text)
    if media_type != media.MARKDOWN:
        return Extracted(text=text, content_type=media_type, syntax=syntax, is_markdown=syntax == "text")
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
        syntax=syntax,
    )


def _from_html(html: str) -> str:
    from fetchway.extraction.html.fragments import fragment_to_markdown

    return fragment_to_markdown(html) if html else ""


def _first_heading(text: str) -> str | None:
    in_code = False
    for fence, hashed, underlined in _FENCE_OR_HEADING.findall(text):
        in_code ^= bool(fence)
        if not in_code and not fence:
            return str(hashed or underlined)
    return None
