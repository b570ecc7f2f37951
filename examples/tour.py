"""A tour of the gateway on a small site on loopback. It needs no network, and leaves nothing behind."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from fetchway import Gateway

SETTINGS = """\
contact = "tour@example.com"
allow_private = ["127.0.0.1"]
daily_budget = 7
"""
GUIDE = """
<h1>Harbour guide</h1>
<p>The harbour is open all year to boats of up to twenty metres. Call the office on <b>channel 12</b> before
you pass the breakwater, and you will be given a berth.</p>
<h2>Tides</h2>
<p>Tide tables are published every Monday. At low water the channel is no deeper than two metres, so boats
with a long keel should wait for the flood and keep the green buoys to starboard.</p>
<h2>Fuel</h2>
<p>Diesel is sold at the north quay from eight until six. Stop your engine before the hose comes aboard, and
report any spill to the office at once, however small it seems.</p>
<h2>Mooring</h2>
<p>Visitors may moor on the outer pontoon for three nights. The fee is 18 euros a night, with water and power,
and is paid at the office or left in the box beside its door.</p>
"""
FERRY = "<h1>Ferry times</h1><p>The island ferry leaves the south quay at nine, noon and five.</p>"
LAYOUT = """<!doctype html><html lang="en"><title>{title}</title><script src="/analytics.js"></script>
<nav><a href="/">Home</a> <a href="/guide">Guide</a> <a href="/ferry">Ferry</a></nav>
<main><article>{content}</article></main>
<footer>We use cookies. <a href="/privacy">Privacy</a> <a href="/terms">Terms</a></footer></html>"""
FILES = {
    "/robots.txt": "User-agent: *\nDisallow: /staff\n",
    "/guide": LAYOUT.format(title="Harbour guide", content=GUIDE),
    "/ferry": LAYOUT.format(title="Ferry times", content=FERRY),
}

WIDTH = min(shutil.get_terminal_size().columns, 100)
STYLES = {"bold": 1, "dim": 2, "green": 32, "yellow": 33, "cyan": 36}
IS_COLOURED = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

requests_seen: list[str] = []


class Harbour(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        requests_seen.append(self.path)
        self.send_response(200 if self.path in FILES else 404)
        self.send_header("Content-Type", "text/plain" if self.path.endswith(".txt") else "text/html")
        self.end_headers()
        self.wfile.write(FILES.get(self.path, "").encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def harbour_site() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Harbour) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def say(text: str, style: str = "", indent: int = 2) -> None:
    margin = " " * indent
    for line in text.split("\n"):
        filled = textwrap.fill(
            line, WIDTH, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False
        )
        print(f"\x1b[{STYLES[style]}m{filled}\x1b[0m" if style and IS_COLOURED else filled, flush=True)


def step(title: str, explanation: str) -> None:
    say("\n" + f"{title} ".ljust(WIDTH, "-"), "bold", indent=0)
    say(explanation + "\n")


def fetch(web: Gateway, url: str, *, show_text: bool = False, **options: Any) -> None:
    requests_seen.clear()
    result = web.fetch(url, **options)
    arguments = "".join(f", {name}={value!r}" for name, value in options.items())
    say(f">>> web.fetch({url!r}{arguments})", "cyan")
    if result.ok:
        say(f"ok: cached={result.cached}, tokens={result.tokens}, next_index={result.next_index}", "green")
        if show_text:
            say(f"\n{result.text.strip()}\n", indent=6)
    else:
        say(f"{result.code}: {result.reason}", "yellow")
    say(f"The site was asked for: {', '.join(requests_seen) or 'nothing'}", "dim")


def search(web: Gateway, query: str, site: str) -> None:
    requests_seen.clear()
    results = web.search(query, site=site, count=1, read=1)
    say(f">>> web.search({query!r}, site={site!r}, count=1, read=1)", "cyan")
    if results.ok:
        for hit in results.hits:
            say(hit.url, "green")
            say(f"\n{hit.text or hit.snippet}\n", indent=6)
    else:
        say(f"{results.code}: {results.reason}", "yellow")
    say(f"The site was asked for: {', '.join(requests_seen)}", "dim")


def tour(web: Gateway, site: str) -> None:
    step("1. A fetch", "robots.txt is read first. The page comes back as Markdown, with no menu or footer.")
    fetch(web, f"{site}/guide", max_length=375, show_text=True)

    step("2. A cache hit", "A tracking parameter does not make it another page.")
    fetch(web, f"{site}/guide?utm_source=newsletter")

    step("3. A query", "The agent gets the passage that answers it, from the stored copy.")
    fetch(web, f"{site}/guide", query="fee", max_length=300, show_text=True)

    step("4. A robots.txt refusal", "A refusal is data, with a reason that a model can act on.")
    fetch(web, f"{site}/staff")

    step("5. A blocked address", "Only 127.0.0.1 was allowed, so no connection is made to its neighbour.")
    fetch(web, site.replace("127.0.0.1", "127.0.0.2") + "/admin")

    step("6. A site search", "The agent knows the site, but not the page. No search provider is asked.")
    search(web, "when does the ferry leave", f"{site}/guide")

    step("7. An exhausted budget", "That used up the day's budget. Stored pages are still served.")
    for path in ("/weather", "/guide"):
        fetch(web, site + path)


def main() -> None:
    # The tour's settings file stands in for yours, and your variables would outrank it.
    for name in [name for name in os.environ if name.startswith("FETCHWAY_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, harbour_site() as site:
        config, store = Path(folder, "fetchway.toml"), Path(folder, "tour.db")
        config.write_text(SETTINGS)
        say("A tour of fetchway, with these settings:\n", "bold", indent=0)
        say(SETTINGS.strip(), "cyan")
        with Gateway(config=config, store=store) as web:
            tour(web, site)

        step("8. The usage report", "Every call above is in the log, hits and refusals included.")
        say("$ fetchway usage\n", "cyan")
        usage = ["fetchway", "usage", "--config", str(config), "--store", str(store)]
        subprocess.run([sys.executable, "-m", *usage], check=True)


if __name__ == "__main__":
    main()
