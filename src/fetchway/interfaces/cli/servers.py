"""The commands `mcp` and `serve`."""

from argparse import Namespace

from fetchway.backends.base import Backend
from fetchway.interfaces.cli.inputs import settings_of, store_settings_of
from fetchway.interfaces.cli.output import OK, OutputFailed, UsageError
from fetchway.interfaces.cli.running import with_backend, with_local_backend
from fetchway.providers.registry import tolerating_broken_searchers
from fetchway.runtime.extras import require
from fetchway.runtime.loading import load


def mcp(options: Namespace) -> int:
    # A client shows no error of a server that fails to start, and fetching needs no search provider.
    settings = tolerating_broken_searchers(settings_of(options))

    async def serve_stdio(backend: Backend) -> None:
        backend.warm_up()  # The worker starts while the SDK is imported.
        await load("fetchway.interfaces.mcp_server").serve_stdio(backend)

    try:
        with_backend(settings, serve_stdio)
    except ExceptionGroup as group:
        # The SDK writes to standard output itself, in a task group.
        failure: Exception = group
        while isinstance(failure, ExceptionGroup):
            failure = failure.exceptions[0]
        if not isinstance(failure, OSError):
            raise
        raise (failure if isinstance(failure, BrokenPipeError) else OutputFailed(failure.strerror)) from None
    return OK


def serve(options: Namespace) -> int:
    settings = store_settings_of(options)
    if settings.replay:
        raise UsageError("`serve` cannot replay. Set `replay` where the agent runs, or for `fetchway mcp`.")
    for module in ("fastapi", "httptools", "jinja2", "markdown_it", "prometheus_client", "re2", "uvicorn"):
        require(module, "server", "`fetchway serve`")
    from fetchway.interfaces.http.listening import listen

    with_local_backend(settings, lambda backend: listen(backend, options.host, options.port))
    return OK
