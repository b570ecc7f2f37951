"""JSON in and out, and refusals that change the status."""

import codecs
import math
import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json, to_json
from starlette.requests import Request
from starlette.responses import Response

from fetchway.results import Code, Page, Refusal

# Search, map and crawl are our own paths too, and answer 404 only to a body with Firecrawl's `origin`.
FIRECRAWL_V1 = re.compile(
    r"/v1/(?:(?:search|map|crawl)$|(?:scrape|batch|extract|deep-research|llmstxt|team)\b)"
)
_USE_V2 = "Of Firecrawl's API, fetchway serves only v2: use the `Firecrawl` client, without `.v1`."


class Rejected(Exception):
    """Ends a request with a status other than 200."""

    def __init__(self, status: int, refusal: Refusal, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(refusal.reason)
        self.status = status
        self.refusal = refusal
        self.headers = dict(headers or {})

    def response(self, path: str) -> Response:
        """The refusal, and beside it the reason once more where this route's clients look for it."""
        body, reason = self.refusal.to_dict(), self.refusal.reason
        if path.startswith("/tavily/"):
            body["detail"] = {"error": reason}
        elif path.startswith("/v2/"):
            body |= {"success": False, "error": reason}
        elif self.status == 404 and FIRECRAWL_V1.match(path):
            reason = f"{reason} {_USE_V2}"
            body |= {"reason": reason, "success": False, "error": reason}
        elif path.startswith("/searxng"):
            body["error"] = reason
        response = json_response(body, self.status)
        response.headers.update(self.headers)
        if self.refusal.retry_after:
            response.headers["Retry-After"] = str(math.ceil(self.refusal.retry_after))
        if self.status == 401:
            response.headers["WWW-Authenticate"] = 'Bearer realm="fetchway"'
        return response


def invalid(status: int, reason: str) -> Rejected:
    return Rejected(status, Refusal(Code.INVALID_REQUEST, reason))


def store_is_down() -> Rejected:
    """Says nothing of where the store is, since the caller may be anyone."""
    reason = "The server cannot use its store. Try again shortly; the cause is in the server's output."
    return Rejected(503, Refusal(Code.INTERNAL_ERROR, reason, retry_after=5))


def json_response(content: object, status: int = 200) -> Response:
    """A result object is written as its `to_dict()`, without the cost of making that."""
    if isinstance(content, Page) and content.image:  # Pydantic's base64 has another alphabet.
        content = content.to_dict()
    return Response(to_json(content), status, media_type="application/json")


async def json_object(request: Request, status_if_malformed: int) -> dict[str, Any]:
    try:
        given = from_json((await request.body()).removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise invalid(status_if_malformed, f"The body is not JSON in UTF-8: {error}.") from None
    if not isinstance(given, dict):
        raise invalid(status_if_malformed, "The body must be a JSON object.")
    return given
