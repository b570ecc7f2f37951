"""The docs' examples run, and the docs cover what exists."""

import json
import os
import re
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest

from fetchway.interfaces.cli.parser import build_parser
from fetchway.results import Code
from fetchway.settings import Settings, load_settings
from tests.examples.frameworks import SNIPPET
from tests.providers.fakes import FakeSearch, result
from tests.site import Reply, article

ROOT = Path(__file__).parent.parent
PROGRAM = ("fetchway", "scripts/run")
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.name}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))
        )
    ]


# Those that need a framework are left to tests/examples/test_frameworks.py.
@pytest.mark.parametrize("source", [each for each in blocks("python") if not SNIPPET.match(each.values[0])])
def test_python_examples_run(source, site, store, tmp_path):
    site.fallback, site["/robots.txt"] = article(), Reply(status=404)
    wikipedia = FakeSearch(site, "wikipedia", [result(site.url("/wiki/Tide"))])
    environment = os.environ | {
        "FETCHWAY_STORE": store,
        "FETCHWAY_ALLOW_PRIVATE": "127.0.0.1",
        "FETCHWAY_ALLOW_DOMAINS": "127.0.0.1",
        "FETCHWAY_PROVIDERS": json.dumps(wikipedia.settings),
    }
    command = [sys.executable, "-c", source.replace("https://example.com", site.origin)]
    finished = subprocess.run(
        command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert finished.returncode == 0, finished.stderr
    assert not re.search(
        "Traceback|blocked_|allow_|internal_error|invalid_request", finished.stdout + finished.stderr
    )


@pytest.mark.parametrize("source", blocks("toml"))
def test_settings_files_load(source, tmp_path):
    (tmp_path / "example.toml").write_text(source, "utf-8")
    assert load_settings(tmp_path / "example.toml").model_fields_set


def test_commands_parse():
    lines = [line for block in blocks("sh") for line in block.values[0].replace("\\\n", "").splitlines()]
    commands = [
        words[1:] for line in lines if (words := shlex.split(line, comments=True)) and words[0] in PROGRAM
    ]
    assert len(commands) > 3
    for arguments in commands:
        assert build_parser().parse_args(list(takewhile(lambda word: word != ">", arguments))).command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|(?<!\[)`[^`\n]*`(?!\])", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize(("page", "names"), [("settings.md", Settings.model_fields), ("refusals.md", Code)])
def test_every_setting_and_code_is_documented(page, names):
    text = (ROOT / "docs" / page).read_text("utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []
