"""Messages on a worker's pipes: a JSON value and a block of bytes, each behind its length.

JSON rather than pickle, since a worker parses hostile files and must not be able to run code in the gateway.
"""

import json
import struct
from typing import IO, Any

from fetchway.runtime.spool import Spool

MAX_FRAME = 2**30
# Stands between the texts of one payload. UTF-8 never has this byte.
TEXT_SEPARATOR = b"\xff"
_LENGTHS = struct.Struct("!II")


class BrokenFrame(Exception):
    pass


def write(pipe: IO[bytes], message: Any, payload: bytes | Spool = b"") -> None:
    encoded = json.dumps(message, ensure_ascii=False).encode("utf-8", "replace")
    pipe.write(_LENGTHS.pack(len(encoded), len(payload)))
    pipe.write(encoded)
    pipe.writelines(payload.pieces() if isinstance(payload, Spool) else [payload])
    pipe.flush()


def read(pipe: IO[bytes]) -> tuple[Any, bytes]:
    message_length, payload_length = _LENGTHS.unpack(_exactly(pipe, _LENGTHS.size))
    if message_length + payload_length > MAX_FRAME:
        raise BrokenFrame("the frame is too long")
    try:
        return json.loads(_exactly(pipe, message_length).decode()), _exactly(pipe, payload_length)
    except (ValueError, RecursionError) as error:
        raise BrokenFrame("the frame holds no JSON") from error


def _exactly(pipe: IO[bytes], length: int) -> bytes:
    data = pipe.read(length)
    if len(data) < length:
        raise BrokenFrame("the pipe has closed")
    return data
