"""Recognises a page that says "not found" although its status is 200. A page about that error is no such."""

import re

# A page with more text has something to read, whatever it is called. Only menus may make it longer.
_LONGEST_PAGE, _LONGEST_WITH_MENUS = 1500, 10_000
_LONGEST_UNTITLED, _LONGEST_BARE = 300, 160

_ADDRESS = re.compile(
    r"(?:^|[\W_])(?:(?:error)?404(?:error)?|(?:page)?not[-_]?found)(?:\.\w+)?/?$", re.IGNORECASE
)
# It may as well be a thing's number, as in /issues/404.
_NUMBERED = re.compile(r"[^/]/(?!errors?/)\w{3,}/404/?$")
# At a site's top it is no entry in a manual, however much it offers to read.
_SITES_OWN = re.compile(r"(?:[a-z]{2}/)?(?:404|(?:page[-_]?)?not[-_]?found)(?:\.\w+)?/?", re.IGNORECASE)
_GENERAL_ERROR = re.compile(r"(?:[a-z]{2}/|home/)?error(?:[-_]?page)?(?:\.\w+)?/?", re.IGNORECASE)
_THING = r"(?:web ?)?(?:page|url|file|document|article|post|content)"
_INTERJECTION = r"(?:oo+ps|whoops|uh.?oh|oh no|hm+|(?:we(?:'re| are) )?sorry)"
_IS_MISSING = (
    r"(?:(?:was |is )?not found|(?:could|can)(?: ?not|n?'t) be found|(?:does not|doesn't) (?:seem to )?exist"
    r"|no longer exists|(?:is )?no longer available|(?:might|may) have been (?:re)?moved"
    r"|(?:is not|isn't) here)"
)
_CANNOT_FIND = r"(?:(?:could|can)(?: ?not|n?'t)|(?:are|were) unable to) (?:seem to )?(?:find|locate)"
_IN_OTHER_LANGUAGES = (
    r"(?:die )?seite (?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)|pagina non trovata"
    r"|p[áa]gina n(?:o|ão) encontrada|pagina niet gevonden|nie znaleziono strony|страница не найдена"
    r"|sayfa bulunamadı|không tìm thấy trang|trang không tồn tại"
    r"|页面(?:未找到|不存在|找不到)|找不到(?:页面|网页|頁面)|未找到页面"
    r"|(?:お探しの)?ページ[がは]見つかりません(?:でした)?|페이지를 찾을 수 없습니다"
)
_STATUS = r"(?:(?:http )?(?:error|fehler|erreur|erro|ошибка|lỗi)\W*)?404(?:\W*error)?"
_STATEMENT = (
    rf"(?:(?:(?:the|this|that) )?(?:requested )?{_THING} {_IS_MISSING}|not found|nothing (?:was )?found"
    rf"|no such page|(?:we )?{_CANNOT_FIND} (?:(?:the|this|that) )?page|{_IN_OTHER_LANGUAGES})"
)
_HEADLINE = re.compile(
    rf"\W*(?:{_STATUS}|(?:(?:{_STATUS}|error)\W*)?(?:{_INTERJECTION}\W*)?{_STATEMENT}(?:\W*{_STATUS})?)\W*",
    re.IGNORECASE,
)
_SOUGHT = r"(?:that )?you(?:'re| are| were|'ve| have)? (?:looking for|requested|asked for|tr\w+ to \w+)"
# It speaks to the visitor about this very request.
_APOLOGY = re.compile(
    rf"(?:^|[.!?:] |{_INTERJECTION}\W+(?:but )?|(?:looks like|seems(?: that)?) )"
    rf"(?:(?:the|this|that) (?:requested )?{_THING} (?:/\S* |{_SOUGHT} )?(?:either )?{_IS_MISSING}"
    rf"|we {_CANNOT_FIND} (?:(?:the|this|that) {_THING}|what {_SOUGHT})|nothing was found at this location"
    r"|you(?:'ve| have)? followed a (?:broken|bad) link)",
    re.IGNORECASE | re.MULTILINE,
)
# No page about the error opens in this way, whatever advice follows.
_TO_THE_VISITOR = re.compile(
    rf"{_INTERJECTION}\b|(?:the|this|that) {_THING} {_SOUGHT}|(?:it )?looks like you", re.IGNORECASE
)
_CODE_OR_TABLE = re.compile(r"```|^\|.*\|$", re.MULTILINE)
_EXPLAINS = re.compile(
    r"\b(?:status code|indicates|means|occurs|returned|returns|raised|thrown|responds|endpoint"
    r"|causes?|troubleshoot\w*|how to|configur\w+|customi[sz]\w+|template)\b",
    re.IGNORECASE,
)
# At such an address a bare "404" or "Not found" may be the name of a room, or an entry in a list of errors.
_MAY_BE_ITS_NAME = re.compile(r"404|(?:errors|status|codes|troubleshooting)/.", re.IGNORECASE)
# Such as a link to a popular page.
_LIST_ITEM = re.compile(r"^ *- .{1,60}$\n?", re.MULTILINE)
TITLE_SEPARATOR = re.compile(r"\s[-–—·•»]\s|\s*(?:\||::)\s*")
_HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


