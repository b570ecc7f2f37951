"""Putting chosen passages together, with their headings and a mark for each gap."""

from bisect import bisect_left

from fetchway.reading.headings import Heading
from fetchway.reading.splitting import Passage


class Excerpt:
    """A growing choice of passages that always knows its exact length as text."""

    def __init__(self, text: str, passages: list[Passage]) -> None:
        self._text = text
        self._passages = passages
        self._chosen: list[int] = []
        self.length = 0

    def add(self, index: int, room: int) -> bool:
        """Take a passage, unless the text would grow by more than `room`."""
        chosen = self._chosen
        place = bisect_left(chosen, index)
        before = chosen[place - 1] if place else None
        after = chosen[place] if place < len(chosen) else None
        passage = self._passages[index]
        growth = (
            passage.end - passage.start + len(self._joint(before, index)) + len(self._joint(index, after))
        )
        if chosen:
            growth -= len(self._joint(before, after))
        if growth > room:
            return False
        chosen.insert(place, index)
        self.length += growth
        return True

    def render(self) -> str:
        parts = []
        previous = None
        for index in self._chosen:
            passage = self._passages[index]
            parts += self._joint(previous, index), self._text[passage.start : passage.end]
            previous = index
        return "".join(parts) + self._joint(previous, None)

    def end_of_run(self, index: int) -> int | None:
        """Where the unbroken run of passages that holds `index` ends, or None if nothing follows it."""
        chosen = set(self._chosen)
        while index + 1 in chosen:
            index += 1
        return self._passages[index].end if index + 1 < len(self._passages) else None

    def _joint(self, before: int | None, after: int | None) -> str:
        """What stands between two chosen passages. None is the excerpt's start or end."""
        passages = self._passages
        if before is None:
            if after is None:
                return ""
            gap = f"{_gap_mark(passages[0].start)}\n" if after else ""
            return gap + self._lead_in(None, passages[after])
        previous = passages[before]
        if after == before + 1:
            return self._text[previous.end : passages[before + 1].start]
        lines = []
        if previous.frame and previous.frame.closer and previous.end < previous.frame.end:
            lines.append(previous.frame.closer)
        if before + 1 < len(passages):
            lines.append(_gap_mark(previous.end))
        if after is not None:
            lines.append(self._lead_in(previous, passages[after]))
        return ("\n" if lines and self._text[previous.end - 1] != "\n" else "") + "\n".join(lines)

    def _lead_in(self, previous: Passage | None, passage: Passage) -> str:
        """The headings and the table header or opening fence that are not yet in force."""
        shown = previous.path if previous else ()
        lead_in = "".join([self._heading_line(heading) for heading in passage.path if heading not in shown])
        frame = passage.frame
        if (
            frame
            and passage.start > frame.start
            and (frame.closer or not previous or previous.frame is not frame)
        ):
            lead_in += frame.opener
        return lead_in

    def _heading_line(self, heading: Heading) -> str:
        if self._text.startswith("[Page ", heading.start):
            return f"[{heading.name}]\n"
        return f"{'#' * heading.level} {heading.name}\n"


def _gap_mark(start_index: int) -> str:
    return f"[… {start_index}]"
