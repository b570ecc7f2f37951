"""Scans that the tests draw themselves, and a `tesseract` that can be watched."""

import io
import os
import shutil
import subprocess
from functools import cache

import pypdfium2
from PIL import Image, ImageDraw, ImageFont

from tests.extraction import files
from tests.support import missing

ENGLISH = "The harbour opened in 1874 and\nhandled 312 ships that year."
VIETNAMESE = "Người dân thành phố đã được\nthông báo về kế hoạch mới."


@cache
def _languages():
    if not shutil.which("tesseract"):
        return set()
    return set(subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True).stdout.split())


def need_tesseract():
    if not _languages() >= {"eng", "vie"}:
        missing("Tesseract with English and Vietnamese")


def picture(text):
    try:
        font = ImageFont.truetype("DejaVuSans.ttf", 36)
    except OSError:
        missing("The font DejaVu Sans")
    image = Image.new("L", (720, 180), 255)
    ImageDraw.Draw(image).multiline_text((40, 40), text, font=font, fill=0, spacing=16)
    return image


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def pdf(*pages):
    """A picture makes a scanned page, and a string a page of real text."""
    whole = pypdfium2.PdfDocument.new()
    for page in pages:
        one = files.pdf([[(72, 400, page)]]) if isinstance(page, str) else saved(page, "PDF", resolution=300)
        whole.import_pages(pypdfium2.PdfDocument(one))
    return saved_pdf(whole)


def saved_pdf(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


class Watched:
    """Stands first on PATH, notes each run, and holds back every run after the first `allowed` ones."""

    def __init__(self, folder, monkeypatch):
        self._runs, self._allowed = folder / "runs", folder / "allowed"
        self._runs.touch()
        self.allow(1000)
        program = folder / "tesseract"
        program.write_text(
            f"#!/bin/sh\necho $$ >> '{self._runs}'\nturn=$(wc -l < '{self._runs}')\n"
            f"until [ $turn -le \"$(cat '{self._allowed}')\" ]; do sleep 0.1; done\n"
            f"exec '{shutil.which('tesseract')}' \"$@\"\n"
        )
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def allow(self, runs):
        self._allowed.write_text(str(runs))

    @property
    def pids(self):
        return [int(pid) for pid in self._runs.read_text().split()]
