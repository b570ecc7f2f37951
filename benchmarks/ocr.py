"""Word accuracy of OCR on a PDF's own pages, rasterised with pdftoppm and fetched from loopback.

python -m benchmarks.ocr manual.pdf --ocr eng --pages 20 40 60
"""

import argparse
import re
import subprocess
import tempfile
import threading
import time
import unicodedata
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image

from fetchway import Gateway, Page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pdf")
    parser.add_argument("--ocr", required=True)
    parser.add_argument("--pages", nargs="+", required=True)
    parser.add_argument("--dpi", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, printed, pictures = Path(name), "", []
        for page in options.pages:
            span = ["-f", page, "-l", page, options.pdf]
            printed += subprocess.check_output(["pdftotext", *span, "-"], text=True)
            subprocess.check_call(
                ["pdftoppm", "-gray", "-singlefile", "-r", str(options.dpi), *span, folder / page]
            )
            pictures.append(Image.open(folder / f"{page}.pgm"))
        pictures[0].save(
            folder / "scan.pdf", save_all=True, append_images=pictures[1:], resolution=options.dpi
        )
        wanted, found = _words(printed), _words(_fetch(folder, options.ocr))
    right = (wanted & found).total()
    print(
        f"{wanted.total()} words: recall {right / wanted.total():.3f}, precision {right / found.total():.3f}"
    )


def _fetch(folder: Path, languages: str) -> str:
    """Follows `next_index` to the end, as an agent would."""
    handler = partial(SimpleHTTPRequestHandler, directory=str(folder))
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        Gateway(store=str(folder / "store.db"), allow_private=["127.0.0.1"], ocr=languages) as web,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        text = ""
        while True:
            began = time.monotonic()
            page = web.fetch(f"http://127.0.0.1:{server.server_port}/scan.pdf", start_index=len(text))
            print(f"{time.monotonic() - began:.1f} s:", page.notes if isinstance(page, Page) else page.reason)
            if isinstance(page, Page):
                text += page.text
                if page.next_index is None:
                    break
            elif page.retry_after is None:
                raise SystemExit(1)
        server.shutdown()
    return re.sub(r"(?m)^\[(?:Page \d+|Read by OCR.*)\]$", "", text)


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text)))


if __name__ == "__main__":
    main()
