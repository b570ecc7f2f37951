"""A tour of the gateway on a small site on loopback. It needs no network, and leaves nothing behind."""

import json
import mimetypes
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
run_budget = 7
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
HOME = "<h1>The harbour</h1><p>Welcome to the harbour.</p>"
FILES = {
    "/robots.txt": "User-agent: *\nDisallow: /staff\n",
    "/sitemap.xml": "<urlset><url><loc>ORIGIN/guide</loc></url><url><loc>ORIGIN/ferry</loc></url></urlset>",
    "/": LAYOUT.format(title="The harbour", content=HOME),
    "/guide": LAYOUT.format(title="Harbour guide", content=GUIDE),
    "/ferry": LAYOUT.format(title="Ferry times", content=FERRY),
}

WIDTH = min(shutil.get_terminal_size().columns, 100)
STYLES = {"bold": 1, "dim": 2, "yellow": 33, "cyan": 36}
IS_COLOURED = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

requests_seen: list[str] = []


class Harbour(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        requests_seen.append(self.path)
        self.send_response(200 if self.path in FILES else 404)
        self.send_header("Content-Type", mimetypes.guess_type(self.path)[0] or "text/html")
        self.end_headers()
        self.wfile.write(
            FILES.get(self.path, "").replace("ORIGIN", f"http://{self.headers['Host']}").encode()
        )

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


def call(web: Gateway, tool: str, **arguments: Any) -> None:
    """Makes a model's tool call, and shows the text that the model would read."""
    requests_seen.clear()
    say(f"{tool} {json.dumps(arguments)}", "cyan")
    text = web.call_tool(tool, arguments, run="tour")
    say(f"\n{text}\n", "" if text.ok else "yellow", indent=6)
    say(f"The site was asked for: {', '.join(requests_seen) or 'nothing'}", "dim")


def tour(web: Gateway, site: str) -> None:
    step("1. An answer", "The agent asks a page a question, and gets Markdown with no menu or footer.")
    call(web, "fetch", url=f"{site}/guide", query="mooring fee", max_length=230)

    step("2. More of the same page", "The page is now cached, so reading another part costs no request.")
    call(web, "fetch", url=f"{site}/guide", section="Fuel")

    step("3. A site search", "The agent knows the site, but not the page. No search provider is needed.")
    call(web, "search", query="when does the ferry leave", site=site, count=1, read=1)

    step("4. Two refusals", "robots.txt forbids the first page. `allow_private` does not list the second.")
    call(web, "fetch", url=f"{site}/staff")
    say("")
    call(web, "fetch", url=site.replace("127.0.0.1", "127.0.0.2") + "/admin")

    step("5. A guessed URL", "The page does not exist, so the refusal names the one that was probably meant.")
    call(web, "fetch", url=f"{site}/ferry-times")

    step("6. A spent budget", "This run has made all the requests that `run_budget` allows.")
    call(web, "fetch", url=f"{site}/weather")


def main() -> None:
    # The tour's settings file stands in for yours, and your variables would outrank it.
    for name in [name for name in os.environ if name.startswith("FETCHWAY_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, harbour_site() as site:
        config, store = Path(folder, "fetchway.toml"), Path(folder, "tour.db")
        config.write_text(SETTINGS)
        say("A tour of fetchway, with these settings:\n", "bold", indent=0)
        say(SETTINGS, "cyan")
        say("Each step shows a model's tool call, and then all that the model reads.", indent=0)
        with Gateway(config=config, store=store) as web:
            tour(web, site)

        step("7. The bill", "Every call above is in the log, with each file that the search asked for.")
        say("$ fetchway usage --by run\n", "cyan")
        usage = ["fetchway", "usage", "--by", "run", "--config", str(config), "--store", str(store)]
        subprocess.run([sys.executable, "-m", *usage], check=True)


if __name__ == "__main__":
    main()
