"""arXiv: an abstract, from its page, since robots.txt closes the API. Full texts are read as they are."""

import re
from collections import defaultdict
from functools import partial

from fetchway.extraction import urls
from fetchway.platforms import papers
from fetchway.platforms.base import Address, Answer, Api, Platform, Route
from fetchway.platforms.content import Article, Content, Source
from fetchway.runtime.threads import in_thread

_ABSTRACT = re.compile(r"abs/(?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d{1,3})?")
# What the site shows in place of an address that an author wrote.
_MASKED = re.compile(r"this (?:https?|ftp) URL")
_LARGEST_PAGE = 2_000_000
_FACTS = {"Subjects": "td.subjects", "Comments": "td.comments", "Journal": "td.jref"}


def _route(address: Address) -> Route | None:
    if not _ABSTRACT.fullmatch("/".join(address.segments)):
        return None
    return Route(partial(_read, address.target.url), [address.target.origin])


async def _read(url: str, api: Api) -> Content:
    page = await api.get(url, accept="text/html")
    article = await in_thread(_abstract, page) if len(page.body) <= _LARGEST_PAGE else None
    # To ask for the page again would cost the site's Crawl-delay.
    return article or Source(page.body, page.headers.get("content-type"))


def _abstract(page: Answer) -> Article | None:
    from fetchway.extraction.html.parser import parse

    tree = parse(page.body, page.headers.get("content-type"), page.url)
    tags = defaultdict(list)
    for tag in tree.iter_elements("meta"):
        tags[(tag.attr("name") or "").removeprefix("citation_")].append(tag.attr("content") or "")

    def meta(name: str) -> str:
        return " ".join("".join(tags[name][:1]).split())

    def shown(selector: str) -> str:
        if (element := tree.select_one(selector)) is None:
            return ""
        addresses = (each.attr("href") or "" for each in element.select("a") if _MASKED.fullmatch(each.text))
        return _MASKED.sub(lambda words: next(addresses, words[0]), " ".join(element.text.split()))

    def link(selector: str) -> str:
        element = tree.select_one(f"{selector}[href]")
        return "" if element is None else urls.resolver(page.url)(element.attr("href") or "") or ""

    if not (meta("title") and meta("abstract")):
        return None
    # The tags have "Family, Given".
    authors = papers.authors([" ".join(reversed(name.split(", ", 1))) for name in tags["author"]])
    article = Article(meta("title"), authors, meta("date").replace("/", "-"))
    article.heading(1, article.title)
    article.line(shown("#abs .error"))
    article.line(authors)
    article.line(
        meta("arxiv_id") and f"arXiv:{meta('arxiv_id')}", shown(".dateline").strip("[]") or article.published
    )
    article.heading(2, "Abstract")
    article.line(meta("abstract"))
    facts = {name: shown(selector) for name, selector in _FACTS.items()} | {
        "DOI": meta("doi"),
        "Licence": link(".abs-license a"),
        "Full text as HTML": link("a#latexml-download-link"),
        "Full text as PDF": meta("pdf_url") or link("a.download-pdf"),
    }
    papers.add_details(article, facts.items())
    return article


PLATFORM = Platform(name="arxiv", route=_route)
