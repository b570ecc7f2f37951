"""Text without the differences that people leave out when they type."""

import re
import unicodedata

# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible breaks inside words.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u065f\u00ad\u200b-\u200d"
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
_FOLDABLE = re.compile(f"[{_MARKS}{''.join(_LETTERS)}]")


def unaccented(text: str) -> str:
    """The text without accents, ligatures or full-width forms. Lower-casing the result keeps its length."""
    if text.isascii():
        return text
    # Russian "й" is a letter of its own, which the stemmer needs.
    text = unicodedata.normalize("NFKD", text).replace("и\u0306", "й").replace("И\u0306", "Й")
    # One pass for each distinct mark is several times faster than a substitution for each occurrence.
    position = 0
    while found := _FOLDABLE.search(text, position):
        position = found.start()
        text = text.replace(found[0], _LETTERS.get(found[0], ""))
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """The text without accents or case."""
    return unaccented(text).casefold()


def shared_length(word: str, other: str) -> int:
    shortest = min(len(word), len(other))
    return next((at for at in range(shortest) if word[at] != other[at]), shortest)
