"""The content that an empty shell carries as data, which is far cheaper to read than to render."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from turbohtml import Document

from fetchway.document import model
from fetchway.document.model import Block
from fetchway.document.writer import to_markdown
from fetchway.extraction.cleaning import clean, one_line, short_field
from fetchway.extraction.html.embedded import nextjs_rsc, products
from fetchway.extraction.html.embedded.spa import is_waiting, shell_lines
from fetchway.extraction.html.interstitials import redirects
from fetchway.extraction.html.metadata.json_ld import Thing, as_list, name_of, types_of
from fetchway.extraction.html.page import Content, ReadFragment
from fetchway.results import Code, Refused

# Less than this is a summary or a notice, and the page is better rendered.
_MIN_BYTES = 200
_MIN_PROSE_BYTES = 80
_MAX_SHELL_LENGTH = 400
APPLICATION_ROOT = ":is(#root, #app, #__next, #__nuxt, app-root, [data-reactroot], [ng-view]):empty"
_RUNNABLE = "script:not([type]), script[type=module], script[type*=javascript], script[type='']"
_MAX_BLURB_LENGTH = 1000
_MAX_STRINGS = 2000
_ARTICLE_TO_OTHER_PROSE = 4
_BODY_PROPERTIES = ("articleBody", "text", "reviewBody", "recipeIngredient")
_PART_PROPERTIES = ("acceptedAnswer", "suggestedAnswer", "comment", "recipeInstructions", "step")
_DESCRIBED_TYPES = ("Product", "JobPosting", "Event", "Recipe", "Course")

_STATE_SCRIPT = re.compile(r"""\s*(?:\(?(?:window|self|globalThis)(?:\.|\[["'])_|(?:var|let|const) _)""")
# A string that is never closed runs to the end, or each escaped quote in it would start another scan.
_TOKEN = re.compile(r'[\[\]]|"((?:[^"\\]++|\\.?)*+)(?:"(\s*+:)?|\Z)', re.DOTALL)
_CONTENT_KEY = re.compile(
    r"body|content|text|html|markdown|description|summary|answer|paragraph|children|value|rendered|cooked",
    re.IGNORECASE,
)
_BLURB_KEY = re.compile("description|summary|excerpt|teaser|intro|footer|disclaimer", re.IGNORECASE)
_PART_KEY = re.compile(rf"{_CONTENT_KEY.pattern}|code|caption|label", re.IGNORECASE)
_SENTENCE = re.compile(r"[^\sa-z,.;:].*(?:\w[.!?:]|[。！？؟।])[\"”)]?", re.DOTALL)
_TITLE_KEY = re.compile("title|headline|heading|question")
_INTERFACE_TEXT = re.compile(r"cookie|javascript|browser|\{\{|\{\w+\}|%s", re.IGNORECASE)
_CODE = re.compile(r"[{};=]")
_TAG = re.compile(r"</(?:p|div|li|h[1-6]|a|span|strong|b|em)>|<br\b")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$|<)|[。！？؟।]|[\u0e00-\u0e7f] ")


def fill_shell(content: Content) -> None:
    """For a page with almost no prose: what it carries as data, else the little that it shows."""
    page, read = content.page, content.read_fragment
    lines = shell_lines(page.layout)
    if lines is None or len(text := to_markdown(content.blocks)) >= _MAX_SHELL_LENGTH or content.has_replies:
        return
    source, is_product = content.parse_again(), products.the_product(page.metadata) is not None
    is_empty = is_waiting(lines) or not (lines or text.startswith("#") or text.count("\n") > 2)
    try:
        carried = _carried(source, page.metadata.things, read)
    except nextjs_rsc.IncompleteError:
        if not is_product and _all_prose_length(source) > 2 * len(text):
            raise _needs_javascript(source) from None
        carried = []
    if len(carried_text := to_markdown(carried)) > (0 if is_empty else 2 * len(text)):
        shown = [] if is_empty else [one for one in content.blocks if to_markdown([one]) not in carried_text]
        # The shell's blocks keep their places only if none of them goes.
        content.places = content.places if shown == content.blocks else {}
        content.blocks = shown + carried
    elif is_product:
        if is_empty:
            content.blocks, content.places = [], {}
    elif (is_empty or (len(lines) < 2 and source.select_one(APPLICATION_ROOT))) and source.select_one(
        _RUNNABLE
    ):
        raise _needs_javascript(source)
    elif not text:
        # A page that is only a menu or a footer still has that to read.
        content.blocks = read(source.html)


def _needs_javascript(source: Document) -> Refused:
    reason = "The page is an empty shell that its scripts fill in. "
    if target := redirects.scripted_target(source) or redirects.target_without_scripts(source):
        reason += f"It points to {short_field(target)}. "
    advice = 'Look for another source, or have the operator add "browser" to the setting fetchers.'
    return Refused(Code.NEEDS_JAVASCRIPT, reason + advice)


def _carried(document: Document, things: list[Thing], read: ReadFragment) -> list[Block]:
    """Raises `IncompleteError` where it could give only a part."""
    stated = _from_linked_data(things, read)
    return stated if _is_enough(stated) else _from_state(document, read) or stated


def _is_enough(blocks: list[Block]) -> bool:
    return len(to_markdown(blocks).encode()) >= _MIN_BYTES


def _from_linked_data(things: list[Thing], read: ReadFragment) -> list[Block]:
    """The bodies, questions and answers in a page's JSON-LD."""
    texts: list[object] = []
    for thing in things:
        if thing.get("acceptedAnswer") or thing.get("suggestedAnswer"):
            texts.append(name_of(thing))
        if not types_of(thing).isdisjoint(_DESCRIBED_TYPES):
            texts.append(thing.get("description"))
        parts = [part for name in _PART_PROPERTIES for part in as_list(thing.get(name))]
        for part in [thing, *parts]:
            if isinstance(part, dict):
                texts += [text for name in _BODY_PROPERTIES for text in as_list(part.get(name))]
            else:
                texts.append(part)
    return _joined([text for text in texts if isinstance(text, str)], read)


def _all_prose_length(document: Document) -> int:
    """How much prose a page's state holds, whether or not it can be put together."""
    sources = _states(document)
    with suppress(nextjs_rsc.IncompleteError):
        sources = [stream] if (stream := nextjs_rsc.stream_in(sources)) else sources
    return _prose_length(sources)


def _prose_length(sources: list[str]) -> int:
    strings = (string for source in sources for string in _strings_in(source, count(1), may_nest=True))
    return sum(map(len, {string.text for string in strings if _is_paragraph(string)}))


def _states(document: Document) -> list[str]:
    scripts = ((script.attr("type"), script.text) for script in document.iter_elements("script"))
    return [source for kind, source in scripts if kind == "application/json" or _STATE_SCRIPT.match(source)]


def _from_state(document: Document, read: ReadFragment) -> list[Block]:
    """The prose in a framework's serialised state. Frameworks differ in shape, but all write JSON strings."""
    states = _states(document)
    if stream := nextjs_rsc.stream_in(states):
        blocks = _from_stream(stream, read)
    else:
        blocks = _joined([text for state in states for text in _prose_in(state)], read)
    return blocks if _is_enough(blocks) else []


def _from_stream(stream: str, read: ReadFragment) -> list[Block]:
    try:
        return read(clean(nextjs_rsc.stream_to_html(stream)))
    except nextjs_rsc.IncompleteError:
        articles = nextjs_rsc.finished_articles(stream)
        blocks = as_blocks(articles[0], read) if len(articles) == 1 else []
        if len(to_markdown(blocks)) < max(_MIN_BYTES, _ARTICLE_TO_OTHER_PROSE * _prose_length([stream])):
            raise
        notice = "[This is the article that the page carries as data. Its scripts may show more.]"
        return [*blocks, model.paragraph(notice)]


class _String(NamedTuple):
    text: str
    key: str
    # Which outermost array holds it, or 0.
    array: int


def _strings_in(source: str, arrays: Iterator[int], *, may_nest: bool) -> Iterator[_String]:
    key, key_end, depth, array = "", 0, 0, 0
    for found in _TOKEN.finditer(source):
        if found[1] is None:
            depth = max(0, depth + (1 if found[0] == "[" else -1))
            array = (array or next(arrays)) if depth else 0
        elif found[2]:
            key, key_end = found[1], found.end()
        elif may_nest and '\\":' in found[1]:
            yield from _strings_in(_decoded(found[1]), arrays, may_nest=False)
        else:
            is_keyed = found.start() - key_end < 3 and "[" not in source[key_end : found.start()]
            yield _String(_decoded(found[1]), key if is_keyed else "", array)


def _is_paragraph(string: _String) -> bool:
    text, key, _ = string
    return _is_prose(text) and bool(not key or _CONTENT_KEY.search(key) or _TAG.search(text))


def _is_blurb(paragraphs: list[_String]) -> bool:
    """Whether all that a state holds is a description, of a page whose text is still to be fetched."""
    is_short = sum(map(len, {paragraph.text for paragraph in paragraphs})) <= _MAX_BLURB_LENGTH
    return is_short and all(_BLURB_KEY.search(paragraph.key) for paragraph in paragraphs)


def _prose_in(source: str) -> Iterator[str]:
    """Long paragraphs show where the text is. What stands among them belongs to it, however short."""
    strings = list(_strings_in(source, count(1), may_nest=True))
    prose = {index for index, string in enumerate(strings) if _is_paragraph(string)}
    if not prose or _is_blurb([strings[index] for index in prose]):
        return
    keys = {strings[index].key for index in prose} - {""}
    arrays = {strings[index].array for index in prose} - {0}
    first, last, title = min(prose), max(prose), None
    for index, (text, key, array) in enumerate(strings):
        if not text.strip():
            continue
        is_among = array in arrays or first < index < last
        if _TITLE_KEY.fullmatch(key):
            if title and is_among:
                yield title
            title = text
        elif index in prose or (is_among and (_SENTENCE.fullmatch(text) or _TAG.search(text))):
            yield from filter(None, (title, text))
            title = None
        elif array in arrays and (key in keys or (" " in text and (not key or _PART_KEY.search(key)))):
            # A piece of a sentence, a list or a code sample, whose place only the page's code knows.
            raise nextjs_rsc.IncompleteError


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


def _joined(texts: list[str], read: ReadFragment) -> list[Block]:
    distinct = dict.fromkeys(texts)
    if len(distinct) > _MAX_STRINGS:
        raise nextjs_rsc.IncompleteError
    by_markdown = {to_markdown(blocks): blocks for blocks in (as_blocks(text, read) for text in distinct)}
    return [block for blocks in by_markdown.values() for block in blocks]


def as_blocks(stated: str, read: ReadFragment) -> list[Block]:
    """A string of data, which may be HTML, Markdown or plain text."""
    if not (text := clean(stated)).strip():
        return []
    if _TAG.search(text) and "```" not in text:
        return read(text)
    return [model.markdown(text.strip()) if "\n" in text else model.paragraph(one_line(text))]
