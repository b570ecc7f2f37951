"""What threads have in common: each post stands under a heading, whose level shows what it answers."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fetchway.platforms.content import Article

# Deeper replies stay at the last level. Their headings still say what they answer.
_TOP_LEVEL, _LAST_LEVEL = 2, 5
_LONG_WORD = re.compile(r"[a-z]{4,}")


class Post(NamedTuple):
    id: int | None
    parent: int | None
    # What its heading and its replies call it.
    name: str
    facts: Sequence[str]
    html: str
    anchors: Sequence[str]


def add_posts(article: Article, posts: Iterable[Post]) -> None:
    """Keeps their order, so a reply is nested only if nothing but other replies parts it from its parent."""
    names: dict[int | None, str] = {}
    path: list[int | None] = []
    for post in posts:
        while path and (post.parent is None or path[-1] != post.parent):
            path.pop()
        answers = f"reply to {names.get(post.parent) or f'#{post.parent}'}" if post.parent else ""
        level = min(_TOP_LEVEL + len(path), _LAST_LEVEL)
        article.heading(level, joined(post.name, *post.facts, answers), anchors=post.anchors)
        article.html(post.html)
        names[post.id] = post.name
        path.append(post.id)


def joined(*facts: str) -> str:
    return " · ".join(filter(None, facts))


def is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 19


def warn_of_guess(article: Article, asked_slug: str, slug: str) -> None:
    """A site goes by the number alone, so a made-up URL leads to some other thread."""
    asked, real = set(_LONG_WORD.findall(asked_slug.lower())), set(_LONG_WORD.findall(slug.lower()))
    if len(asked) > 1 and real and asked.isdisjoint(real):
        article.line("The URL's words do not match this title. If its number was a guess, search instead.")
