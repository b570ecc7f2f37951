"""Hacker News: Algolia's API gives a whole thread at once, and the official one its order and its size."""

import re
from collections.abc import Iterator
from functools import partial

from fetchway.platforms.base import Address, Api, Missing, Platform, Route, Unavailable
from fetchway.platforms.content import Article
from fetchway.platforms.fields import Field
from fetchway.platforms.threads import Post, add_posts, is_id
from fetchway.results import Refused
from fetchway.rules.wording import counted

_ALGOLIA, _FIREBASE = "https://hn.algolia.com", "https://hacker-news.firebaseio.com"
# The site shortens the text of a long link.
_SHORTENED = re.compile(r'(<a href="([^"<>]*+)"[^<>]*+>)[^<>]*+(?<=\.\.\.)</a>')


def _route(address: Address) -> Route | None:
    if list(address.segments) != ["item"] or not is_id(number := address.query.get("id", "")):
        return None
    origins = [address.target.origin] if address.is_self_hosted else [_ALGOLIA, _FIREBASE]
    return Route(partial(_read, address, number), origins)


async def _read(address: Address, number: str, api: Api) -> Article:
    algolia, firebase = (address.base,) * 2 if address.is_self_hosted else (_ALGOLIA, _FIREBASE)
    tree = await api.get(f"{algolia}/api/v1/items/{number}", also=(404,))
    try:
        official = (await api.get(f"{firebase}/v0/item/{number}.json")).json()
    except (Refused, Missing, Unavailable):
        official = None
    if tree.status == 404 and official is not None and not official:
        raise Missing(f"Hacker News has no item {number}.")
    if tree.status == 404 or not (item := tree.json()):
        raise Unavailable("it does not have this item yet")
    if item["type"].text == "poll":
        raise Unavailable  # Only the page has the choices with their votes.
    return _article(address, item, official or Field())


def _article(address: Address, item: Field, official: Field) -> Article:
    author, date = item["author"].text, item["created_at"].date
    title = official["title"].text or item["title"].text or f"Comment by {author or 'a deleted user'}"
    article = Article(title, author, date)
    article.heading(1, title)
    posts = list(_comments(item, [kid.number for kid in official["kids"]]))
    count = sum(bool(post.html) for post in posts)
    points = counted(official["score"].number or item["points"].number, "point")
    article.line(author and f"By {author}", date, points, counted(count, "comment"), item["url"].text)
    if parent := item["parent_id"].number:
        story, link = item["story_id"].number, f"{address.base}/item?id="
        article.line(
            f"Reply to {link}{parent}", f"thread: {link}{story}" if story and story != parent else ""
        )
    # Only a story has a count of all that is under it.
    direct = len(list(official["kids"])) - len(list(item["children"]))
    if (absent := direct if (total := official["descendants"].number) is None else total - count) > 0:
        article.line(f"The site counts {absent:,} more, too new for its API or removed.")
    article.html(_text(item))
    add_posts(article, posts)
    return article


def _comments(item: Field, ranked: list[int | None]) -> Iterator[Post]:
    """Each before its replies. Only the top level's rank is known, so replies go by age."""
    rank = {id: place for place, id in enumerate(ranked)}
    top = sorted(item["children"], key=lambda child: rank.get(child["id"].number, len(rank)))
    waiting: list[tuple[Field, int | None]] = [(child, None) for child in reversed(top)]
    while waiting:
        comment, parent = waiting.pop()
        id, html = comment["id"].number, _text(comment)
        if html or comment["children"]:
            name = comment["author"].text or ("unknown" if html else "[deleted]")
            yield Post(id, parent, name, [comment["created_at"].date], html, [str(id)] if id else [])
        replies = sorted(comment["children"], key=lambda reply: reply["id"].number or 0)
        waiting += [(reply, id) for reply in reversed(replies)]


def _text(item: Field) -> str:
    return _SHORTENED.sub(r"\1\2</a>", item["text"].text)


PLATFORM = Platform(name="hackernews", route=_route)
