"""Pages as Markdown files in a folder, laid out like the site. Nothing else in the folder is touched."""

import json
import os
import re
import secrets
import unicodedata
from itertools import count
from pathlib import Path
from urllib.parse import unquote, urlsplit

from fetchway.results import Page
from fetchway.rules.urls import digest

# In bytes. With the folder's own path they stay within the limits of every system, Windows included.
_LONGEST_NAME = 80
_LONGEST_FOLDERS = 100
_UNSAFE = re.compile(r"[^\w.@+,=-]+")
_PAGE_SUFFIX = re.compile(r"\.(?:x?html?|md|php|aspx?)$", re.IGNORECASE)
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)


class PageFolder:
    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self._given, self._root = root, root.resolve()
        # Each folder's names, by their lower case.
        self._names: dict[Path, dict[str, str]] = {}

    def write(self, page: Page) -> Path:
        """A file is replaced only by the page that it holds."""
        address = urlsplit(page.url)
        *folders, last = address.path.split("/")[1:]
        stem = _safe(_PAGE_SUFFIX.sub("", last) or "index")
        heading = f"---\nurl: {json.dumps(page.url)}\n".encode()
        folder, marked = self._folder(folders), f"{stem}-{digest(page.url)[:8]}"
        path = folder / f"{marked if address.query or address.fragment else stem}.md"
        names = (marked if number == 1 else f"{marked}-{number}" for number in count(1))
        while not self._is_free(path, heading):
            path = folder / f"{next(names)}.md"
        self._note(path)
        title = json.dumps(page.title, ensure_ascii=False)
        _replace(path, heading + f"title: {title}\n---\n\n{page.text}\n".encode(errors="replace"))
        return self._given / path.relative_to(self._root)

    def _folder(self, names: list[str]) -> Path:
        folder, length = self._root, 0
        for name in map(_safe, filter(None, names)):
            length += len(name.encode()) + 1
            if length > _LONGEST_FOLDERS:
                break
            folder /= name
            while self._differs_in_case(folder) or (os.path.lexists(folder) and not _is_real_folder(folder)):
                folder = folder.with_name(f"{folder.name}_")
            folder.mkdir(exist_ok=True)
            self._note(folder)
        return folder

    def _is_free(self, path: Path, heading: bytes) -> bool:
        if self._differs_in_case(path) or path.is_symlink():
            return False
        if not path.is_file():
            return not path.exists()
        with path.open("rb") as file:
            return file.read(len(heading)) == heading

    def _differs_in_case(self, path: Path) -> bool:
        """From a name beside it. Windows and macOS would take the two for one."""
        if path.parent not in self._names:
            self._names[path.parent] = {entry.name.casefold(): entry.name for entry in path.parent.iterdir()}
        return self._names[path.parent].get(path.name.casefold(), path.name) != path.name

    def _note(self, path: Path) -> None:
        self._names[path.parent][path.name.casefold()] = path.name


def _is_real_folder(path: Path) -> bool:
    """A link or a junction could lead anywhere."""
    return path.is_dir() and path.resolve() == path


def _safe(written: str) -> str:
    name = _UNSAFE.sub("_", unicodedata.normalize("NFC", unquote(written)))
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore").strip(".").lstrip("-")
    return f"_{name}" if not name or _WINDOWS_DEVICE.match(name) else name


def _replace(path: Path, content: bytes) -> None:
    """Whole or not at all, and never through a link."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
