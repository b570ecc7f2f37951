"""The last step for any text that leaves extraction."""

import re
import unicodedata

# Joiners and direction marks stay, since Persian, Indic scripts and emoji are spelled with them.
INVISIBLE = re.compile(
    "[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)
# Control characters that part words, as the line break in a slide does.
_SEPARATOR = re.compile("[\x0b\x1c-\x1e\x85]")
_STRETCH_LENGTH = 100_000
_STRETCH = re.compile(rf".{{1,{_STRETCH_LENGTH}}}\S*", re.DOTALL)


def clean(text: str) -> str:
    """The text in NFC, without the characters that no reader sees."""
    if text.isprintable():
        return unicodedata.normalize("NFC", text)
    return unicodedata.normalize("NFC", INVISIBLE.sub("", _SEPARATOR.sub(" ", text)))


def without_surrogates(text: str) -> str:
    return text.encode(errors="ignore").decode()


def one_line(text: str) -> str:
    text = text.strip()
    # No space but the plain one is printable.
    if "  " not in text and text.isprintable():
        return text
    if len(text) < _STRETCH_LENGTH:
        return " ".join(text.split())
    # A list of all its words would take twenty times the text's memory.
    return " ".join(filter(None, (" ".join(stretch.split()) for stretch in _STRETCH.findall(text))))


def short_field(value: object) -> str | None:
    """A title or a name as one clean line of bounded length, or None if there is no text."""
    return (one_line(clean(value[:2000]))[:300] or None) if isinstance(value, str) else None
