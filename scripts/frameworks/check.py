"""Checks that fetchway installs beside the newest agent frameworks, and works through their MCP adapters."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from adapters import ADAPTERS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SENTENCE = "High water at the outer pontoon is at noon."
NO_TELEMETRY = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "LANGSMITH_TRACING": "false",
    "OTEL_SDK_DISABLED": "true",
}


class Failure(Exception):
    pass


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def run(*command: str | Path, **variables: str) -> str:
    # PYTHONPATH could hide a fetchway that did not install.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
    if finished.returncode:
        raise Failure(finished.stdout + finished.stderr)
    return finished.stdout


def check(framework: str, folder: Path, url: str) -> str:
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    uv = [sys.executable, "-m", "uv"]

    def pip(*arguments: str | Path) -> str:
        # Unless it is told, `python -m uv` installs into the environment that runs it.
        return run(*uv, "pip", *arguments, "--python", folder)

    def installed() -> dict[str, str]:
        return {row["name"]: row["version"] for row in json.loads(pip("list", "--format", "json"))}

    run(*uv, "venv", "--python", sys.executable, folder)
    pip("install", framework)
    before = installed()
    # Both are named, so that the resolver heeds the framework's own requirements.
    pip("install", framework, ROOT)
    after = installed()
    if changed := [name for name in before if after.get(name) != before[name]]:
        raise Failure("\n".join(f"{name} went from {before[name]} to {after.get(name)}" for name in changed))

    server = [programs / "fetchway", "mcp", "--store", folder / "store.db", "--allow-private", "127.0.0.1"]
    own_files = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder))
    answer = run(
        programs / "python", HERE / "adapters.py", framework, url, *server, **NO_TELEMETRY, **own_files
    )
    if SENTENCE not in answer:
        raise Failure(f"The page's text is not in the answer:\n{answer}")
    return f"{after[framework]} with mcp {after['mcp']}: {len(before)} packages unchanged, page fetched"


def main() -> int:
    frameworks = sys.argv[1:] or list(ADAPTERS)
    if not set(frameworks) <= set(ADAPTERS):
        sys.exit(f"The frameworks are: {', '.join(ADAPTERS)}")
    failures = 0
    with (
        tempfile.TemporaryDirectory() as temporary,
        ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=temporary)) as site,
    ):
        Path(temporary, "tides.html").write_text(f"<title>Tides</title><h1>Tides</h1><p>{SENTENCE}</p>")
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}/tides.html"
        for framework in frameworks:
            try:
                print(framework, check(framework, Path(temporary, framework), url), flush=True)
            except Failure as failure:
                print(f"{framework} FAILED\n{failure}", flush=True)
                failures += 1
        site.shutdown()
    return 1 if failures else 0


sys.exit(main())
