"""Large bytes wait in a temporary file, so that memory follows the work being done and not the queue."""

import os
import weakref
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

from fetchway.results import Code, Refused

_MOST_IN_MEMORY = 2**20


class Spool:
    """Bytes that grow at the end. `len`, `bytes` and slices work as they do on `bytes`."""

    def __init__(self, *pieces: bytes | memoryview) -> None:
        self._file = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._size = 0
        for piece in pieces:
            self.append(piece)

    def append(self, piece: bytes | memoryview) -> None:
        try:
            self._file.seek(0, os.SEEK_END)
            self._file.write(piece)
            self._file.flush()
        except OSError as error:
            reason = f"A large page could not be kept in the temporary folder ({error}). Tell an operator."
            raise Refused(Code.INTERNAL_ERROR, reason) from None
        self._size += len(piece)

    def pieces(self) -> Iterator[bytes]:
        return (self[start : start + _MOST_IN_MEMORY] for start in range(0, self._size, _MOST_IN_MEMORY))

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self._size)
        self._file.seek(start)
        return self._file.read(max(stop - start, 0))

    def __bytes__(self) -> bytes:
        return self[:]
