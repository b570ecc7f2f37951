"""Choosing the views that suit a text's syntax."""

from fetchway.reading.data.prepared import PreparedData
from fetchway.reading.prepared import PreparedText
from fetchway.reading.structure import Structure


def prepare_text(text: str, title: str | None, structure: Structure) -> PreparedText:
    return (PreparedData if structure.is_data else PreparedText)(text, title, structure)
