"""What a synthetic day of agent questions costs with raw HTTP, with a plain cache, and with fetchway.

    python -m benchmarks.replay PAGES_FOLDER QUESTIONS_FILE

The folder holds `html/ID.html.gz` and `ground-truth/ID.json`. The file has one page a line:
`{"html", "questions": [{"query", "answer"}]}`. docs/measurements.md gives the method.

Every set-up gets the same questions and hits, and nothing expires. The search provider is a mock, which puts
the answer's page at a random place in the top three, among pages that share the query's rarest words. In the
last set-up it also sends an excerpt of each page. A made-up question has words from a page's title and one
sentence, and its answer is four other words of that sentence, which favours word matching.
"""

import argparse
import html
import json
import os
import random
import re
import statistics
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path

import trafilatura

from benchmarks.passages import GAP_MARK, spaced_words
from benchmarks.replay_workload import READ, Question, Web, load_pages, load_questions, plan_day, plan_hits
from fetchway import Gateway
from fetchway.reading.tokens import estimate_tokens

USD_PER_1000_SEARCHES = 0.75
CUT = 8000
TAG = re.compile(r"<[^<>]*>")

# Gives the text of each tool call that a question takes.
Agent = Callable[[Question], list[str]]
SetUp = Callable[[Web], AbstractContextManager[Agent]]

open_url = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


@lru_cache(maxsize=16)
def has_answer(question: Question, text: str) -> bool:
    """Whether the answer's words stand together, in order. Markup between them does not count against it."""
    answer, text = spaced_words(question.answer), GAP_MARK.sub("gap", text)
    return answer in spaced_words(text) or answer in spaced_words(html.unescape(TAG.sub(" ", text)))


def search(web: Web, query: str) -> list[dict[str, str]]:
    with open_url(f"{web.origin}/v1/tools/search", json.dumps({"query": query}).encode()) as reply:
        return list(json.load(reply)["results"])


def download(url: str) -> str:
    with open_url(url) as reply:
        return str(reply.read().decode(errors="replace"))


def extract(url: str) -> str:
    return to_markdown(download(url))


@cache  # Only to shorten the benchmark: two set-ups convert the same pages.
def to_markdown(page: str) -> str:
    return (trafilatura.extract(page, output_format="markdown") or "")[:CUT]


@contextmanager
def baseline(web: Web, *, cached: bool, stops_early: bool = False) -> Iterator[Agent]:
    find: Callable[[str], list[dict[str, str]]] = partial(search, web)
    find, read = (cache(find), cache(extract)) if cached else (find, download)

    def agent(question: Question) -> list[str]:
        hits = find(question.query)
        received = ["\n\n".join("\n".join(hit.values()) for hit in hits)]
        for hit in hits[:READ]:
            if not (stops_early and any(has_answer(question, text) for text in received)):
                received.append(read(hit["url"]))
        return received

    yield agent


@contextmanager
def through_fetchway(web: Web, name: str = "deepseek", **length: int) -> Iterator[Agent]:
    provider = {"base_url": web.origin, "api_key": "made-up", "price": USD_PER_1000_SEARCHES}
    with (
        tempfile.TemporaryDirectory() as folder,
        Gateway(
            config=os.devnull,
            store=Path(folder, "replay.db"),
            contact="replay@example.com",
            allow_private=["127.0.0.1"],
            host_rate=0,
            daily_budget=None,
            daily_usd=None,
            search_providers=[name],
            providers={name: provider},
            **dict.fromkeys(("ttl", "ttl_news", "ttl_docs", "ttl_search"), "1d"),
        ) as gateway,
    ):

        def agent(question: Question) -> list[str]:
            text = gateway.call_tool("search", {"query": question.query, "read": READ, **length})
            if text.startswith("Refused"):
                raise SystemExit(f"The search for {question.query!r} failed. {text}")
            return [text]

        yield agent


SET_UPS: dict[str, SetUp] = {
    "Raw HTTP": partial(baseline, cached=False),
    "Plain cache, trafilatura cut at 8,000": partial(baseline, cached=True),
    "The same, stopping at the answer": partial(baseline, cached=True, stops_early=True),
    "fetchway, `read=3`": through_fetchway,
    "The same, `max_length=24000`": partial(through_fetchway, max_length=READ * CUT),
    "`read=3`, with a provider's excerpts": partial(through_fetchway, name="tavily"),
}


def replay(set_up: SetUp, web: Web, day: list[Question]) -> list[str]:
    tokens = tool_calls = 0
    # A question counts once here, however often it was asked.
    answered: dict[Question, bool] = {}
    with set_up(web) as agent:
        for question in day:
            received = agent(question)
            tool_calls += len(received)
            tokens += sum(map(estimate_tokens, received))
            if question not in answered:
                answered[question] = any(has_answer(question, text) for text in received)
    # One server stands in for every site, each of which would be asked for its own robots.txt.
    robots = len({page.domain for page in web.downloads}) if web.was_asked_for_robots else 0
    shares = ([found for each, found in answered.items() if each.is_real == kind] for kind in (True, False))
    return [
        f"{len(web.searches) + len(web.downloads) + len(web.misses):,}",
        f"{robots:,}",
        f"${len(web.searches) * USD_PER_1000_SEARCHES / 1000:.3f}",
        f"{tokens:,}",
        f"{tool_calls:,}",
        *(f"{statistics.mean(share):.0%} of {len(share)}" if share else "-" for share in shares),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("real_questions", type=Path)
    parser.add_argument("--questions", type=int, default=300, help="how many are asked in the day")
    parser.add_argument("--repeat-rate", type=float, default=0.3, help="the share that repeat an earlier one")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("FETCHWAY_")]:
        del os.environ[name]

    chance, pages = random.Random(arguments.seed), load_pages(arguments.pages)
    real = load_questions(arguments.real_questions)
    day = plan_day(pages, real, arguments.questions, arguments.repeat_rate, chance)
    hits = plan_hits(day, pages, chance)

    def add_row(*cells: str) -> None:
        print(f"| {' | '.join(cells)} |", flush=True)

    columns = ["Set-up", "Outbound calls", "robots.txt", "Search cost", "Tokens", "Tool calls"]
    columns += ["Real questions answered", "Made-up questions answered"]
    add_row(*columns)
    add_row(*["---"] * len(columns))
    for name, set_up in SET_UPS.items():
        with Web(hits) as web:
            add_row(name, *replay(set_up, web, day))
            web.shutdown()


if __name__ == "__main__":
    main()
