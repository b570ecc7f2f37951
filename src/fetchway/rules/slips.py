"""The slips that models make when they write a URL."""

import re
from urllib.parse import unquote

_PAIRS = {"`": "`", '"': '"', "'": "'", "<": ">", "(": ")", "[": "]", "{": "}", "*": "*", "_": "_"}
_PAIRS |= {"“": "”", "‘": "’", "«": "»", "「": "」", "（": "）", "【": "】"}
_MAX_LAYERS = 8
_PUNCTUATION = ".,;:!?。"
_SPACE = " \t\r\n\xa0\u200b\u2060\u3000\ufeff"
_FENCE = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)
_MARKDOWN_LINK = re.compile(r'!?\[(?>[^\n]*?\]\()(\S+)(?: "[^"]*+")?\)[.,]?')
_LABEL = re.compile(r"(?:(?:url|link|source) ?[:=] ?(?!\d)|view-source:|GET |- |@(?=http))", re.IGNORECASE)
# Doubled, or without its colon.
_BROKEN_SCHEME = re.compile(r"^(?:https?://)?(https?)(?::? ?//| ?:\\/\\/) ?", re.IGNORECASE)
_ENCODED = re.compile(r"https?%3A%2F%2F", re.IGNORECASE)
_MARKDOWN_ESCAPE = re.compile(r"\\(?=[_&#~*()/])")
_BARE_HOST = re.compile(r"(?:https?://)?[^/?#]*", re.IGNORECASE)


def unwrapped(text: str) -> str:
    """The URL within quotes, code marks or a link. A well-formed URL is never changed."""
    for _ in range(_MAX_LAYERS):
        text = text.strip(_SPACE).strip()
        if found := _FENCE.fullmatch(text) or _MARKDOWN_LINK.fullmatch(text):
            text = found[1]
        elif label := _LABEL.match(text):
            text = text[label.end() :]
        elif (closing := _PAIRS.get(text[:1])) and (closed := text.rstrip(_PUNCTUATION)).endswith(closing):
            if text[0] == "[" and "." not in text:  # An IPv6 address.
                break
            text = closed[1:-1]
        elif text.startswith(("<", "`", '"', "'")):
            text = text[1:]
        else:
            break
    if _ENCODED.match(text):
        text = unquote(text)
    if scheme := _BROKEN_SCHEME.match(text):
        text = f"{scheme[1]}://{text[scheme.end() :]}"
    return text.removesuffix(">").rstrip(" ")


def mended(text: str) -> str:
    """Also without escapes and the end of a sentence. A site may mean those, so its own URLs keep them."""
    url = unwrapped(text)
    # Before the path, a backslash decides which host is meant.
    host = _BARE_HOST.match(url)
    end = host.end() if host else 0
    end -= url.startswith("\\/", end - 1)
    url = url[:end] + _MARKDOWN_ESCAPE.sub("", url[end:]).replace("&amp;", "&")
    for _ in range(_MAX_LAYERS):
        if not _ends_in_stray_mark(url):
            break
        url = url[:-1]
    return url


def _ends_in_stray_mark(url: str) -> bool:
    last, before = url[-1:], url[-2:-1]
    if last in ("`", '"', "”"):
        return url.count(last) % 2 == 1 and "“" not in url and "%22" not in url
    if last in (")", "]"):
        opening = "(" if last == ")" else "["
        is_unmatched = url.count(last) > url.count(opening) + url.count(f"%{ord(opening):X}")
        return is_unmatched and (before.isalnum() or before in "/)")
    if last not in (".", ",", "。"):
        return False
    if before in ("`", ")"):
        return True
    # Names such as Acme_Inc. end in a period, and so may a query or a token.
    name = url.rpartition("/")[2]
    is_name = "/wiki/" in url or "?" in url or (last == "." and name != name.lower())
    return not is_name and (before.isalnum() or before == "/")
