"""A Word document, by way of HTML."""

from typing import BinaryIO

import mammoth

from fetchway.extraction.extracted import Options
from fetchway.extraction.html.fragments import fragment_to_markdown


def document_text(file: BinaryIO, options: Options) -> str:
    converted = mammoth.convert_to_html(
        file,
        style_map="p.Title => h1:fresh",
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    )
    return fragment_to_markdown(converted.value, links_from=(options.url or "") if options.links else None)
