"""One query on a text that is not kept."""

from typing import Any

from fetchway.reading.prepared import PreparedText
from fetchway.reading.views import View


def select(text: str, query: str, *, title: str | None = None, **options: Any) -> View:
    return PreparedText(text, title).select(query, **options)
