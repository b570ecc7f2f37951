"""What went wrong between here and the server, as refusals. None quotes a stranger, who may echo the key."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

import aiohttp
from yarl import URL

from fetchway.results import Code, Refusal

MAY_BE_CHARGED = "The call may have been charged, so it was not repeated."

_CODES = {
    401: Code.UNAUTHORIZED,
    403: Code.UNAUTHORIZED,
    408: Code.TIMEOUT,
    413: Code.TOO_LARGE,
    429: Code.RATE_LIMITED,
    504: Code.TIMEOUT,
}


def of_connection(server: str, error: Exception) -> Refusal:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        fault = getattr(error.certificate_error, "verify_message", "it is not trusted")
        cause = f"its certificate was refused ({fault}). A private authority goes in `ca_bundle`"
    elif isinstance(error, aiohttp.ClientSSLError):
        cause = "the TLS handshake failed. Check that it speaks https"
    elif isinstance(error, aiohttp.ClientHttpProxyError):
        cause = f"the `proxy` answered {error.status}"
    elif isinstance(error, aiohttp.ClientProxyConnectionError):
        cause = "the `proxy` does not answer"
    elif isinstance(error, aiohttp.ClientConnectorDNSError):
        cause = "its name does not resolve. Check `server`"
    elif isinstance(error, aiohttp.ClientConnectorError):
        cause = f"{os.strerror(error.errno) if error.errno else 'no connection'}. Check that it is running"
    else:
        reason = f"The connection to the fetchway server at {server} broke before a whole answer came."
        return Refusal(Code.NETWORK_ERROR, f"{reason} {MAY_BE_CHARGED}")
    return Refusal(Code.NETWORK_ERROR, f"Cannot reach the fetchway server at {server}: {cause}.")


def of_answer(server: str, response: aiohttp.ClientResponse, body: Any, wait: float | None) -> Refusal:
    """For an answer that is no result. `body` is its JSON, if it has any."""
    status = response.status
    if 300 <= status < 400:
        target = ""
        with suppress(ValueError):
            target = f" to {URL(response.headers.get('Location', '')).origin()}"
        reason = (
            f"The fetchway server at {server} answered with a redirect{target}, which is not followed, "
            "since the key would go with it. Set `server` to the final address."
        )
        return Refusal(Code.NETWORK_ERROR, reason)
    if refusal := _own_refusal(body):
        advice = {401: " Check `server_key`.", 404: " Check `server`, and that it runs this release."}
        reason = f"The fetchway server at {server} says: {refusal.reason}{advice.get(status, '')}"
        return replace(refusal, reason=reason, retry_after=refusal.retry_after or wait)
    form = "HTML" if "html" in response.content_type else "something that is not a result"
    was_forwarded = status in (500, 502, 504) or (status == 503 and wait is None)
    reason = (
        f"The fetchway server at {server}, or a proxy before it, answered {status} with {form}. "
        f"Check `server`, and that fetchway is running there.{f' {MAY_BE_CHARGED}' * was_forwarded}"
    )
    code = Code.RATE_LIMITED if wait is not None else _CODES.get(status, Code.NETWORK_ERROR)
    return Refusal(code, reason, retry_after=wait)


def of_unreadable_result(server: str) -> Refusal:
    reason = f"The answer of {server} is not a result of fetchway's. Check `server`, and its release."
    return Refusal(Code.NETWORK_ERROR, reason)


def _own_refusal(body: Any) -> Refusal | None:
    with suppress(TypeError, AttributeError, KeyError):
        if body["ok"] is False:
            return Refusal.from_dict(body)
    return None
