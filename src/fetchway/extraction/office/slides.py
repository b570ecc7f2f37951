"""A PowerPoint deck, as a section for each slide that is shown."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pptx
from pptx.shapes.group import GroupShape

from fetchway.extraction import markup
from fetchway.extraction.cleaning import one_line


def slides_text(file: BinaryIO) -> str:
    parts = []
    has_text = False
    for number, slide in enumerate(pptx.Presentation(file).slides, 1):
        if slide.element.get("show") == "0":
            continue
        title = slide.shapes.title
        name = one_line(title.text) if title is not None else ""
        texts = list(filter(None, _texts(shape for shape in slide.shapes if shape != title)))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            texts.append(f"Notes: {one_line(notes.text)}")
        parts += [f"## Slide {number}: {name}" if name else f"## Slide {number}", *texts]
        has_text = has_text or bool(name or texts)
    return "\n\n".join(parts) if has_text else ""


def _texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _texts(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield markup.pipe_table([[one_line(cell.text) for cell in row.cells] for row in shape.table.rows])
        elif shape.has_text_frame:
            lines = [
                (line.level, text) for line in shape.text_frame.paragraphs if (text := one_line(line.text))
            ]
            if len(lines) == 1:
                yield markup.paragraph(lines[0][1])
            else:
                yield "\n".join(f"{'  ' * level}- {text}" for level, text in lines)
