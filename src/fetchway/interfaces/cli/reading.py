"""The commands `fetch` and `search`."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fetchway.backends.local import LocalBackend
from fetchway.calls.arguments import FetchArguments, SearchArguments
from fetchway.interfaces.cli.inputs import arguments_of, read_url_list, settings_of
from fetchway.interfaces.cli.output import OK, REFUSED, UsageError, show, show_json, show_refusal, tell
from fetchway.interfaces.cli.running import with_backend
from fetchway.results import Page, Refusal
from fetchway.rules.text import one_line
from fetchway.tools.rendering import render_hit
from fetchway.tools.table import SEARCH


def fetch(options: Namespace) -> int:
    urls = [*options.words, *(read_url_list(options.list) if options.list else ())]
    if not urls:
        raise UsageError(
            f"{options.list} holds no URL" if options.list else "give a URL, or a list with --from"
        )
    given = arguments_of(options, FetchArguments, url="unchecked")

    async def fetch_all(backend: LocalBackend) -> int:
        status = OK
        # Reversed, so that each result can be dropped once it is printed.
        waiting = backend.start_fetches(urls, given)[::-1]
        try:
            with _progress(len(urls)) as advance:
                for task in waiting:
                    task.add_done_callback(advance)
                while waiting:
                    result = await waiting.pop()
                    _show_fetched(result, options.json, with_header=len(urls) > 1)
                    status = status if result.ok else REFUSED
        finally:
            for task in waiting:
                task.cancel()
        return status

    return with_backend(settings_of(options), fetch_all)


def _show_fetched(result: Page | Refusal, as_json: bool, *, with_header: bool) -> None:
    if isinstance(result, Refusal):
        show_refusal(result, as_json)
    elif as_json:
        show_json(result.to_dict())
    else:
        show(f"==> {result.url} <==\n{result.text}\n" if with_header else result.text)
        if result.stale:
            tell(f"[A stale copy from {result.fetched_at}.]")
        for note in result.notes:
            tell(f"[{note}]")
        if result.next_index is not None:
            tell(f"[{result.total_length:,} characters in all. Read on: --start-index {result.next_index}]")
            if result.outline and not with_header:
                for entry in result.outline:
                    tell(f"{entry.start_index:>8}  {'#' * entry.level} {one_line(entry.heading, 100)}")


@contextmanager
def _progress(total: int) -> Iterator[Callable[[object], None]]:
    if total == 1 or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Results stay on standard output, unless that is the very terminal on which the bar is drawn.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, redirect_stdout=sys.stdout.isatty()) as progress:
        bar = progress.add_task("Fetching", total=total)
        yield lambda _: progress.advance(bar)


def search(options: Namespace) -> int:
    given = arguments_of(options, SearchArguments, query=" ".join(options.words))
    results = with_backend(settings_of(options), lambda backend: backend.call(SEARCH, given))
    if isinstance(results, Refusal):
        show_refusal(results, options.json)
        return REFUSED
    if options.json:
        show_json(results.to_dict())
        return OK
    for rank, hit in enumerate(results.hits, 1):
        show(render_hit(rank, hit) + "\n")
    for note in results.notes if results.hits else ("No results.", *results.notes):
        tell(f"[{note}]")
    return OK
