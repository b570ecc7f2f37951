"""The passages of one text that best answer a query."""

from dataclasses import replace

from fetchway.reading.cuts import slice_end
from fetchway.reading.excerpts import Excerpt
from fetchway.reading.headings import find_landmarks
from fetchway.reading.outline import make_outline
from fetchway.reading.ranking import rank
from fetchway.reading.sections import readable_span
from fetchway.reading.splitting import split
from fetchway.reading.views import View, read

NO_MATCH_NOTICE = "[Nothing matched the query. This is the opening.]\n\n"
# After this many passages have not fitted, the little room that is left is not worth the search.
MAX_MISFITS = 20


def select(
    text: str,
    query: str,
    *,
    max_length: int,
    title: str | None = None,
    start_index: int = 0,
    section: str | None = None,
) -> View:
    """The best passages in page order. `next_index` continues after the best of them."""
    landmarks = find_landmarks(text)
    span = readable_span(text, landmarks.headings, section, start_index)
    if len(span) <= max_length or not query.strip():
        return read(text, max_length=max_length, start_index=start_index, section=section)
    passages = split(text, landmarks, span, max_length)
    ranking = rank(text, passages, query, title)
    if not ranking:
        notice = NO_MATCH_NOTICE if max_length > len(NO_MATCH_NOTICE) else ""
        opening = read(text, max_length=max_length - len(notice), start_index=start_index, section=section)
        return replace(opening, text=notice + opening.text)

    outline = make_outline(landmarks.headings, len(text), span if section else range(0))
    excerpt = Excerpt(text, passages)
    if not excerpt.add(ranking[0], max_length):
        best = passages[ranking[0]]
        end = (
            best.end
            if best.end - best.start <= max_length
            else slice_end(text, best.start, best.start + max_length)
        )
        return View(text[best.start : end], True, end if end < span.stop else None, outline)
    misfits = 0
    for index in ranking[1:]:
        misfits += not excerpt.add(index, max_length - excerpt.length)
        if misfits > MAX_MISFITS:
            break
    return View(excerpt.render(), True, excerpt.end_of_run(ranking[0]), outline)
