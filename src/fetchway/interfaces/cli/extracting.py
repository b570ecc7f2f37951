"""The command `extract`."""

import mimetypes
from argparse import Namespace

from fetchway.extraction import convert, media, unread
from fetchway.interfaces.cli.inputs import read_file, settings_of
from fetchway.interfaces.cli.output import OK, REFUSED, show, show_json, show_refusal, tell
from fetchway.results import Code, Refusal, Refused

# A short menu and a copyright line are not worth a note.
_NOTABLE_OMISSION = 1000


def extract(options: Namespace) -> int:
    settings = settings_of(options)
    content = read_file(options.file, settings.max_bytes + 1)
    if len(content) > settings.max_bytes:
        raise Refused(
            Code.TOO_LARGE, f"The file is larger than {settings.max_bytes:,} bytes. Raise --max-bytes."
        )
    document = convert.extract(
        content,
        url=options.url,
        content_type=options.content_type or _type_by_name(options.file),
        links=options.links,
        full=options.full,
        extractor=settings.extractor,
        ocr=settings.ocr,
    )
    if isinstance(document, Refusal):
        show_refusal(document, options.json)
        return REFUSED
    if options.json:
        show_json(document.to_dict())
    else:
        show(document.text)
        if document.omitted >= _NOTABLE_OMISSION:
            tell(f"[{document.omitted:,} characters were left out, menus included. --full shows them.]")
        if unread.MARK in document.text:
            tell(f"[Scanned pages were not read, and the text marks each. {media.HOW_TO_GET_OCR}]")
    return OK


def _type_by_name(name: str) -> str | None:
    # A table of our own choosing: the machine's differs from one system to the next.
    types = mimetypes.MimeTypes()
    types.add_type("text/markdown", ".md")
    return types.guess_type(name)[0]
