"""Discourse: a topic with its posts, from the JSON that stands behind its pages."""

import re
from functools import partial
from urllib.parse import urlencode, urlsplit

from fetchway.platforms.base import Address, Answer, Api, Missing, Platform, Route, Unavailable
from fetchway.platforms.content import Article
from fetchway.platforms.discourse_markup import shown_html
from fetchway.platforms.fields import Field
from fetchway.platforms.threads import Post, add_posts, is_id, warn_of_guess
from fetchway.results import Refused
from fetchway.rules.wording import counted

# For the posts that the topic's own reply lacks.
MOST_REQUESTS = 8
_POSTS_IN_REQUEST, _POSTS_ON_PAGE = 100, 20
_LIKE = 2
_GENERATOR = re.compile(rb"""<meta name=["']generator["'] content=["']Discourse\b""")
_FOLDER = re.compile(rb"""<meta name=["']discourse-base-uri["'] content=["']((?:/[\w~-][\w.~-]*+)*+)/?["']""")
# What precedes a topic, or else one of the other routes, or else the slash that ends the front page's path.
_BEFORE_ROUTE = re.compile(r"(.*?)/t/|(.*?)/(?:n|c|u|tags?|latest|top|categories)(?:/|$)|(.*)/$")


def _recognise(page: Answer) -> str | None:
    if not _GENERATOR.search(page.body):
        return None
    if folder := _FOLDER.search(page.body):
        return folder[1].decode()
    # A guess would replace what an earlier page showed.
    before = _BEFORE_ROUTE.match(urlsplit(page.url).path)
    return "".join(before.groups("")) if before else None


def _route(address: Address) -> Route | None:
    # "n" is the nested view of the same topic.
    if address.segments[:1] not in (["t"], ["n"]) or not is_id(page := address.query.get("page", "1")):
        return None
    numbers = list(address.segments[1:])
    slug = numbers.pop(0) if numbers and not is_id(numbers[0]) else ""
    if not (0 < len(numbers) < 3 and all(map(is_id, numbers))):
        return None
    linked = int(numbers[1]) if numbers[1:] else (int(page) - 1) * _POSTS_ON_PAGE + 1
    read = partial(_read, f"{address.base}/t/{numbers[0]}", slug, linked)
    return Route(read, [address.target.origin], anchor=f"post_{linked}" if linked > 1 else "")


async def _read(url: str, slug: str, linked: int, api: Api) -> Article:
    topic = (await api.get(f"{url}.json")).json()
    if not (posts := list(topic["post_stream"]["posts"])):
        raise Unavailable("it gave no posts")
    opening = posts[0]
    has_more = await _add_following(api, url, topic, posts)
    is_late = has_more and linked > _number(posts[-1])
    if is_late:
        near = (await api.get(f"{url}/{linked}.json")).json()["post_stream"]["posts"]
        if not (posts := [post for post in near if _number(post) >= linked] or list(near)):
            raise Unavailable("it gave no posts")
        has_more = await _add_following(api, url, topic, posts)

    article = Article(topic["title"].text, opening["username"].text, opening["created_at"].date)
    article.heading(1, article.title)
    warn_of_guess(article, slug, topic["slug"].text)
    # A tag is a name, or in later releases an object.
    tags = ", ".join(tag.text or tag["name"].text for tag in topic["tags"])
    solution = topic["accepted_answer"]["post_number"].number
    article.line(
        counted(topic["posts_count"].number, "post"),
        tags and f"tags: {tags}",
        "closed" if topic["closed"] else "",
        f"solved in #{solution}" if solution else "",
    )
    if is_late:
        article.line(f"Posts before #{_number(posts[0])} are left out. They begin at {url}")
    rest = f"Posts after #{_number(posts[-1])} are left out. They continue at {url}/{_number(posts[-1]) + 1}"
    if has_more:
        article.line(rest)
    if linked > 1 and linked not in map(_number, posts):
        article.line(f"Post #{linked} is deleted, hidden or not yet written.", anchors=[f"post_{linked}"])
    add_posts(article, map(_post, posts))
    if has_more:
        article.line(rest)
    return article


async def _add_following(api: Api, url: str, topic: Field, posts: list[Field]) -> bool:
    """Adds the posts that follow the last of `posts`. Whether any are left."""
    stream = [id.number for id in topic["post_stream"]["stream"]]
    places = {id: place for place, id in enumerate(stream)}
    last_number = topic["highest_post_number"].number or topic["posts_count"].number or 0

    def next_query() -> str:
        if (place := places.get(posts[-1]["id"].number)) is not None:
            return urlencode([("post_ids[]", id) for id in stream[place + 1 : place + 1 + _POSTS_IN_REQUEST]])
        # A topic of 10,000 posts comes without the list of their ids.
        return f"post_number={_number(posts[-1])}&asc=true" if _number(posts[-1]) < last_number else ""

    for _ in range(MOST_REQUESTS):
        if not (query := next_query()):
            return False
        try:
            reply = (await api.get(f"{url}/posts.json?{query}")).json()
        except (Refused, Missing, Unavailable):
            return True
        known = {post["id"].number for post in posts}
        if not (new := [post for post in reply["post_stream"]["posts"] if post["id"].number not in known]):
            return bool(stream) or _number(posts[-1]) < (topic["posts_count"].number or 0)
        posts += sorted(new, key=lambda post: places.get(post["id"].number, 0))
    return bool(next_query())


def _number(post: Field) -> int:
    return post["post_number"].number or 0


def _post(post: Field) -> Post:
    number = _number(post)
    likes = next(
        (each["count"].number for each in post["actions_summary"] if each["id"].number == _LIKE), None
    )
    facts = [
        post["created_at"].date,
        "accepted answer" if post["accepted_answer"] else "",
        "staff" if post["staff"] else "",
        counted(likes or None, "like"),
        post["action_code"].text,
    ]
    name = f"#{number} {post['username'].text}" if number else post["username"].text or "unknown"
    html = shown_html(post)
    anchors = [f"post_{number}", str(number)]
    return Post(number, post["reply_to_post_number"].number, name.strip(), facts, html, anchors)


PLATFORM = Platform(
    name="discourse", route=_route, recognise=_recognise, token_headers=lambda token: {"Api-Key": token}
)