def is_error_address(url: str) -> bool:
    """Such as /404.html, or a manual's /errors/not-found."""
    return bool(_ADDRESS.search(url.partition("?")[0][-100:]) or _ADDRESS.search(url[-100:]))


def says_not_found(url: str, title: str | None, markdown: str) -> bool:
    """`markdown` is the main text. At an error's own address, the page is the one that was asked for."""
    if len(markdown) > _LONGEST_WITH_MENUS or is_error_address(url) or _CODE_OR_TABLE.search(markdown):
        return False
    text = re.sub(r"[*_`\\]", "", markdown).replace("’", "'")
    if len(prose := _LIST_ITEM.sub("", text).strip()) > _LONGEST_PAGE:
        return False
    (first_line, _, rest), headings = text.lstrip("# \n").partition("\n"), _HEADING.findall(text)
    has_headline = any(map(_HEADLINE.fullmatch, (first_line[:200], *headings[:1])))
    has_title = _is_error_title(title)
    if _EXPLAINS.search(prose):
        opening = rest.lstrip().partition("\n")[0]
        return has_headline and bool(_TO_THE_VISITOR.match(opening) and _APOLOGY.search(opening))
    if _APOLOGY.search(_HEADING.sub(r"\1", prose)):
        is_untitled = not headings or bool(_APOLOGY.search(headings[0]))
        return has_headline or has_title or (is_untitled and len(text) <= _LONGEST_UNTITLED)
    if _MAY_BE_ITS_NAME.search(url.split("/", 3)[-1]):
        return False
    if has_headline and has_title:
        return len(prose) <= _LONGEST_UNTITLED
    return (has_headline or (has_title and not headings)) and len(text) <= _LONGEST_BARE


def is_error_page(asked: str, final: str, title: str | None, length: int) -> bool:
    """Whether a redirect ended at the site's page for what is missing."""
    wanted, path = asked.split("/", 3)[-1], final.split("/", 3)[-1].partition("?")[0]
    if re.search(r"404|not[-_]?found", wanted, re.IGNORECASE):
        return False
    if length > _LONGEST_PAGE:
        return bool(_SITES_OWN.fullmatch(path))
    if _GENERAL_ERROR.fullmatch(path):
        return "err" not in wanted.lower()
    return is_error_address(final) and (_is_error_title(title) or not _NUMBERED.search(final))


def _is_error_title(title: str | None) -> bool:
    line = (title or "")[:200].replace("’", "'")
    return any(map(_HEADLINE.fullmatch, (line, *TITLE_SEPARATOR.split(line))))
