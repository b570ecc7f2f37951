"""When a page's content has settled. It does no I/O and reads no clock."""

from typing import NamedTuple

# Seconds with no request in flight and no change of text.
_QUIET = 0.35
# The same for a page with little text, which may be waiting for a timer, a worker or a socket.
_QUIET_WHILE_THIN = 3.0
# Seconds with no change of text, for a page whose requests never stop.
_STEADY = 3.0
# Seconds from its first real text, for a page whose text never stops changing.
_LONGEST = 8.0
_THIN = 200
# A clock or a counter changes the length by less.
_SLIGHT = 16


class Progress(NamedTuple):
    is_parsed: bool = False
    # Characters outside menus, headers and footers.
    length: int = 0
    says_it_is_busy: bool = False


class Settling:
    def __init__(self, now: float) -> None:
        self._length = 0
        self._changed_at = now
        self._filled_at: float | None = None

    def is_settled(self, progress: Progress, last_busy: float, now: float) -> bool:
        if abs(progress.length - self._length) > _SLIGHT:
            self._length, self._changed_at = progress.length, now
        quiet = now - max(self._changed_at, last_busy)
        if progress.length < _THIN:
            self._filled_at = None
            return progress.is_parsed and quiet >= _QUIET_WHILE_THIN
        if self._filled_at is None:
            self._filled_at = now
        if now - self._filled_at >= _LONGEST:
            return True
        if progress.says_it_is_busy:
            return progress.is_parsed and quiet >= _QUIET_WHILE_THIN
        return progress.is_parsed and (quiet >= _QUIET or now - self._changed_at >= _STEADY)
