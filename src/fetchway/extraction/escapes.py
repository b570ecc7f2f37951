"""Data with its escapes of visible characters written out, so that they read and match. No value changes."""

import json
import re
from contextlib import suppress
from functools import lru_cache

from fetchway.extraction.cleaning import INVISIBLE, clean
from fetchway.reading.data.tree import Unparsable

_JSON_ESCAPE = re.compile(
    r"\\(?:\\|/|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4})"
)
_YAML_ESCAPE = re.compile(r"\\(?:\\|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})")


def readable_json(text: str) -> str:
    """Invisible characters are part of a value, so they are escaped rather than removed."""
    text = INVISIBLE.sub(lambda found: _escaped(found[0]), text)
    return _JSON_ESCAPE.sub(lambda found: _written_out(found[0]), text)


def readable_yaml(text: str) -> str:
    """A backslash escapes only between double quotes, and only the parser knows where those are."""
    text = clean(text)
    if not _YAML_ESCAPE.search(text):
        return text
    from fetchway.reading.data.yaml_tree import events

    parts: list[str] = []
    position = 0
    with suppress(Unparsable):
        for event in events(text):
            if getattr(event, "style", None) == '"':
                start, end = event.start_mark.index, event.end_mark.index
                parts += (
                    text[position:start],
                    _YAML_ESCAPE.sub(lambda found: _written_out(found[0]), text[start:end]),
                )
                position = end
    return "".join(parts) + text[position:]


def _escaped(character: str) -> str:
    # A raw control character is not JSON, and so is no part of a value.
    return "" if character < " " else "\\u007f" if character == "\x7f" else json.dumps(character)[1:-1]


@lru_cache(maxsize=8192)
def _written_out(escape: str) -> str:
    character = chr(int(escape[2:], 16)) if escape[1] in "xU" else str(json.loads(f'"{escape}"'))
    is_seen = character.isprintable() or character in "\xa0\u200c\u200d\u3000"
    return character if is_seen and character not in '"\\' and not INVISIBLE.match(character) else escape
