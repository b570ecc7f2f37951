"""Text without the differences that people leave out when they type."""

import re
import unicodedata

# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible breaks inside words.
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u065f\u00ad\u200b-\u200d]")
# Letters that Unicode does not decompose.
_LETTERS = {
    **dict(zip("đĐłŁøØıς", "dDlLoOiσ", strict=True)),
    "ß": "ss",
    "ẞ": "SS",
    "æ": "ae",
    "Æ": "AE",
    "œ": "oe",
    "Œ": "OE",
}


def unaccented(text: str) -> str:
    """The text without accents, ligatures or full-width forms. Lower-casing the result keeps its length."""
    if text.isascii():
        return text
    text = _MARKS.sub("", unicodedata.normalize("NFKD", text))
    for letter, plain in _LETTERS.items():
        text = text.replace(letter, plain)
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """The text without accents or case."""
    return unaccented(text).casefold()
