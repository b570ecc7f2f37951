"""Google Docs, Sheets and Slides: the export of a file that anyone with its link may read."""

import re
from email.message import Message
from functools import partial
from urllib.parse import parse_qsl

from fetchway.extraction import media
from fetchway.platforms.base import Address, Api, Platform, Route
from fetchway.platforms.content import Source
from fetchway.results import Code, Refused
from fetchway.runtime.threads import in_thread

# A published file (/d/e/…) is an ordinary page, and so is an export that was asked for by its own URL.
_FILE = re.compile(
    r"(?:a/[^/]+/)?(document|spreadsheets|presentation)(?:/u/\d+)?/d/([\w-]{2,})"
    r"(?:/(?:edit|view|preview|htmlview|mobilebasic|present|copy))?",
    re.ASCII,
)
_PICTURE_DATA = re.compile(rb"^\[image\d++\]: <?data:[^\n]*+\n*+", re.MULTILINE)
_PICTURE = re.compile(rb"!\[((?:[^\[\]\\\n]|\\.){0,2000}+)\](?:\[image\d++\]|\(<?data:[^()\s]*+\))")
# The export escapes signs wherever they stand, so a search for max_length would miss it. Code has no escapes.
_ESCAPE = re.compile(rb"(```.*?```|`[^`\n]*+`|\\\\)|\\([-_.!=+&()])", re.DOTALL)
_ONE_SHEET = "This is one sheet of the file. Its URL without gid gives them all."
_PRIVATE = (
    "This file is not open to everyone who has its link, or its owner has turned off downloads. "
    "Ask the user to share it or to paste its text."
)


def _route(address: Address) -> Route | None:
    if not (file := _FILE.fullmatch("/".join(address.segments))):
        return None
    export, sheet = f"{address.base}/{file[1]}/d/{file[2]}/export", ""
    if file[1] == "document":
        read = partial(_document, export)
    elif file[1] == "presentation":
        read = partial(_slides, export)
    else:
        sheet = dict(parse_qsl(address.target.fragment)).get("gid") or address.query.get("gid", "")
        sheet = sheet if sheet.isascii() and sheet.isdigit() else ""
        # CSV holds one sheet, so a link that names none gets the workbook.
        url, kind = (
            (f"{export}?format=csv&gid={sheet}", "text/csv") if sheet else (f"{export}?format=xlsx", None)
        )
        read = partial(_export, url, kind)
    return Route(read, [address.target.origin], variant=sheet, note=sheet and _ONE_SHEET)


async def _document(export: str, api: Api) -> Source:
    source = await _export(f"{export}?format=md", media.MARKDOWN, api)
    return source._replace(body=await in_thread(_tidied, source.body))


async def _slides(export: str, api: Api) -> Source:
    try:
        return await _export(f"{export}/pptx", None, api)
    except Refused as refused:
        if refused.code != Code.TOO_LARGE:
            raise
    # It has no pictures, but nor does it part one slide from the next.
    return await _export(f"{export}/txt", "text/plain", api)


async def _export(url: str, text_type: str | None, api: Api) -> Source:
    answer = await api.get(url, accept="*/*", also=(401, 403))
    content_type = answer.headers.get("content-type")
    # No export is HTML, so that is the page for signing in or for asking the owner.
    if answer.status in (401, 403) or media.declared_type(content_type) == media.HTML:
        raise Refused(Code.LOGIN_REQUIRED, _PRIVATE)
    kind = f"{text_type}; charset=utf-8" if text_type else content_type
    return Source(answer.body, kind, _title(answer.headers.get("content-disposition", "")))


def _title(disposition: str) -> str | None:
    header = Message()
    # The plain name, which comes first, lacks spaces and all but ASCII.
    header["Content-Disposition"] = re.sub(r'filename="[^"]*+";\s*+(?=filename\*)', "", disposition)
    return header.get_filename("").rpartition(".")[0] or None


def _tidied(markdown: bytes) -> bytes:
    return _ESCAPE.sub(rb"\1\2", _without_pictures(markdown))


def _without_pictures(markdown: bytes) -> bytes:
    """A mark stays, since a formula or a chart may have stood there."""
    text = _PICTURE_DATA.sub(b"", markdown)
    return _PICTURE.sub(lambda found: b"[Image: %s]" % found[1] if found[1] else b"[Image]", text)


PLATFORM = Platform(name="googledocs", route=_route, sign_in_host="accounts.google.com")
