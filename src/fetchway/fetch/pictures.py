"""`image`: which stored copy a picture is drawn from, and the page that holds it.

A picture or a PDF is drawn from the same copy as its text. A screenshot is stored apart from its page.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from fetchway.extraction import media
from fetchway.fetch.context import FetchContext
from fetchway.fetch.converter import UNREADABLE, Converter
from fetchway.fetch.page_cache import Copy, PageCache
from fetchway.fetch.views import page_of
from fetchway.reading.tokens import estimate_image_tokens
from fetchway.reading.views import View
from fetchway.results import Code, Page, Refused
from fetchway.rules import urls
from fetchway.rules.urls import Target

Get = Callable[[FetchContext, Target], Awaitable[Copy]]


async def copy_to_draw(
    fetch: FetchContext, target: Target, fetchers: Sequence[str], cache: PageCache, *, as_usual: Get, hop: Get
) -> Copy:
    """The file at the target or a redirect, and for a web page its screenshot."""
    usable = [name for name in fetchers if name in ("direct", "browser")]
    if not usable:
        reason = "No provider gives pictures. An operator can add `direct` or `browser` to `fetchers`."
        raise Refused(Code.UNSUPPORTED_TYPE, reason)
    screenshot = target._replace(via=urls.SCREENSHOT)
    if usable[0] == "browser" or ("browser" in usable and await cache.has(screenshot)):
        fetch.hops.append(target)
        stored = await cache.fresh(fetch, target)
        return stored if stored and _is_file(stored) else await hop(fetch, screenshot)
    try:
        copy = await as_usual(fetch, target)
    except Refused as refused:
        if refused.code not in UNREADABLE:
            raise
    else:
        if copy.is_redirect or _is_file(copy):
            return copy
    if "browser" not in usable:
        raise _needs_browser()
    return await hop(fetch, screenshot)


def _is_file(copy: Copy) -> bool:
    return bool(copy.text and copy.text.row.content_type != media.HTML)


def _needs_browser() -> Refused:
    return Refused(
        Code.NEEDS_JAVASCRIPT,
        "This is a web page, and a screenshot needs the browser. Fetch it with `links` and without `image` "
        "for its pictures' URLs, or have an operator install the extra `browser` and add it to `fetchers`.",
    )


async def view(
    fetch: FetchContext, copy: Copy, fragment: str, cache: PageCache, converter: Converter, max_length: int
) -> Page:
    assert copy.text
    call, entry, content_type = fetch.call, copy.entry, copy.text.row.content_type
    is_screenshot = media.declared_type(entry.content_type) == media.SCREENSHOT
    image, subject = await converter.draw(
        call, await cache.picture_source(copy), "" if is_screenshot else fragment
    )
    notes = list(fetch.notes)
    if is_screenshot:
        subject, content_type = "A screenshot of the top of the page", media.HTML
    if fetch.arguments.question:
        notes.append("With `image`, `query` chooses nothing. A PDF's page is named by #page=N in the URL.")
    caption = f"[{subject}: {image.width} by {image.height} pixels.]"
    text = caption if len(caption) <= (fetch.arguments.max_length or max_length) else ""
    call.status = copy.origin_status
    shown = View(text=text, truncated=False, next_index=None, outline=(), total_length=len(text))
    page = page_of(fetch, copy, shown, notes)
    tokens = page.tokens + estimate_image_tokens(image.width, image.height)
    return replace(page, content_type=content_type, tokens=tokens, image=image)
