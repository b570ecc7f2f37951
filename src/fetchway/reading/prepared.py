"""A text that is read more than once."""

from collections.abc import Mapping

from fetchway.reading.passages import select
from fetchway.reading.views import View, read


class PreparedText:
    def __init__(self, text: str, title: str | None = None) -> None:
        self.text = text
        self.title = title

    def select(
        self, query: str, *, max_length: int, start_index: int = 0, section: str | None = None
    ) -> View:
        return select(
            self.text,
            query,
            max_length=max_length,
            title=self.title,
            start_index=start_index,
            section=section,
        )

    def read(
        self,
        *,
        max_length: int,
        start_index: int = 0,
        section: str | None = None,
        fragment: str | None = None,
        anchors: Mapping[str, int] | None = None,
    ) -> View:
        return read(
            self.text,
            max_length=max_length,
            start_index=start_index,
            section=section,
            fragment=fragment,
            anchors=anchors,
        )
