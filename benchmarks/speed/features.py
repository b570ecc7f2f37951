"""Times each case through each interface, in turns with its peer."""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, count
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.origin import SETTINGS
from benchmarks.speed import cases, manuals_site, peers
from benchmarks.speed.cases import BROWSER_HOST, NEW, Case
from benchmarks.speed.interfaces import INTERFACES, Caller
from benchmarks.speed.timing import milliseconds, seconds_of
from tests.gitea import GiteaServer

# A case is repeated until it has had this many rounds or seconds. Over MCP, a sixth equal call is refused.
_MOST_ROUNDS, _ENOUGH_SECONDS = 4, 8.0
_PEER, _PEER_AS_COMMAND = "peer", "peer as a command"
_new_words = (f"new{number}" for number in count())


def _renewed(value: Any) -> Any:
    return json.loads(json.dumps(value).replace(NEW, next(_new_words)))


def _call(case: Case, name: str, call: Caller) -> None:
    answer = call(case.tool, _renewed(case.arguments))
    assert case.expected in answer, f"{case.feature}, {case.input}, {name}: {answer[:2000]}"


def _call_peer(case: Case) -> None:
    name, *arguments = _renewed(case.peer)
    assert getattr(peers, name)(*arguments)


def _run_peer(case: Case) -> None:
    subprocess.run([sys.executable, "-P", peers.__file__, *_renewed(case.peer)], check=True)


def _medians(case: Case, callers: dict[str, Caller]) -> dict[str, float]:
    """The first round stores what is stored, and loads libraries. It counts only if it was a long one."""
    sides = {_PEER: partial(_call_peer, case)}
    if "Command" in callers:
        sides[_PEER_AS_COMMAND] = partial(_run_peer, case)
    sides |= {
        name: partial(_call, case, name, call)
        for name, call in callers.items()
        if name != "MCP" or case.is_for_models
    }
    timings, began = defaultdict(list), time.perf_counter()
    for _ in range(_MOST_ROUNDS + 1):
        for name, side in sides.items():
            timings[name].append(seconds_of(side))
        spent = time.perf_counter() - began
        if spent > _ENOUGH_SECONDS * (1 if len(timings[_PEER]) > 3 else 5):
            break
    return {name: median(seconds[1:] or seconds) for name, seconds in timings.items()}


def _cells(seconds: dict[str, float], names: list[str]) -> Iterator[str]:
    """Milliseconds, and their ratio to the peer's. The command's peer is a command too."""
    for name in names:
        if name in seconds:
            ratio = seconds[name] / seconds[_PEER_AS_COMMAND if name == "Command" else _PEER]
            yield f"{milliseconds(seconds[name])} ({ratio:.{2 if ratio < 1 else 1}f})"
        else:
            yield ""


def measure(debian: Path, only: list[str], names: list[str]) -> None:
    with ExitStack() as stack:
        origin = f"http://127.0.0.1:{stack.enter_context(manuals_site.serve(debian))}"
        database = Path(stack.enter_context(tempfile.TemporaryDirectory()), "plain.db")
        settings = SETTINGS | {
            "allow_private": ["127.0.0.1", BROWSER_HOST],
            "search_providers": ["searxng"],
            "providers": {"searxng": {"base_url": origin}},
            "sites": [{"domain": BROWSER_HOST, "fetchers": ["browser"]}],
            "ocr": ["eng"],
        }
        callers = {name: stack.enter_context(INTERFACES[name](settings)) for name in names}
        print(
            f"| Feature | Input | Peer | ms | {' | '.join(names)} |\n|---|---|---|--:|{'--:|' * len(names)}"
        )
        for case in chain(
            cases.of_pages(origin, debian, database),
            cases.of_documents(origin),
            cases.of_sites(origin),
            cases.of_repositories(stack.enter_context(GiteaServer())),
        ):
            if not only or any(text in f"{case.feature}, {case.input}" for text in only):
                seconds = _medians(case, callers)
                peer = (case.peer[0], milliseconds(seconds[_PEER]))
                print(
                    "|",
                    " | ".join((case.feature, case.input, *peer, *_cells(seconds, names))),
                    "|",
                    flush=True,
                )
