"""A page's table of contents, kept small."""

from fetchway.reading.headings import Heading, section_ends
from fetchway.results import OutlineEntry

MAX_ENTRIES = 30
# With fewer entries than this, a sample of the next level is more use than leaving that level out.
_TOO_FEW_ENTRIES = 5


def make_outline(headings: list[Heading], total_length: int, focus: range) -> tuple[OutlineEntry, ...]:
    """The upper levels of the page, and of the section in `focus` if it is not the whole page."""
    kept = list(range(len(headings)))
    if len(kept) > MAX_ENTRIES:
        inside = [i for i in kept if headings[i].start in focus] if len(focus) < total_length else []
        inside = _upper_levels(headings, inside, MAX_ENTRIES // 2)
        kept = sorted({*inside, *_upper_levels(headings, kept, MAX_ENTRIES - len(inside))})
    ends = section_ends(headings, total_length)
    entries = []
    for index in kept:
        level, name, start, _ = headings[index]
        entries.append(OutlineEntry(level, name, start, ends[index] - start))
    return tuple(entries)


def _upper_levels(headings: list[Heading], candidates: list[int], limit: int) -> list[int]:
    kept: list[int] = []
    for level in range(1, 7):
        peers = [index for index in candidates if headings[index].level == level]
        room = limit - len(kept)
        if len(peers) > room:
            if len(kept) < _TOO_FEW_ENTRIES:
                kept += [peers[step * len(peers) // room] for step in range(room)]
            break
        kept += peers
    return kept
