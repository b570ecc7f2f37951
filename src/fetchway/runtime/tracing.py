"""OpenTelemetry spans, if the application has set it up. Until then nothing of it is imported."""

import asyncio
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from fetchway._version import __version__
from fetchway.results import Refused

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.trace import Span, Tracer, TracerProvider


def tracer() -> "Tracer | None":
    """Asked at each call, since an application may set its provider after it made a gateway."""
    # The MCP SDK imports the API, so its presence alone says nothing. Another thread may be importing it.
    trace: Any = sys.modules.get("opentelemetry.trace")
    return _tracer_of(trace.get_tracer_provider()) if hasattr(trace, "get_tracer_provider") else None


@lru_cache(maxsize=1)
def _tracer_of(provider: "TracerProvider") -> "Tracer | None":
    from opentelemetry.trace import NoOpTracerProvider, ProxyTracerProvider

    if isinstance(provider, NoOpTracerProvider | ProxyTracerProvider):
        return None
    return provider.get_tracer("fetchway", __version__)


@contextmanager
def span_of(
    tracer: "Tracer", name: str, kind: str, attributes: Mapping[str, Any], parent: "Context | None" = None
) -> Iterator["Span"]:
    """A span that is not yet the current one. Of an exception it keeps no text, which may hold a secret."""
    from opentelemetry.trace import SpanKind

    span = tracer.start_span(name, parent, SpanKind[kind], attributes)
    try:
        yield span
    except Refused as refused:
        fail(span, refused.code.value)
        raise
    except asyncio.CancelledError:
        fail(span, "cancelled")
        raise
    except Exception as error:
        fail(span, type(error).__qualname__)
        raise
    finally:
        span.end()


@contextmanager
def as_current(span: "Span", parent: "Context | None" = None) -> Iterator[None]:
    """Also turns off the instrumentation of HTTP libraries, which would send the trace to providers."""
    from opentelemetry import context, trace

    inside = trace.set_span_in_context(span, parent)
    # Every instrumentation reads this key, but it has no public name.
    if key := getattr(context, "_SUPPRESS_HTTP_INSTRUMENTATION_KEY", None):
        inside = context.set_value(key, True, inside)
    token = context.attach(inside)
    try:
        yield
    finally:
        context.detach(token)


def fail(span: "Span", error_type: str) -> None:
    from opentelemetry.trace import StatusCode

    span.set_attribute("error.type", error_type)
    span.set_status(StatusCode.ERROR)


def annotate(attributes: Mapping[str, Any]) -> None:
    """Adds to the current span."""
    if tracer():
        from opentelemetry.trace import get_current_span

        get_current_span().set_attributes(attributes)
