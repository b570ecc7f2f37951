"""The limit on what one compressed stream may unpack to."""

import re
import zlib
from contextlib import suppress

from fetchway.extraction import limits

_STREAM_START = re.compile(rb"stream\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")
_NEVER_UNPACKED = re.compile(rb"/Subtype\s*/Image|/EmbeddedFile")
_MAX_DEFLATE_RATIO = 1032


def check_streams(content: bytes) -> None:
    """PDFium unpacks a stream whole, with no limit, so one that could pass ours is measured first."""
    position = 0
    while found := _STREAM_START.search(content, position):
        end = content.find(b"endstream", found.end())
        end = len(content) if end < 0 else end
        dictionary = content[max(position, found.start() - 1000) : found.start()].rpartition(b" obj")[2]
        position = end
        could_pass = (end - found.end()) * _MAX_DEFLATE_RATIO > limits.MAX_PDF_STREAM_BYTES
        if could_pass and not _NEVER_UNPACKED.search(dictionary):
            with suppress(zlib.error):
                packed = memoryview(content)[found.end() : end]
                size = len(zlib.decompressobj().decompress(packed, limits.MAX_PDF_STREAM_BYTES + 1))
                limits.enforce(size, limits.MAX_PDF_STREAM_BYTES, "bytes in one compressed stream")
