"""A seeded day of questions, and the site and search provider on loopback that answer them."""

import json
import random
import re
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import log
from pathlib import Path

import fetchway
from training.corpus import read_corpus, words

HITS = 5
READ = 3
REAL_SHARE = 0.25
_SNIPPET_LENGTH = 200
_EXCERPT_LENGTH = 1500
_QUERY_LENGTH = 128
_ANSWER_WORDS = 4


@dataclass(frozen=True, eq=False)
class Page:
    path: str
    domain: str
    title: str
    text: str
    html: Callable[[], bytes]

    @property
    def snippet(self) -> str:
        return self.text[:_SNIPPET_LENGTH]

    def excerpt(self, query: str) -> str:
        """The sentences that share the most rare words with the query, each with its neighbours."""
        sentences = [each for each in re.split(r"(?<=[.!?])\s+|\n+", self.text) if each.strip()]
        shared = [set(words(sentence)).intersection(words(query)) for sentence in sentences]
        spread = Counter(word for found in shared for word in found)
        merits = [sum(log(len(sentences) / spread[word]) for word in sorted(found)) for found in shared]
        chosen: set[int] = set()
        for best in sorted(range(len(sentences)), key=merits.__getitem__, reverse=True):
            wider = chosen.union(range(max(best - 1, 0), min(best + 2, len(sentences))))
            if chosen and sum(len(sentences[index]) for index in wider) > _EXCERPT_LENGTH:
                break
            chosen = wider
        runs = (("" if index - 1 in chosen else "[...] ") + sentences[index] for index in sorted(chosen))
        return " ".join(runs).removeprefix("[...] ")[:_EXCERPT_LENGTH]


@dataclass(frozen=True)
class Question:
    query: str
    answer: str
    page: Page
    is_real: bool


def load_pages(folder: Path) -> list[Page]:
    return [
        Page(f"/pages/{sample.name}", sample.domain, sample.title or "", sample.reference, sample.html)
        for sample in read_corpus(folder)
    ]


def load_questions(path: Path) -> list[Question]:
    questions = []
    for number, line in enumerate(path.read_bytes().splitlines()):
        row = json.loads(line)
        document = fetchway.extract(row["html"], full=True)
        if not document.ok:
            raise SystemExit(f"{path}, line {number + 1}: {document.reason}")
        page = Page(f"/answers/{number}", path.stem, document.title or "", document.text, row["html"].encode)
        questions += [Question(each["query"], each["answer"], page, True) for each in row["questions"]]
    return questions


def made_up_question(page: Page, chance: random.Random) -> Question | None:
    """The answer is four words of any long sentence. The query has three others, after the title's first."""
    sentences = [found for line in re.split(r"[.!?\n]", page.text) if len(found := words(line)) >= 14]
    if not sentences:
        return None
    sentence = chance.choice(sentences)
    start = chance.randrange(len(sentence) - _ANSWER_WORDS + 1)
    answer = sentence[start : start + _ANSWER_WORDS]
    clues = [word for word in dict.fromkeys(sentence) if len(word) > 3 and word not in answer]
    query = " ".join([*words(page.title)[:4], *chance.sample(clues, min(len(clues), 3))])
    return Question(query, " ".join(answer), page, False) if 0 < len(query) <= _QUERY_LENGTH else None


def plan_day(
    pages: list[Page], real: list[Question], count: int, repeat_rate: float, chance: random.Random
) -> list[Question]:
    """Each question is, with the chance `repeat_rate`, an earlier one word for word."""
    unasked = chance.sample(real, len(real))
    made_up = filter(None, (made_up_question(page, chance) for page in chance.sample(pages, len(pages))))
    day: list[Question] = []
    while len(day) < count:
        if day and chance.random() < repeat_rate:
            day.append(chance.choice(day))
        elif unasked and chance.random() < REAL_SHARE:
            day.append(unasked.pop())
        elif question := next(made_up, None):
            day.append(question)
        else:
            raise SystemExit(f"There are too few pages for {count} questions.")
    return day


def plan_hits(day: list[Question], pages: list[Page], chance: random.Random) -> dict[str, list[Page]]:
    """The page with the answer is among those that are read. The rest share the query's rarest words."""
    vocabularies = {page: set(words(page.text)) for page in pages}
    spread = Counter(word for vocabulary in vocabularies.values() for word in vocabulary)
    hits = {}
    for question in dict.fromkeys(day):
        asked = sorted(set(words(question.query)))
        scores = {
            page: sum(spread[word] ** -0.5 for word in asked if word in vocabulary)
            for page, vocabulary in vocabularies.items()
            if page is not question.page
        }
        listed = sorted(scores, key=scores.__getitem__, reverse=True)[: HITS - 1]
        listed.insert(chance.randrange(READ), question.page)
        hits[question.query] = listed
    return hits


class Web(ThreadingHTTPServer):
    """Serves the pages, and searches as DeepSeek or, with excerpts, as Tavily. It counts what it is asked."""

    def __init__(self, hits: dict[str, list[Page]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.hits = hits
        self.pages = {page.path: page for listed in hits.values() for page in listed}
        self.searches: list[str] = []
        self.downloads: list[Page] = []
        self.misses: list[str] = []
        self.was_asked_for_robots = False
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Web

    def do_GET(self) -> None:
        if self.path == "/robots.txt":
            self.server.was_asked_for_robots = True
            self._send(b"", "text/plain")
        elif page := self.server.pages.get(self.path):
            self.server.downloads.append(page)
            self._send(page.html(), "text/html; charset=utf-8")
        else:
            self.server.misses.append(self.path)
            self.send_error(404)

    def do_POST(self) -> None:
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["query"]
        self.server.searches.append(query)
        results = [
            {"title": page.title, "url": self.server.origin + page.path}
            | ({"content": page.excerpt(query)} if self.path == "/search" else {"snippet": page.snippet})
            for page in self.server.hits[query]
        ]
        self._send(json.dumps({"results": results}).encode(), "application/json")

    def _send(self, body: bytes, content_type: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
