"""The package installs into a clean environment, and does what the README and the set-up page say."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from mcp import StdioServerParameters, stdio_client
from uv import find_uv_bin

from tests.mcp_client import connected, is_error
from tests.providers.fakes import FakeFree, result, spent
from tests.site import PARAGRAPHS, article
from tests.support import LOCAL_FLAGS

ROOT = Path(__file__).parent.parent
PINS = ROOT / "requirements-dev.txt"

pytestmark = pytest.mark.timeout(900)
downloads = pytest.mark.skipif(
    not os.environ.get("CI"), reason="installing downloads every dependency; set CI=true"
)


@pytest.fixture(autouse=True)
def system_trust():
    """The machine's own, with which the installers download."""


@pytest.fixture
def vendors(site):
    """Stand-ins for the vendors of `free`. The first has spent its quota."""
    vendors = FakeFree(site, [result(site.serve("/tides", article()))])
    vendors["keenable"].reply = spent("keenable")
    return vendors


@pytest.fixture
def environment(vendors, store, tmp_path):
    return os.environ | {
        "FETCHWAY_STORE": store,
        "FETCHWAY_ALLOW_PRIVATE": "127.0.0.1",
        "FETCHWAY_PROVIDERS": json.dumps(vendors.settings),
        "PATH": os.pathsep.join([os.environ["PATH"], str(Path(find_uv_bin()).parent)]),
        "UV_CONSTRAINT": str(PINS),
        "UV_PYTHON": sys.executable,
        "UV_TOOL_DIR": str(tmp_path / "tools"),
        "UV_TOOL_BIN_DIR": str(tmp_path / "bin"),
        "PIP_CONSTRAINT": str(PINS),
    }


@pytest.fixture
def run(environment, tmp_path):
    def run(*command, status=0):
        finished = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert finished.returncode == status, finished.stderr
        return finished

    return run


def hinted(finished):
    return shlex.split(re.search(r"needs the extra `\w+`\. [\w ]+: (.*)", finished.stderr)[1])


def recipes():
    """Each client's command on the set-up page."""
    page = (ROOT / "docs" / "setup.md").read_text("utf-8")
    for language, source in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page):
        if language != "sh":
            [servers] = (json if language == "json" else tomllib).loads(source).values()
            yield (servers["fetchway"]["command"], *servers["fetchway"]["args"])
        elif " -- " in source:
            yield tuple(shlex.split(source.partition(" -- ")[2]))


@downloads
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_installation(source, site, vendors, run, tmp_path):
    venv.create(tmp_path / "clean", with_pip=True)
    programs = tmp_path / "clean" / ("Scripts" if os.name == "nt" else "bin")
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT)
        [requirement] = tmp_path.glob("fetchway-*.whl")
        # The other case has pip install the same dependencies, which takes it far longer.
        run("uv", "pip", "install", "--python", programs / "python", requirement)
        run("uv", "pip", "uninstall", "--python", programs / "python", "fetchway")
    run(programs / "python", "-m", "pip", "install", "-q", "--no-compile", requirement)
    fetchway = programs / "fetchway"

    first = re.search(r"(?m)^scripts/run (.*)", (ROOT / "README.md").read_text("utf-8"))[1]
    searched = run(fetchway, *shlex.split(first, comments=True))
    print(searched.stdout, searched.stderr)
    assert [len(vendor.requests) for vendor in vendors.values()] == [1, 1, 0, 0, 0]
    assert site.count("/tides") == 1
    assert site.url("/tides") in searched.stdout and PARAGRAPHS[0] in searched.stdout

    page = json.loads(run(fetchway, "fetch", site.url("/tides"), "--json", *LOCAL_FLAGS).stdout)
    assert page["text"].endswith(PARAGRAPHS[-1])

    assert "fetchway[server] @ " in hinted(run(fetchway, "serve", status=2))[-1]
    with_extra = [fetchway, "fetch", site.url("/tides"), "--extractor", "trafilatura"]
    run(*hinted(run(*with_extra, status=2)))
    assert PARAGRAPHS[0] in run(*with_extra).stdout


@downloads
def test_the_hint_adds_an_extra_under_uv_tool_and_uvx(site, run, tmp_path):
    source = f"git+{ROOT.as_uri()}"
    arguments = ["fetch", site.url("/tides"), "--extractor", "trafilatura"]
    run("uv", "tool", "install", source)
    run(*hinted(run(tmp_path / "bin" / "fetchway", *arguments, status=2)))
    assert PARAGRAPHS[0] in run(tmp_path / "bin" / "fetchway", *arguments).stdout
    run("uv", "tool", "uninstall", "fetchway")

    command = hinted(run("uvx", "--from", source, "fetchway", *arguments, status=2))
    assert command[0] == "uvx"
    assert PARAGRAPHS[0] in run(*command, *arguments).stdout


def test_five_clients_are_given_one_command():
    found = list(recipes())
    assert (len(found), len(set(found))) == (5, 1)


@downloads
async def test_the_recipes_command_serves_an_mcp_client(environment, vendors, tmp_path):
    program, *arguments = (word.replace("GIT_URL", ROOT.as_uri()) for word in next(recipes()))
    command = StdioServerParameters(command=program, args=arguments, env=environment, cwd=tmp_path)
    async with connected(stdio_client(command, errlog=sys.__stderr__), "handshake") as client:
        answer = await client.call_tool("search", {"query": "spring tides", "read": 1})
    print(answer.content[0].text)
    assert not is_error(answer) and PARAGRAPHS[0] in answer.content[0].text
    assert [len(vendor.requests) for vendor in vendors.values()] == [1, 1, 0, 0, 0]
