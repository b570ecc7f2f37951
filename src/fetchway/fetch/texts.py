"""A page's text, of which only the parts that are asked for come into memory."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate

from fetchway.results import Code, Refused
from fetchway.runtime.spool import Spool
from fetchway.store.variants import CHUNK_LENGTH, VariantRow, VariantText
from fetchway.workers import frames
from fetchway.workers.pool import Deferred

ReadChunks = Callable[[range], Awaitable[Sequence[bytes]]]


class Evicted(Refused):
    def __init__(self) -> None:
        super().__init__(Code.INTERNAL_ERROR, "The stored page was replaced while it was read. Call again.")


class PageText:
    """`id` differs for any two texts. `read_chunks` is asked only for chunks after the first."""

    def __init__(self, id: str, row: VariantRow, read_chunks: ReadChunks) -> None:
        self.id = id
        self.row = row
        self._read_chunks = read_chunks

    @classmethod
    def spooled(cls, id: str, text: VariantText) -> "PageText":
        """For a text that was just made. It does not depend on the cache, which may not keep it."""
        spool, starts = Spool(*text.later_chunks), [0, 0, *accumulate(map(len, text.later_chunks))]

        async def read_chunks(numbers: range) -> list[bytes]:
            return [spool[starts[number] : starts[number + 1]] for number in numbers]

        # A copy, since the chunk is a view that would keep the worker's whole reply in memory.
        return cls(id, text.row._replace(text=bytes(text.row.text)), read_chunks)

    async def read(self, span: range) -> str:
        offset = span.start % CHUNK_LENGTH
        return (await self._chunks_over(span)).decode()[offset : offset + len(span)]

    async def opening(self, length: int) -> bytes:
        """At least that many characters, if there are as many, as UTF-8."""
        return await self._chunks_over(range(length))

    def as_payload(self) -> Deferred:
        return Deferred(self.row.length, lambda: self.opening(self.row.length), self.id)

    async def _chunks_over(self, span: range) -> bytes:
        first, stop = span.start // CHUNK_LENGTH, -(-min(span.stop, self.row.length) // CHUNK_LENGTH)
        if stop <= 1:
            return bytes(self.row.text)
        later = range(max(first, 1), stop)
        chunks = await self._read_chunks(later)
        if len(chunks) < len(later):
            raise Evicted
        return b"".join(chunks if first else (self.row.text, *chunks))


def openings_of(texts: Sequence[PageText | None], length: int) -> Deferred:
    """One payload for a job that reads many pages. A text that is gone counts as empty."""

    async def opening(text: PageText | None) -> bytes:
        try:
            return await text.opening(length) if text else b""
        except Evicted:
            return b""

    async def load() -> bytes:
        return frames.TEXT_SEPARATOR.join([await opening(text) for text in texts])

    return Deferred(sum(min(text.row.length, length) for text in texts if text), load)
