"""Holds each call's arguments and answer until the log's next batch, and then packs them for the store."""

import asyncio
import sys
from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from typing import Any

from fetchway.accounting import exchanges, records
from fetchway.calls.context import Call, Exchange
from fetchway.results import Page, Refusal, Results
from fetchway.rules.passwords import without_passwords
from fetchway.runtime.threads import in_thread
from fetchway.settings import Settings
from fetchway.store import kept
from fetchway.store.engine import Transaction

_SHARE_OF_CACHE_SIZE = 0.25
# Bytes of memory: for the answers that wait before a caller must flush, and for all that wait.
_DUE = 8 * 2**20
_MOST_WAITING = 64 * 2**20
_OVERHEAD = 1500
_WEIGHT_OF_LINK = 400


@dataclass(slots=True, eq=False)
class Answer:
    tool: str
    arguments: Any
    from_model: bool
    result: Any
    text: str
    # Those that it has text of, so that a purge finds it.
    pages: list[str]
    facts: dict[str, Any]
    weight: int
    # For a record that is not found by its content.
    given_id: bytes | None = None
    # Set once it is packed.
    id: bytes | None = None


class Keeper:
    def __init__(self, settings: Settings) -> None:
        self._lifetime = min(settings.keep_results, settings.log_retention)
        self._cap = int(settings.cache_size * _SHARE_OF_CACHE_SIZE)
        self._waiting: list[Answer] = []
        self._packed: list[kept.Packed] = []
        # Of all that is not in the store yet.
        self._weight = 0

    @property
    def is_due(self) -> bool:
        return self._weight >= _DUE

    @property
    def is_behind(self) -> bool:
        return self._weight >= _MOST_WAITING // 2

    @property
    def has_work(self) -> bool:
        return bool(self._weight)

    def add(self, call: Call, result: Any) -> Answer | None:
        if exchange := call.caller.exchange:
            exchange.has_calls, exchange.not_kept = True, exchange.not_kept or call.not_kept
            exchange.pages.update(_pages_of(call, result))
        if not self._lifetime or not call.asked or call.tool == "read":
            return None
        return self._queue(call, result)

    def end_crawl(self, call: Call, last: Page | Refusal | None) -> None:
        """A refusal that ends a crawl is logged before the pages that it follows, so it is kept here too."""
        if self._lifetime and (answer := self._queue(call, last if isinstance(last, Refusal) else None)):
            answer.facts["end"], answer.given_id = True, records.end_of_crawl(answer.facts["crawl"])

    def end_exchange(self, exchange: Exchange, sent: dict[str, Any], reply: exchanges.Reply | None) -> None:
        if not self._lifetime or self._weight >= _MOST_WAITING:
            return
        arguments = exchanges.plain_request(sent)
        least, size = _OVERHEAD + len(str(arguments)), len(reply.body) if reply else 0
        not_kept = exchange.not_kept or (
            self._why_no_room(least + size) if reply else "the request was cut off"
        )
        answer = Answer(
            tool=exchange.route,
            arguments=arguments,
            from_model=True,  # Names such as `run` are the client's own, and stay.
            result=None if not_kept else reply,
            text="",
            pages=[*exchange.pages, *exchanges.urls_in(sent)],
            facts={"status": reply.status if reply else None, "not_kept": not_kept},
            weight=least if not_kept else least + size,
            given_id=exchanges.record_id(exchange.id),
        )
        self._waiting.append(answer)
        self._weight += answer.weight

    async def pack(self) -> None:
        """Gives an id to each answer that was added before this call."""
        if not (waiting := self._waiting):
            return
        self._waiting = []
        try:
            packing = await in_thread(_pack_all, waiting, self._cap)
        except RuntimeError:  # Python 3.12 starts no thread once the interpreter is exiting.
            packing = _pack_all(waiting, self._cap)
        except asyncio.CancelledError:
            self._waiting = waiting + self._waiting
            raise
        self._packed += packing
        self._weight += sum(one.size for one in packing) - sum(answer.weight for answer in waiting)
        for answer, one in zip(waiting, packing, strict=True):
            # Its log row may wait long for a store that is down.
            answer.id, answer.arguments, answer.result, answer.text = one.id, None, None, ""

    def write(self, now: float) -> Transaction[None]:
        if self._packed:
            yield from kept.save(self._packed, now + self._lifetime, self._cap)

    def mark_written(self) -> None:
        self._weight -= sum(one.size for one in self._packed)
        self._packed = []

    def _queue(self, call: Call, result: Any) -> Answer | None:
        assert call.asked
        if self._weight >= _MOST_WAITING:
            return None
        tool, arguments, from_model = call.asked
        not_kept, text = call.not_kept, call.model_text
        if result is None or not result.ok:
            arguments = records.plain_arguments(arguments, from_model=from_model)
            weight = _OVERHEAD + len(str(arguments))
        else:
            # They passed their checks, so they are small. The caller may change a list afterwards.
            if not isinstance(arguments, str | bytes):
                arguments = {
                    name: copy(value) if isinstance(value, list | set) else value
                    for name, value in arguments.items()
                }
            if isinstance(result, Page) and result.metadata:  # The caller may change that too.
                result = replace(result, metadata=deepcopy(result.metadata))
            weight = _OVERHEAD + _weight_of(result) + sys.getsizeof(text)
        not_kept = not_kept or self._why_no_room(weight)
        facts: dict[str, Any] = {"status": call.status}
        if call.crawl:
            facts |= {"crawl": call.crawl.id, "part": call.crawl.delivered}
        if not_kept:
            facts["not_kept"], result, text, weight = not_kept, None, "", _OVERHEAD + len(str(arguments))
        answer = Answer(
            tool=tool,
            arguments=arguments,
            from_model=from_model,
            result=result,
            text=text,
            pages=_pages_of(call, result),
            facts=facts,
            weight=weight,
        )
        self._waiting.append(answer)
        self._weight += weight
        return answer

    def _why_no_room(self, weight: int) -> str | None:
        if self._weight + weight <= _MOST_WAITING:
            return None
        return "it was too large" if weight > _MOST_WAITING // 2 else "the store was too far behind"


def _pages_of(call: Call, result: Any) -> list[str]:
    found = (call.url, getattr(result, "url", None), *(hit.url for hit in getattr(result, "hits", ())))
    return list(dict.fromkeys(filter(None, found)))


def _weight_of(result: Any) -> int:
    if isinstance(result, Page):
        picture = 2 * len(result.image.data) if result.image else 0
        return (
            picture + sys.getsizeof(result.text) + (2 * len(str(result.metadata)) if result.metadata else 0)
        )
    if isinstance(result, Results):
        return sum(_WEIGHT_OF_LINK + len(hit.snippet) + sys.getsizeof(hit.text) for hit in result.hits)
    return _WEIGHT_OF_LINK * len(getattr(result, "links", ()))


def _pack_all(answers: Sequence[Answer], cap: int) -> list[kept.Packed]:
    packer, packed = records.Packer(), []
    for answer in answers:
        result, pages = answer.result, answer.pages
        asked = {
            "tool": without_passwords(answer.tool)[:200],
            "arguments": records.plain_arguments(answer.arguments, from_model=answer.from_model),
            "from_model": answer.from_model,
            **answer.facts,
        }
        one = packer.pack(
            {**asked, "result": result and result.to_dict(), "text": answer.text or None}, pages
        )
        if one.size > cap:
            one = packer.pack({**asked, "not_kept": "it was larger than a quarter of `cache_size`"}, pages)
        packed.append(one._replace(id=answer.given_id) if answer.given_id else one)
    return packed
