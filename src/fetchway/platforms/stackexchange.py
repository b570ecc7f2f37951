"""Stack Exchange: a question with its answers and comments, from version 2.3 of the API."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape, unescape
from urllib.parse import urlencode

from fetchway.platforms.base import Address, Api, Missing, Platform, Route, Unavailable
from fetchway.platforms.content import Article
from fetchway.platforms.fields import Field
from fetchway.platforms.threads import is_id, joined, warn_of_guess
from fetchway.results import Code, Refused
from fetchway.rules.wording import counted

_API = "https://api.stackexchange.com"
MOST_REQUESTS = 12
# Both the size of a page and the number of ids that one request may name.
_PAGE = 100
_THROTTLED = 502
_SECONDS_LEFT = re.compile(r"(\d{1,9}) seconds")
_IDS = re.compile(r"[\d;]+")
_USUAL_PAUSE, _DAY = 60, 86_400


def _route(address: Address) -> Route | None:
    match address.segments:
        case ["questions", question, slug, answer, *_] if is_id(question) and is_id(answer):
            pass
        case ["questions", question, *rest] if is_id(question):
            slug, answer = "".join(rest[:1]), ""
        # A second number in a short link is that of the user who shared it.
        case ["q", question, *_] if is_id(question):
            slug = answer = ""
        case ["a", answer, *_] if is_id(answer):
            slug = question = ""
        case _:
            return None
    root = address.base if address.is_self_hosted else _API
    return Route(
        lambda api: _Reading(api, root, address).read(question, slug, answer),
        [address.target.origin if address.is_self_hosted else _API],
        anchor="" if address.target.fragment.startswith("comment") else answer,
    )


@dataclass
class _Reading:
    api: Api
    root: str
    address: Address
    requests: int = 0
    # A `backoff` binds only the method that gave it, so a thread that was begun can be finished.
    held_until: dict[str, float] = field(default_factory=dict)

    async def read(self, number: str, slug: str, linked: str) -> Article:
        try:
            return await self._thread(number, slug, linked)
        finally:
            await self._hold(max(self.held_until.values(), default=0))

    async def _hold(self, until: float) -> None:
        if (seconds := until - time.monotonic()) > 0:
            await self.api.pause(self.root, seconds)

    async def _thread(self, number: str, slug: str, linked: str) -> Article:
        number = number or str((await self._one("answer", linked))["question_id"].number or "")
        question = await self._one("question", number)
        answers: list[Field] = []
        has_answers = question["answer_count"].number == 0 or await self._collect(
            answers, f"questions/{number}/answers", sort="votes", order="desc"
        )
        # A vote between two requests can bring an answer twice.
        answers = list({each["answer_id"].number or each: each for each in answers}.values())
        answers.sort(key=lambda answer: not answer["is_accepted"])
        ids = [number, *(str(id) for answer in answers if (id := answer["answer_id"].number))]
        comments, has_comments = await self._comments(ids)

        article = Article(unescape(question["title"].text), _author(question), question["creation_date"].date)
        article.heading(1, article.title)
        warn_of_guess(article, slug, question["link"].text.rpartition("/")[2])
        tags = ", ".join(tag.text for tag in question["tags"])
        closed = question["closed_reason"].text
        total = counted(question["answer_count"].number, "answer")
        article.line(
            self.address.target.host, total, tags and f"tags: {tags}", closed and f"closed: {closed}"
        )
        if not has_answers or len(answers) < (question["answer_count"].number or 0):
            article.line(f"Only {counted(len(answers), 'answer')} could be read.")
        if not has_comments:
            article.line("Some comments are left out, since the requests for them ran out or failed.")
        if linked and linked not in ids:
            article.line(f"Answer {linked} is not among the answers here.", anchors=[linked])
        self._add(article, "Question", question, f"q/{number}", comments[int(number)], ["question"])
        for answer in answers:
            id = answer["answer_id"].number
            kind = "Accepted answer" if answer["is_accepted"] else "Answer"
            anchors = [str(id), f"answer-{id}"] if id else []
            self._add(article, kind, answer, f"a/{id}" if id else "", comments[id] if id else [], anchors)
        return article

    def _add(
        self, article: Article, kind: str, post: Field, path: str, comments: list[Field], anchors: list[str]
    ) -> None:
        by, edited = _author(post), post["last_edit_date"].date
        name = f"{kind} by {by}" if by else kind
        article.heading(2, joined(name, _score(post), post["creation_date"].date), anchors=anchors)
        licence = post["content_license"].text or "CC BY-SA"
        article.line(path and f"{self.address.base}/{path}", licence, edited and f"edited {edited}")
        article.html(post["body"].text)
        if comments:
            places = [f"comment{each['comment_id'].number}_{each['post_id'].number}" for each in comments]
            article.heading(3, "Comments", anchors=places)
            article.html(f"<ul>{''.join(map(_comment, comments))}</ul>")

    async def _comments(self, ids: Sequence[str]) -> tuple[defaultdict[int | None, list[Field]], bool]:
        """By post, and whether they are all."""
        found: list[Field] = []
        is_whole = True
        try:
            for start in range(0, len(ids), _PAGE):
                path = f"posts/{';'.join(ids[start : start + _PAGE])}/comments"
                is_whole &= await self._collect(found, path, sort="creation", order="asc")
        except (Refused, Unavailable, Missing):
            is_whole = False
        by_post = defaultdict(list)
        for comment in found:
            by_post[comment["post_id"].number].append(comment)
        return by_post, is_whole

    async def _collect(self, items: list[Field], path: str, **order: str) -> bool:
        """Adds the items of each page. Whether it reached the last."""
        for page in range(1, MOST_REQUESTS - self.requests + 1):
            try:
                reply = await self._ask(path, **order, pagesize=str(_PAGE), page=str(page))
            except (Refused, Unavailable, Missing):
                if page == 1:
                    raise
                break
            items += filter(Field.items, reply["items"])
            if not reply["has_more"]:
                return True
        return False

    async def _one(self, kind: str, number: str) -> Field:
        if not number:
            raise Unavailable("it did not name the answer's question")
        if not (found := (await self._ask(f"{kind}s/{number}"))["items"][0]):
            raise Missing(f"The site has no {kind} {number}. It may have been deleted or moved.")
        return found

    async def _ask(self, path: str, **parameters: str) -> Field:
        host = self.address.target.host.removeprefix("www.")
        site = host.removesuffix(".stackexchange.com").removesuffix(".com")
        url = f"{self.root}/2.3/{path}?{urlencode({'site': site, 'filter': 'withbody', **parameters})}"
        method = _IDS.sub("", path)
        await self._hold(self.held_until.get(method, 0))
        self.requests += 1
        answer = await self.api.get(url, also=(400,))
        reply = answer.json()
        self.held_until[method] = time.monotonic() + _seconds(reply["backoff"].number or 0)
        if seconds := _until_renewed(reply):
            await self.api.pause(url, seconds)
        if reply["error_id"].number == _THROTTLED:
            reason = "Stack Exchange's quota is spent for now. Use another source."
            raise Refused(Code.RATE_LIMITED, reason, status=answer.status, retry_after=seconds)
        if not isinstance(reply["items"].value, list):
            raise Unavailable("it answered with an error")
        return reply


def _seconds(asked: int) -> int:
    return min(max(asked, 0), _DAY)


def _until_renewed(reply: Field) -> float:
    if reply["error_id"].number == _THROTTLED:
        left = _SECONDS_LEFT.search(reply["error_message"].text)
        return _seconds(int(left[1])) if left else _USUAL_PAUSE
    # The quota is renewed at midnight UTC.
    return _DAY - time.time() % _DAY if reply["quota_remaining"].number == 0 else 0


def _author(post: Field) -> str:
    return unescape(post["owner"]["display_name"].text)


def _score(post: Field) -> str:
    return "" if (score := post["score"].number) is None else f"score {score}"


def _comment(comment: Field) -> str:
    facts = joined(
        _author(comment), _score(comment) if comment["score"] else "", comment["creation_date"].date
    )
    return f"<li>{escape(facts)}{': ' * bool(facts)}{comment['body'].text}</li>"


PLATFORM = Platform(
    name="stackexchange",
    route=_route,
    token_parameter="key",
    may_index=False,
)
