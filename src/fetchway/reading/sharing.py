"""Sharing one length limit among the pages of a search."""

from collections.abc import Sequence

from fetchway.reading.excerpts import Excerpt
from fetchway.reading.headings import find_landmarks
from fetchway.reading.passages import MAX_MISFITS
from fetchway.reading.ranking import rank
from fetchway.reading.splitting import split


def share(pages: Sequence[tuple[str | None, str]], query: str, *, max_length: int) -> list[str]:
    """The best passages of each (title, text), together within `max_length`, and none from two pages."""
    readers = [_Reader(title, text, query, max_length // len(pages)) for title, text in pages]
    owners: dict[str, _Reader] = {}
    room = max_length
    waiting = list(readers)
    while waiting:
        # The page with the least so far goes next, and the higher rank wins a tie.
        reader = min(waiting, key=lambda reader: reader.excerpt.length)
        room += reader.excerpt.length
        if not reader.take_next(room - reader.excerpt.length, owners):
            waiting.remove(reader)
        room -= reader.excerpt.length
    return [reader.excerpt.render() for reader in readers]


class _Reader:
    def __init__(self, title: str | None, text: str, query: str, fair_share: int) -> None:
        self._text = text
        self._passages = split(text, find_landmarks(text), range(len(text)), fair_share)
        self._queue = iter(rank(text, self._passages, query, title) or range(len(self._passages)))
        self._misfits = 0
        self.excerpt = Excerpt(text, self._passages)

    def take_next(self, room: int, owners: dict[str, "_Reader"]) -> bool:
        """Add the best passage that fits and that no other page has shown. False if there is none."""
        for index in self._queue:
            passage = self._passages[index]
            words = " ".join(self._text[passage.start : passage.end].split())
            if owners.get(words, self) is not self:
                continue
            if self.excerpt.add(index, room):
                owners[words] = self
                return True
            self._misfits += 1
            if self._misfits > MAX_MISFITS:
                break
        return False
