"""What the formats share: reading options, asking the backend, and choosing a status."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ValidationError, model_validator

from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.guard import Visit
from fetchway.interfaces.http.replies import Rejected, invalid
from fetchway.interfaces.http.shapes import GUARD_RESPONSES
from fetchway.results import Code, Page, Refusal, Refused, Results
from fetchway.settings.sources import explain
from fetchway.tools.table import SEARCH

# These clients cannot ask for the next slice. `max_bytes` bounds a page.
WHOLE_PAGE = {"max_length": 10**9, "links": True}

STATUSES = {
    Code.INVALID_REQUEST: 400,
    Code.BLOCKED_ADDRESS: 403,
    Code.BLOCKED_DOMAIN: 403,
    Code.UNSEEN_URL: 403,
    Code.ROBOTS_DISALLOWED: 403,
    Code.NOT_CACHED: 404,
    Code.BUDGET_EXCEEDED: 429,
    Code.REPEATED_CALL: 429,
    Code.RATE_LIMITED: 429,
    Code.TIMEOUT: 504,
    # Not 502, which Firecrawl's client answers by calling twice more.
    Code.NETWORK_ERROR: 500,
    Code.PROVIDER_ERROR: 500,
    Code.INTERNAL_ERROR: 500,
}
_UNREADABLE_PAGE = 422


class PeerOptions(BaseModel):
    """A client's request. Unknown names pass, since clients add their own."""

    # Each option that cannot be honoured, with the values of it that change nothing. So does an empty one.
    unsupported: ClassVar[Mapping[str, tuple[object, ...]]] = {}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unsupported(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for name, harmless in cls.unsupported.items():
            if given.get(name) and given[name] not in harmless:
                instead = f"Set it to {harmless[0]!r}, or leave it out" if harmless else "Leave it out"
                raise ValueError(f"fetchway cannot honour `{name}`, which would change the result. {instead}")
        return {name: value for name, value in given.items() if value not in (None, "")}

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise invalid(400, f"{explain(error).rstrip('.')}.") from None


def described(client: str, refusal: type = Refusal) -> dict[str, Any]:
    """A route's entry in the OpenAPI document."""
    refused = {"default": {"description": f"A refusal, with a status that {client}'s clients know."}}
    answer = {"description": f"The result in {client}'s format.", "content": {"application/json": {}}}
    refusals = {status: entry | {"model": refusal} for status, entry in (GUARD_RESPONSES | refused).items()}
    return {"tags": ["Existing clients"], "responses": {200: answer, **refusals}}


def rejection(refusal: Refusal, statuses: Mapping[Code, int]) -> Rejected:
    return Rejected(statuses.get(refusal.code, _UNREADABLE_PAGE), refusal)


@contextmanager
def rejecting(statuses: Mapping[Code, int]) -> Iterator[None]:
    try:
        yield
    except Refused as refused:
        raise rejection(refused.refusal, statuses) from None


async def search(
    backend: LocalBackend, visit: Visit, statuses: Mapping[Code, int], **given: object
) -> Results:
    results = await backend.call(SEARCH, given | {"run": visit.run}, visit.caller)
    if isinstance(results, Refusal):
        raise rejection(results, statuses)
    return results


async def fetch_all(
    backend: LocalBackend,
    visit: Visit,
    urls: Iterable[str],
    given: Mapping[str, object],
    *,
    offline: bool = False,
) -> list[Page | Refusal]:
    # A fragment would start the text part of the way down.
    from_the_top = [url.partition("#")[0] for url in urls]
    return await asyncio.gather(
        *backend.start_fetches(from_the_top, {**given, "run": visit.run}, visit.caller, offline=offline)
    )


def score(rank: int) -> float:
    """Clients sort and filter by score, and providers give only an order. This falls gently from 1."""
    return round(20 / (19 + rank), 4)
