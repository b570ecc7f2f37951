"""Values kept in memory, bounded by their size rather than their number."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class SizedLRU(Generic[V]):
    def __init__(self, capacity: int, *, largest: int | None = None) -> None:
        self._room = capacity
        # A larger value would push out many, and is not kept.
        self._largest = largest or capacity // 16
        self._entries: OrderedDict[Hashable, tuple[V, int]] = OrderedDict()

    def get(self, key: Hashable) -> V | None:
        if not (entry := self._entries.get(key)):
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: Hashable, value: V, size: int) -> None:
        if replaced := self._entries.pop(key, None):
            self._room += replaced[1]
        if size > self._largest:
            return
        self._entries[key] = (value, size)
        self._room -= size
        while self._room < 0:
            self._room += self._entries.popitem(last=False)[1][1]
