"""Sharing one length limit among the pages of a search."""

from collections.abc import Iterator, Sequence

from fetchway.reading.excerpts import MAX_MISFITS, Excerpt
from fetchway.reading.headings import find_landmarks
from fetchway.reading.ranking import Ranker
from fetchway.reading.repeats import ShownText, phrases_of
from fetchway.reading.splitting import split


def share(pages: Sequence[tuple[str | None, str]], query: str, *, max_length: int) -> list[str]:
    """The best passages of each (title, text), together within `max_length`.

    A page that has nothing to add to the others, or no room, gets "".
    """
    readers = [_Reader(title, text, query, max_length // len(pages)) for title, text in pages]
    shown = ShownText()
    room = max_length
    waiting = list(readers)
    while waiting:
        # The page with the least so far goes next, and the higher search rank wins a tie.
        reader = min(waiting, key=lambda reader: reader.excerpt.length)
        length_before = reader.excerpt.length
        if not reader.take_next(room, shown):
            waiting.remove(reader)
        room -= reader.excerpt.length - length_before
    return [reader.excerpt.render() for reader in readers]


class _Reader:
    def __init__(self, title: str | None, text: str, query: str, fair_share: int) -> None:
        self._text = text
        self._passages = split(text, find_landmarks(text), range(len(text)), fair_share)
        ranking = Ranker(text, self._passages, title).rank(query) if self._passages else None
        self._candidates: Iterator[int] = ranking or iter(range(len(self._passages)))
        self._misfits = 0
        self.excerpt = Excerpt(text, self._passages, from_top=True)

    def take_next(self, room: int, shown: ShownText) -> bool:
        """Add the best passage that fits and that no other page has shown. False if there is none."""
        for index in self._candidates:
            passage = self._passages[index]
            phrases = phrases_of(self._text[passage.start : passage.end])
            if shown.repeats_another(phrases, self):
                continue
            if self.excerpt.add(index, room):
                shown.add(phrases, self)
                return True
            self._misfits += 1
            if self._misfits > MAX_MISFITS:
                break
        return False
