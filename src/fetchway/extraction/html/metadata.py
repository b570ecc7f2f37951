"""What a page says about itself in its own markup."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from turbohtml import Document, Element

from fetchway.extraction.cleaning import short_field
from fetchway.extraction.extracted import Kind, kind_of_address
from fetchway.extraction.html.linked_data import Thing, as_list, name_of, read_things, types_of
from fetchway.rules.dates import iso_date

_AUTHOR_TAGS = ("author", "article:author", "citation_author", "dc.creator", "parsely-author", "byl")
_DATE_TAGS = (
    "article:published_time",
    "datepublished",
    "og:published_time",
    "citation_publication_date",
    "citation_date",
    "dc.date.issued",
    "dcterms.issued",
    "dc.date",
    "dcterms.date",
    "pubdate",
    "publishdate",
    "publish_date",
    "parsely-pub-date",
    "date",
)
_NOT_THE_PAGE = frozenset({"Organization", "WebSite", "Person", "ImageObject", "BreadcrumbList", "Comment"})
_TITLE_SEPARATOR = re.compile(r" [-|–—·•»:/]+ |[|｜_]")
_BY = re.compile(r"^(?:written |posted )?by:? ", re.IGNORECASE)
_DOCS_GENERATOR = re.compile(
    "sphinx|docutils|mkdocs|docusaurus|vitepress|vuepress|gitbook|rustdoc|doxygen|javadoc|mdbook|starlight|antora",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Metadata:
    window_title: str
    # The content of each meta tag, by its lower-case name or property.
    tags: dict[str, str]
    things: list[Thing]
    types: frozenset[str]

    @property
    def description(self) -> str:
        return self.tags.get("description") or self.tags.get("og:description", "")

    @property
    def stated_body(self) -> str:
        """How JSON-LD says that the page's article or product description begins."""
        for thing in _about_the_page(self):
            is_product = thing.get("@type") in ("Product", "ProductGroup")
            if isinstance(body := thing.get("description" if is_product else "articleBody"), str):
                return body
        return ""

    @cached_property
    def stated_titles(self) -> list[str]:
        headlines = [name_of(thing.get("headline")) for thing in self.things[:20]]
        return list(filter(None, [short_field(self.tags.get("og:title")), *headlines, self.window_title]))


def read_metadata(document: Document) -> Metadata:
    """Read this before scripts are removed from the tree."""
    tags: dict[str, str] = {}
    title = None
    for element in document.iter_elements(("meta", "title")):
        if element.tag == "title":
            if title is None and element.closest("svg") is None:
                title = short_field(element.text)
        elif content := element.attr("content"):
            name = element.attr("property") or element.attr("name") or element.attr("itemprop") or ""
            tags.setdefault(name.lower(), content)
    things = read_things(document)
    return Metadata(title or "", tags, things, frozenset().union(*map(types_of, things)))


def find_title(metadata: Metadata, headlines: list[str], url: str | None) -> str | None:
    """The page's own name: its visible headline where a stated title agrees, and without the site's name."""
    titles = metadata.stated_titles
    if not titles:
        return headlines[0] if headlines else None
    site = _letters(metadata.tags.get("og:site_name", ""))
    for headline, title in product(headlines, titles):
        if _letters(headline) != site and _agree(headline, title):
            return headline
    title = titles[0]
    host = _letters("".join((url or "").split("/")[2:3]))
    for cut in _TITLE_SEPARATOR.finditer(title):
        suffix = _letters(title[cut.end() :])
        if cut.start() and suffix and (suffix == site or (len(suffix) > 3 and suffix in host)):
            return title[: cut.start()].strip()
    return title


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text[:300].lower()))


def _agree(headline: str, title: str) -> bool:
    if headline in (title, max(_TITLE_SEPARATOR.split(title), key=len).strip()):
        return True
    if title.startswith(headline) and _TITLE_SEPARATOR.match(title, len(headline)):
        return True
    # Titles are often reworded for search engines.
    shown, stated = headline.lower(), title.lower()
    pieces = [shown[start : start + 4] in stated for start in range(len(shown) - 3)]
    return len(pieces) > 20 and sum(pieces) > 0.4 * len(pieces)


def find_author(metadata: Metadata, body: Element) -> str | None:
    by_id = {thing["@id"]: thing for thing in metadata.things if isinstance(thing.get("@id"), str)}
    for thing in _about_the_page(metadata):
        people = [
            by_id.get(str(person.get("@id")), person)
            if isinstance(person, dict) and "name" not in person
            else person
            for person in as_list(thing.get("author"))[:20]
        ]
        if names := list(dict.fromkeys(filter(None, (_person(name_of(person)) for person in people)))):
            return short_field(", ".join(names))
    for tag in _AUTHOR_TAGS:
        if name := _person(metadata.tags.get(tag)):
            return name
    byline = body.select_one("[rel=author], [itemprop=author], .author, .author-name, .byline")
    if byline is None:
        return None
    byline = byline.select_one("[itemprop=name], [rel=author], .author, a") or byline
    return _person(byline.attr("content") or byline.text)


def _person(stated: str | None) -> str | None:
    name = _BY.sub("", short_field(stated) or "")
    return name if 0 < len(name) <= 100 and "://" not in name else None


def find_published(metadata: Metadata, body: Element) -> str | None:
    stated = [thing.get("datePublished") for thing in _about_the_page(metadata)]
    stated += [metadata.tags.get(tag) for tag in _DATE_TAGS]
    if published := next(filter(None, map(iso_date, stated)), None):
        return published
    for time in list(body.iter_elements("time"))[:5]:
        if time.closest("aside, nav") is None:
            return iso_date(time.attr("datetime") or time.text)
    return None


def _about_the_page(metadata: Metadata) -> list[Thing]:
    return [thing for thing in metadata.things[:50] if _NOT_THE_PAGE.isdisjoint(types_of(thing))]


def find_kind(metadata: Metadata, url: str | None) -> Kind:
    if any(name.endswith("NewsArticle") or name == "LiveBlogPosting" for name in metadata.types):
        return "news"
    if _DOCS_GENERATOR.search(metadata.tags.get("generator", "")) or not metadata.types.isdisjoint(
        {"TechArticle", "APIReference"}
    ):
        return "docs"
    return "news" if "news_keywords" in metadata.tags else kind_of_address(url)
