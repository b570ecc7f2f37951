"""A span for each request that goes out, by OpenTelemetry's conventions for HTTP clients."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from fetchway.runtime import tracing

if TYPE_CHECKING:
    from aiohttp import ClientSession
    from opentelemetry.trace import Span
    from yarl import URL

# Also those of a fragment, where OAuth puts its tokens, and of a path, such as ;jsessionid=.
_PARAMETER = re.compile(r"(?<=[?&;#])([^?&;#=]*+)=([^&#]*+)")
_SECRET_NAME = re.compile(r"auth|code|credential|jwt|key|otp|pass|pwd|secret|sess|sid|sig|ticket|token", re.I)
# Anything longer may be a secret under another name, and anything else another URL with secrets of its own.
_HARMLESS_VALUE = re.compile(r"[\w.,+-]{0,15}")


class RequestSpan(NamedTuple):
    span: "Span | None" = None

    def answered(self, status: int) -> None:
        if self.span:
            self.span.set_attribute("http.response.status_code", status)
            if status >= 400:
                tracing.fail(self.span, str(status))

    def trace_headers(self) -> dict[str, str]:
        """The headers that carry the trace on. They are for a fetchway server, never a site or a provider."""
        headers: dict[str, str] = {}
        if self.span:
            from opentelemetry import propagate, trace

            propagate.inject(headers, trace.set_span_in_context(self.span))
        return headers


@contextmanager
def request_span(method: str, url: "URL") -> Iterator[RequestSpan]:
    if not (tracer := tracing.tracer()):
        yield RequestSpan()
        return
    attributes: dict[str, Any] = {
        "http.request.method": method,
        "url.full": without_secrets(str(url.with_user(None))),
        "server.address": url.raw_host,
        "server.port": url.port,
    }
    with tracing.span_of(tracer, method, "CLIENT", attributes) as span:
        yield RequestSpan(span)


def without_secrets(url: str) -> str:
    def redacted(parameter: re.Match[str]) -> str:
        name, value = parameter.groups()
        is_harmless = _HARMLESS_VALUE.fullmatch(value) and not _SECRET_NAME.search(name)
        return parameter[0] if is_harmless else f"{name}=REDACTED"

    return _PARAMETER.sub(redacted, url)


def uninstrumented(session: "ClientSession") -> "ClientSession":
    """Instrumentation hooks into every new session, and would send the trace and its baggage to each host."""
    session.trace_configs.clear()
    return session
