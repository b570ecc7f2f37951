"""Google's robots.txt expectations, each one as a real fetch through the gateway."""

import argparse
import asyncio
import base64
import json
import re
import tempfile
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from benchmarks.origin import SETTINGS
from fetchway import AsyncGateway


async def holds(expectation: dict[str, Any], store: Path) -> bool:
    async def answer(request: web.BaseRequest) -> web.Response:
        is_robots = request.raw_path == "/robots.txt"
        body = base64.b64decode(expectation["robotstxt_b64"]) if is_robots else b"A page."
        return web.Response(body=body, content_type="text/plain")

    settings = SETTINGS | {"user_agent": expectation["user_agent"] or None, "store": store}
    async with RawTestServer(answer) as server, AsyncGateway(**settings) as gateway:
        url = re.sub(r"^(?:https?://[^/?]*)?", f"http://127.0.0.1:{server.port}", expectation["url"], count=1)
        result = await gateway.fetch(url)
    if not result.ok and result.code not in ("robots_disallowed", "no_content"):
        return False
    return bool((result.ok or result.code != "robots_disallowed") == expectation["allowed"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "file", type=Path, help="lines of {robotstxt_b64, user_agent, url, allowed, type, source}"
    )
    lines = parser.parse_args().file.read_text(encoding="utf-8").splitlines()
    standard = [expectation for expectation in map(json.loads, lines) if expectation["type"] == "STANDARD"]
    held = 0
    for expectation in standard:
        with tempfile.TemporaryDirectory() as folder:
            if asyncio.run(holds(expectation, Path(folder, "store.db"))):
                held += 1
            else:
                print(
                    "differs:",
                    *(repr(expectation[name]) for name in ("source", "user_agent", "url", "allowed")),
                )
    print(f"{held} of {len(standard)} standard expectations hold")


if __name__ == "__main__":
    main()
