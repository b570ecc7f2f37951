"""Running the `tesseract` program on one picture."""

import io
import os
import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from fetchway.results import Code, Refused

_MISSING_LANGUAGE = re.compile(r"Failed loading language '([^']+)'")
_WORD_LEVEL, _COLUMNS = "5", 12


class Unavailable(Refused):
    """Tesseract cannot run here. That says nothing about the page, so it is never stored."""

    def __init__(self, reason: str) -> None:
        super().__init__(Code.UNSUPPORTED_TYPE, reason)


class Word(NamedTuple):
    text: str
    # From 0 to 100.
    confidence: float
    paragraph: tuple[str, str]
    line: str
    # In pixels.
    left: int
    width: int
    height: int


def recognize(picture: Image.Image, languages: Sequence[str], seconds: float) -> list[Word]:
    """The words in reading order. Raises `subprocess.TimeoutExpired` after `seconds`."""
    # Never the file itself: Tesseract takes what it cannot decode for a list of paths and URLs to open.
    pixels = io.BytesIO()
    picture.save(pixels, "PPM")
    # Tesseract stays with the first language while that is sure, and English is sure without accents.
    names = "+".join(sorted(languages, key=lambda name: name == "eng"))
    try:
        done = subprocess.run(
            ["tesseract", "stdin", "stdout", "-l", names, "-c", "tessedit_create_tsv=1"],
            input=pixels.getvalue(),
            capture_output=True,
            timeout=seconds,
            # Its threads spin, and slow everything down on a busy machine.
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        )
    except OSError as error:
        raise Unavailable(
            f"OCR needs the `tesseract` program, which could not be started ({error.strerror}). "
            "An operator can install it, on Debian with `apt install tesseract-ocr`."
        ) from None
    # With one language of several missing, it goes on and misreads that language.
    if missing := _MISSING_LANGUAGE.findall(done.stderr.decode(errors="replace")):
        packages = " ".join(f"tesseract-ocr-{re.sub('[_/]', '-', name).lower()}" for name in missing)
        raise Unavailable(
            f"Tesseract has no data for {', '.join(missing)}, which the setting `ocr` names. An operator can "
            f"check the name against `tesseract --list-langs`, or on Debian run `apt install {packages}`."
        )
    if done.returncode:
        raise Refused(Code.NO_CONTENT, f"Tesseract failed with status {done.returncode}.")
    rows = (line.split("\t") for line in done.stdout.decode(errors="replace").splitlines())
    return [
        Word(row[11].strip(), float(row[10]), (row[2], row[3]), row[4], int(row[6]), int(row[8]), int(row[9]))
        for row in rows
        if len(row) == _COLUMNS and row[0] == _WORD_LEVEL and row[11].strip()
    ]
