"""A DOI: its citation and abstract, from Crossref or else from the agency that registered it."""

import re
from functools import partial
from html import escape, unescape
from urllib.parse import quote, unquote

from fetchway.platforms import papers
from fetchway.platforms.base import Address, Api, Missing, Platform, Route, Unavailable
from fetchway.platforms.content import Article
from fetchway.platforms.fields import Field

_CROSSREF, _RESOLVER = "https://api.crossref.org", "https://doi.org"
_CSL = "application/vnd.citationstyles.csl+json"
_DOI = re.compile(r"10\.\d{4,9}(?:\.\d+)*/.+")
_MOST_LINKS = 3
# Records mix HTML and JATS with plain text, in which "<" is a sign.
_TAG = re.compile(
    r"<(/?)(?:(?:jats|mml|ns\d):([\w-]++)|(p|br|i|b|u|em|strong|su[bp]|scp|tt|span|a|[uo]l|li|h\d|italic|bold"
    r"|sec|title))((?:\s++[\w:-]++=(?:\"[^\"<>]*+\"|'[^'<>]*+'))*+\s*+/?)>"
)
_AS_HTML = {"title": "h3", "sec": "div", "italic": "i", "bold": "b", "list": "ul", "list-item": "li"}
_OWN_HEADING = re.compile(r"\A\s*<h3>\s*abstract\s*</h3>", re.IGNORECASE)


def _route(address: Address) -> Route | None:
    # Not from the segments, since a DOI may hold two slashes in a row.
    doi = unquote(address.target.url.removeprefix(f"{address.base}/").partition("?")[0])
    if not _DOI.fullmatch(doi):
        return None
    origins = [address.target.origin] if address.is_self_hosted else [_CROSSREF, _RESOLVER]
    return Route(partial(_read, address, doi), origins)


async def _read(address: Address, doi: str, api: Api) -> Article:
    crossref, resolver = (address.base,) * 2 if address.is_self_hosted else (_CROSSREF, _RESOLVER)
    try:
        work = (await api.get(f"{crossref}/works/{quote(doi)}")).json()["message"]
    except Missing:
        try:
            work = (await api.get(f"{resolver}/{quote(doi)}", accept=_CSL)).json()
        except Missing:
            raise Missing("No such DOI is registered. Search for the work's title instead.") from None
    if not (title := _plain(work["title"])):
        raise Unavailable("its record has no title")
    return _article(": ".join(filter(None, (title, _plain(work["subtitle"])))), doi, work)


def _article(title: str, doi: str, work: Field) -> Article:
    authors = papers.authors([_name(person) for person in work["author"]])
    article = Article(title, authors, _date(work["issued"]))
    article.heading(1, title)
    for update in work["updated-by"]:
        kind = update["label"].text or update["type"].text.replace("_", " ").capitalize() or "Update"
        article.line(
            kind, _date(update["updated"]), update["DOI"].text and f"{_RESOLVER}/{update['DOI'].text}"
        )
    editors = papers.authors([_name(person) for person in work["editor"]])
    article.line(authors or (editors and f"Edited by {editors}"))
    numbers = {"volume": "volume", "issue": "issue", "page": "pages", "article-number": "article"}
    place = [
        f"{name} {value}" for key, name in numbers.items() if (value := work[key].text or work[key].number)
    ]
    article.line(_plain(work["container-title"]), *place, article.published, _plain(work["publisher"]))
    if abstract := work["abstract"].text:
        article.heading(2, "Abstract")
        article.html(_OWN_HEADING.sub("", _html(abstract)))
    else:
        article.line("The record has no abstract.")
    # Crossref's own `URL` is only the DOI again.
    page = work["resource"]["primary"]["URL"].text or work["URL"].text
    texts = [
        link["URL"].text
        for link in work["link"]
        if link["intended-application"].text != "similarity-checking"
    ]
    facts = [
        ("DOI", work["DOI"].text or doi),
        ("Type", work["type"].text),
        ("Licence", work["license"][0]["URL"].text or work["copyright"].text),
        ("Publisher's page", "" if "doi.org/10." in page else page),
        *(("Full text", url) for url in texts[:_MOST_LINKS]),
    ]
    papers.add_details(article, facts)
    return article


def _html(text: str) -> str:
    parts, end = [], 0
    for tag in _TAG.finditer(text):
        name = tag[2] or tag[3]
        parts += [escape(unescape(text[end : tag.start()])), f"<{tag[1]}{_AS_HTML.get(name, name)}{tag[4]}>"]
        end = tag.end()
    return "".join(parts) + escape(unescape(text[end:]))


def _plain(field: Field) -> str:
    """Crossref gives a list where the other agencies give one text."""
    text = (field.text or field[0].text).replace("<sup>", "^")
    return " ".join(unescape(_TAG.sub("", text)).split())


def _name(person: Field) -> str:
    parts = (person[key].text for key in ("given", "non-dropping-particle", "family", "suffix"))
    return " ".join(filter(None, parts)) or person["name"].text or person["literal"].text


def _date(date: Field) -> str:
    parts = (part.text or str(part.number or "") for part in date["date-parts"][0])
    return "-".join(part.zfill(2) for part in parts if part)


PLATFORM = Platform(name="doi", route=_route)
