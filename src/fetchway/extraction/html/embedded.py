"""The content that an empty shell carries as data, which is far cheaper to read than to render."""

import json
import re
from collections.abc import Iterator

from turbohtml import Document

from fetchway.extraction import markup
from fetchway.extraction.cleaning import clean, one_line
from fetchway.extraction.html.fragments import fragment_to_markdown
from fetchway.extraction.html.linked_data import Thing, as_list, name_of

# Less than this is a summary or a notice, and the page is better rendered.
_MIN_BYTES = 200
_MIN_PROSE_BYTES = 80
_MAX_STRINGS = 2000
_BODY_PROPERTIES = ("articleBody", "text", "reviewBody", "recipeIngredient")
_PART_PROPERTIES = ("acceptedAnswer", "suggestedAnswer", "comment", "recipeInstructions", "step")
_DESCRIBED_TYPES = ("Product", "JobPosting", "Event", "Recipe", "Course")

_STATE_SCRIPT = re.compile(r"""\s*(?:\(?(?:window|self|globalThis)(?:\.|\[["'])_|(?:var|let|const) _)""")
# A string that is never closed runs to the end, or each escaped quote in it would start another scan.
_STRING = re.compile(r'"((?:[^"\\]++|\\.?)*+)(?:"(\s*+:)?|\Z)', re.DOTALL)
_CONTENT_KEY = re.compile(
    r"body|content|text|html|markdown|description|summary|answer|paragraph|children|value|rendered|cooked",
    re.IGNORECASE,
)
_TITLE_KEY = re.compile("title|headline|heading|question")
_INTERFACE_TEXT = re.compile(r"cookie|javascript|browser|\{\{|\{\w+\}|%s", re.IGNORECASE)
_CODE = re.compile(r"[{};=]")
_TAG = re.compile(r"</(?:p|div|li|h[1-6]|a|span|strong|b|em)>|<br\b")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$|<)|[。！？؟।]|[\u0e00-\u0e7f] ")


def carried_text(document: Document, things: list[Thing], *, links_from: str | None) -> str:
    stated = _from_linked_data(things, links_from)
    return stated if len(stated.encode()) >= _MIN_BYTES else _from_state(document, links_from) or stated


def _from_linked_data(things: list[Thing], links_from: str | None) -> str:
    """The bodies, questions and answers in a page's JSON-LD."""
    texts: list[object] = []
    for thing in things:
        if thing.get("acceptedAnswer") or thing.get("suggestedAnswer"):
            texts.append(name_of(thing))
        if thing.get("@type") in _DESCRIBED_TYPES:
            texts.append(thing.get("description"))
        parts = [part for name in _PART_PROPERTIES for part in as_list(thing.get(name))]
        for part in [thing, *parts]:
            if isinstance(part, dict):
                texts += [text for name in _BODY_PROPERTIES for text in as_list(part.get(name))]
            else:
                texts.append(part)
    return _joined([text for text in texts if isinstance(text, str)], links_from)


def _from_state(document: Document, links_from: str | None) -> str:
    """The prose in a framework's serialised state. Frameworks differ in shape, but all write JSON strings."""
    texts: list[str] = []
    for script in document.iter_elements("script"):
        source = script.text
        if script.attr("type") == "application/json" or _STATE_SCRIPT.match(source):
            texts += _prose_in(source, may_nest=True)
    text = _joined(texts, links_from)
    return text if len(text.encode()) >= _MIN_BYTES else ""


def _prose_in(source: str, *, may_nest: bool) -> Iterator[str]:
    key, key_end, title = "", 0, None
    for found in _STRING.finditer(source):
        if found[2]:
            key, key_end = found[1], found.end()
            continue
        is_keyed = found.start() - key_end < 3
        if is_keyed and _TITLE_KEY.fullmatch(key):
            title = _decoded(found[1])
        elif len(found[1]) >= _MIN_PROSE_BYTES // 3:
            text = _decoded(found[1])
            if may_nest and '":' in text:
                yield from _prose_in(text, may_nest=False)
            elif _is_prose(text) and (_CONTENT_KEY.search(key) or not is_keyed or _TAG.search(text)):
                yield from filter(None, (title, text))
                title = None


def _decoded(literal: str) -> str:
    try:
        return str(json.loads(f'"{literal}"', strict=False))
    except ValueError:
        return ""


def _is_prose(text: str) -> bool:
    if len(text.encode(errors="ignore")) < _MIN_PROSE_BYTES or not _SENTENCE_END.search(text):
        return False
    if len(text) < 400 and _INTERFACE_TEXT.search(text):
        return False
    return bool(_TAG.search(text)) or len(_CODE.findall(text)) * 60 < len(text)


def _joined(texts: list[str], links_from: str | None) -> str:
    converted = (
        fragment_to_markdown(clean(text), links_from=links_from) if _TAG.search(text) else _plain(clean(text))
        for text in list(dict.fromkeys(texts))[:_MAX_STRINGS]
    )
    return "\n\n".join(dict.fromkeys(filter(None, converted)))


def _plain(text: str) -> str:
    return text.strip() if "\n" in text else markup.paragraph(one_line(text))
