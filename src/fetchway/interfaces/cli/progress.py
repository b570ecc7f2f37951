"""A progress bar on standard error, drawn only on a terminal."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Self


class Progress:
    """Counts pages. `total` may grow through `expect`, as more of them are found."""

    def __init__(self, label: str, total: int, *, is_wanted: bool = True) -> None:
        self._bar = None
        if is_wanted and sys.stderr.isatty():
            from tqdm import tqdm

            # A terminal in a container may report a size of 0, on which tqdm would draw nothing.
            columns = lines = 0
            with suppress(OSError):  # On Windows, NUL passes for a terminal.
                columns, lines = os.get_terminal_size(sys.stderr.fileno())
            self._bar = tqdm(
                desc=label, total=total, unit="page", miniters=1, ncols=(columns or 80) - 1, nrows=lines or 24
            )

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def expect(self, total: int) -> None:
        if self._bar is not None:
            self._bar.total = total
            self._bar.refresh()

    def hidden(self) -> AbstractContextManager[None]:
        """For printing, which would otherwise go on from the end of the bar's line."""
        return nullcontext() if self._bar is None else self._bar.external_write_mode()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
