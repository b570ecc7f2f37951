"""Recognises a page that only sends its reader to another."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from turbohtml import Document

from fetchway.extraction.html.page import Content

# A page with a slower refresh is meant to be read, so it is not followed as a redirect.
_MAX_REFRESH_SECONDS = 5
_MAX_REFRESH_LENGTH = 250
_MAX_SCRIPT_LENGTH = 2000
_REFRESH = re.compile(r"""\s*+[0-5](?:\.\d*+)?\s*+[;,]\s*+(?:url\s*+=\s*+)?["']?([^"']+)""", re.IGNORECASE)
_NAVIGATES = re.compile(r"\blocation(?:\.(?:replace|assign)\s*+\(|(?:\.href)?\s*+=(?!=))\s*+")
_LITERAL = re.compile(
    r"""(["'`])([^"'`$\n]++)\1(?:\s*+\+\s*+(?:window\.|document\.)?location\.(?:search|hash))*+(?!\s*+[+.])"""
)
_STRING_OR_COMMENT = re.compile(r"""("[^"\n]*+"|'[^'\n]*+'|`[^`]*+`)|//[^\n]*+|/\*.*?(?:\*/|\Z)""", re.DOTALL)
# What may stand before a navigation that every visitor makes at once.
_UNCONDITIONAL = re.compile(
    r"""(?:[\s;(){,.=>!]|<!--|window|document|top|self|function|setTimeout|onload|addEventListener"""
    r"""|["'](?:load|DOMContentLoaded|use strict)["'])*+"""
)
_LONG_DELAY = re.compile(r",\s*+(?:[6-9]\d{3}|\d{5,}+|[\d ]++\*[\d *]++)\s*+\)")


def find_redirect(content: Content) -> None:
    if content.page.layout.has_more_text_than(_MAX_REFRESH_LENGTH):
        return
    document, base = content.parse_again(), content.page.base_url
    refresh = document.meta_refresh(base)
    target = refresh[1] if refresh and refresh[0] <= _MAX_REFRESH_SECONDS else ""
    if not target and (written := scripted_target(document)):
        with suppress(ValueError):
            target = urljoin(base, written)
    leads_elsewhere = target.partition("#")[0] != base.partition("#")[0]
    if leads_elsewhere and target.startswith(("http://", "https://")):
        content.refresh_to = target


def scripted_target(document: Document) -> str | None:
    """Where a script sends every visitor, as the page writes it."""
    fallback = target_without_scripts(document)
    sources = [script.text for script in document.iter_elements("script")]
    sources += [body.attr("onload") or "" for body in document.iter_elements("body")]
    for source in sources:
        if len(source) > _MAX_SCRIPT_LENGTH:
            continue
        code = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", source).replace("\\/", "/")
        if not (navigation := _NAVIGATES.search(code)):
            continue
        literal = _LITERAL.match(code, navigation.end())
        if literal and _UNCONDITIONAL.fullmatch(code, 0, navigation.start()) and not _LONG_DELAY.search(code):
            return literal[2]
        # Alone, a refresh for readers without scripts often leads to a request to turn them on.
        if fallback and fallback in code:
            return fallback
    return None


def target_without_scripts(document: Document) -> str | None:
    tag = document.select_one("noscript meta[http-equiv=refresh i]")
    refresh = _REFRESH.match(tag.attr("content") or "") if tag is not None else None
    return refresh[1].strip() if refresh else None
