"""Checks that fetchway works beside the newest agent frameworks, by the docs' snippets and MCP."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.frameworks.adapters import ADAPTERS
from tests.examples.frameworks import NO_TELEMETRY, check_snippet, requirements, snippets
from tests.site import Site

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SENTENCE = "High water at the outer pontoon is at noon."
SNIPPETS = snippets()
# PYTHONPATH could hide a fetchway that did not install.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


class Failure(Exception):
    pass


def run(*command: str | Path, **variables: str) -> str:
    finished = subprocess.run(
        command, env=ENVIRONMENT | variables, capture_output=True, text=True, timeout=900
    )
    if finished.returncode:
        raise Failure(finished.stdout + finished.stderr)
    return finished.stdout


def install(packages: list[str], folder: Path) -> dict[str, str]:
    """The versions of what they brought, which fetchway must leave as they are."""
    uv = [sys.executable, "-m", "uv"]

    def pip(*arguments: str | Path) -> str:
        # Unless it is told, `python -m uv` installs into the environment that runs it.
        return run(*uv, "pip", *arguments, "--python", folder)

    def installed() -> dict[str, str]:
        return {row["name"]: row["version"] for row in json.loads(pip("list", "--format", "json"))}

    run(*uv, "venv", "--python", sys.executable, folder)
    pip("install", *packages)
    before = installed()
    # Both are named, so that the resolver heeds the framework's own requirements.
    pip("install", *packages, ROOT)
    after = installed()
    if changed := [name for name in before if after.get(name) != before[name]]:
        raise Failure("\n".join(f"{name} went from {before[name]} to {after.get(name)}" for name in changed))
    return before


def check_adapter(framework: str, programs: Path, folder: Path) -> None:
    server = [programs / "fetchway", "mcp", "--store", folder / "store.db", "--allow-private", "127.0.0.1"]
    variables = NO_TELEMETRY | dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder))
    with Site() as site:
        url = site.serve("/tides", f"<title>Tides</title><h1>Tides</h1><p>{SENTENCE}</p>")
        answer = run(programs / "python", HERE / "adapters.py", framework, url, *server, **variables)
    if SENTENCE not in answer:
        raise Failure(f"The page's text is not in the answer:\n{answer}")


def check(framework: str, folder: Path) -> str:
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    snippet = SNIPPETS.get(framework)
    versions = install(requirements(snippet) if snippet else [framework], folder)
    passed = [f"{len(versions)} packages unchanged"]
    if snippet:
        check_snippet(snippet, programs / "python", folder, ENVIRONMENT)
        passed.append("snippet ran")
    if framework in ADAPTERS:
        check_adapter(framework, programs, folder)
        passed.append(f"page fetched with mcp {versions['mcp']}")
    return f"{versions[framework]}: {', '.join(passed)}"


def main() -> int:
    known = list(SNIPPETS | ADAPTERS)
    frameworks = sys.argv[1:] or known
    if not set(frameworks) <= set(known):
        sys.exit(f"The frameworks are: {', '.join(known)}")
    failures = 0
    for framework in frameworks:
        with tempfile.TemporaryDirectory() as folder:
            try:
                print(framework, check(framework, Path(folder)), flush=True)
            except (Failure, AssertionError, subprocess.TimeoutExpired) as failure:
                print(f"{framework} FAILED\n{failure}", flush=True)
                failures += 1
    return 1 if failures else 0


sys.exit(main())
