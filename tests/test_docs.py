"""The docs' examples run, and the docs cover what exists."""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from dataclasses import fields
from itertools import takewhile
from pathlib import Path

import pytest

from fetchway.calls.arguments import FetchArguments
from fetchway.gateway import AsyncGateway
from fetchway.interfaces.cli.dispatch import dispatch
from fetchway.interfaces.cli.parser import build_parser
from fetchway.results import Code, Page, Refusal
from fetchway.settings import Settings, Site, load_settings
from tests.examples.frameworks import SNIPPET
from tests.fetch.test_client_cert import AUTHORITY, CLIENT, server_context
from tests.platforms.code_hosts import GitHub
from tests.platforms.conftest import hosted  # noqa: F401
from tests.providers.fakes import FakeSearch, result
from tests.site import Reply, article
from tests.site import Site as WebSite

ROOT = Path(__file__).parent.parent
EXAMPLE = "https://example.com"
DIGEST = re.compile(r"(?<=untrusted-content-)\w+")
PROGRAM = ("fetchway", "scripts/run")
PAGES = [
    *(ROOT / f"{name}.md" for name in ("README", "CONTRIBUTING", "CHANGELOG")),
    *sorted((ROOT / "docs").glob("*.md")),
]


def blocks(language):
    return [
        pytest.param(source, id=f"{page.name}-{number}")
        for page in PAGES
        for number, source in enumerate(
            re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))
        )
    ]


def block(page, language, holding=""):
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))
    return next(each for each in found if holding in each)


def commands(source):
    """The arguments of each `fetchway` command in a shell example, and the file that takes its output."""
    for line in source.replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)
        if words and words[0] in PROGRAM:
            yield list(takewhile(lambda word: word != ">", words[1:])), words[-1] if ">" in words else None


@pytest.fixture
def run(site, store, tmp_path):
    """Runs Python as a reader would, with the test's site as example.com, and returns what it printed."""
    site.fallback, site["/robots.txt"] = article(), Reply(status=404)
    wikipedia = FakeSearch(site, "wikipedia", [result(site.url("/wiki/Tide"))])
    environment = os.environ | {
        "FETCHWAY_STORE": store,
        "FETCHWAY_ALLOW_PRIVATE": "127.0.0.1",
        "FETCHWAY_ALLOW_DOMAINS": "127.0.0.1",
        "FETCHWAY_HOST_RATE": "0",
        "FETCHWAY_PROVIDERS": json.dumps(wikipedia.settings),
        "PYTHONUTF8": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }

    def run(*arguments):
        command = [sys.executable, *(each.replace(EXAMPLE, site.origin) for each in arguments)]
        finished = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=120
        )
        printed = finished.stdout + finished.stderr
        assert finished.returncode == 0, printed
        assert not re.search("Traceback|blocked_|allow_|internal_error|invalid_request", printed)
        return finished.stdout

    return run


# Those that need a framework are left to tests/examples/test_frameworks.py.
@pytest.mark.parametrize(
    "source",
    [
        each
        for each in blocks("python")
        if not SNIPPET.match(each.values[0]) and "pytest" not in each.values[0]
    ],
)
def test_python_examples_run(source, run):
    run("-c", source)


@pytest.mark.parametrize("page", ["README.md", "docs/agents.md", "docs/reading.md", "docs/research-agent.md"])
def test_a_page_shows_what_its_first_example_prints(page, site, run):
    tour = runpy.run_path(ROOT / "examples" / "tour.py")
    site.fallback = Reply(status=404)
    site["/"] = tour["LAYOUT"].format(title="The harbour", content="<h1>The harbour</h1><p>Welcome.</p>")
    site["/guide"], site["/ferry"] = tour["FILES"]["/guide"], tour["FILES"]["/ferry"]
    printed = run("-c", block(page, "python")).replace(site.origin, EXAMPLE)
    # The frame's digest covers the site's port.
    assert DIGEST.sub("", printed) == DIGEST.sub("", block(page, "text"))


def test_the_coding_agents_commands_find_what_the_guide_says(hosted, store, capsys):  # noqa: F811
    source = "".join(f"step_{n} = {n}\n" for n in range(1, 30)) + "# The session cookie is signed by HMAC.\n"
    GitHub(hosted, {"main": {"README.md": "Later"}}, {"3.0.0": {"src/flask/sessions.py": source}})
    docs, right = hosted["docs.djangoproject.com"], "/en/5.2/topics/db/transactions/"
    docs["/en/5.2/"] = article("Contents", f'<a href="{right}">Transactions</a> <a href="/en/4.2/">Rows</a>')
    docs[right] = article("Transactions", "<p>Lock rows with select_for_update.</p>")
    docs["/en/4.2/"] = article("Lock rows", "<p>Lock rows the old way.</p>")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in hosted.settings.items()]
    printed = []
    example = block("docs/coding-agent.md", "sh", "--suggest").replace("pallets/flask", "ada/tides")
    for words, _ in commands(example):
        dispatch([*words, *flags, f"--store={store}", "--host-rate=0", "--timeout=120"])
        printed.append("".join(capsys.readouterr()))
    lines, in_code, in_docs, guessed = printed
    assert re.findall(r"step_(\d+)", lines) == [str(n) for n in range(10, 21)]
    assert "/blob/3.0.0/src/flask/sessions.py#L" in in_code and "HMAC" in in_code
    assert "select_for_update" in in_docs and "old way" not in in_docs
    assert "http_error" in guessed and right in guessed


def test_the_intranet_guides_settings_open_a_closed_wiki(store, tmp_path, capsys):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "company-ca.pem")
    CLIENT.private_key_and_cert_chain_pem.write_to_path(tmp_path / "agent.pem")
    settings = block("docs/intranet.md", "toml").replace("/etc/fetchway", tmp_path.as_posix())
    (config := tmp_path / "wiki.toml").write_text(settings.replace("wiki.example.com", "127.0.0.1"), "utf-8")
    page = article("Leave", "<p>The holiday allowance is 25 days.</p>")
    with WebSite(tls=server_context("127.0.0.1")) as wiki:
        wiki["/robots.txt"] = "User-agent: *\nDisallow: /"
        wiki["/"] = lambda request: page if request.headers["Authorization"] else Reply(status=401)
        example = block("docs/intranet.md", "sh").replace("https://wiki.example.com", wiki.origin)
        for words, _ in commands(example):
            assert dispatch([*words, f"--config={config}", f"--store={store}", "--timeout=120"]) == 0
    assert "25 days" in capsys.readouterr().out


def test_a_run_is_read_exported_and_replayed_as_the_guide_says(site, run, tmp_path):
    site["/guide"] = article("Client guide", "<p>Failed requests get retries, three times at most.</p>")
    asked = {"url": f"{EXAMPLE}/guide", "query": "retries"}
    run(
        "-c",
        f"import fetchway\nwith fetchway.Gateway() as web: web.call_tool('fetch', {asked}, run='chat-7')",
    )
    for arguments, output in commands(block("docs/replay.md", "sh").replace("log 412", "log 1")):
        printed = run("-m", "fetchway", *arguments)
        assert "chat-7" in printed or "/guide" in printed
        if output:
            (tmp_path / output).write_text(printed, "utf-8")
    site.close()
    example = block("docs/replay.md", "python", "pytest").replace(EXAMPLE, site.origin)
    (tmp_path / "test_agent.py").write_text(example, "utf-8")
    assert "1 passed" in run("-m", "pytest", "-q", "test_agent.py")


@pytest.mark.parametrize(
    ("page", "holding"),
    [
        ("cli.md", "--query"),
        ("cache.md", "--offline"),
        ("budgets.md", "usage"),
        ("sites.md", "--out"),
        ("syncing.md", "--out"),
    ],
)
def test_shell_examples_run(page, holding, run):
    printed = [run("-m", "fetchway", *words) for words, _ in commands(block(f"docs/{page}", "sh", holding))]
    assert printed[0]


# The intranet's test makes the certificates that its settings name.
@pytest.mark.parametrize(
    "source", [each for each in blocks("toml") if not re.search(r"\[mcp_servers|company-ca", each.values[0])]
)
def test_settings_files_load(source, tmp_path):
    (tmp_path / "example.toml").write_text(source, "utf-8")
    assert load_settings(tmp_path / "example.toml").model_fields_set


def test_commands_parse():
    inline = re.findall(r"`(fetchway [^`]*)`", (ROOT / "README.md").read_text("utf-8"))
    found = [each for source in blocks("sh") for each in commands(source.values[0])]
    assert len(found) > 3
    for arguments, _ in [*found, *commands("\n".join(inline))]:
        assert build_parser().parse_args(arguments).command


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in readme] == []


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


def test_every_call_argument_and_field_is_documented():
    calls = [name for name in vars(AsyncGateway) if not name.startswith("_")]
    named = {
        "python.md": [*calls, *FetchArguments.model_fields, *(each.name for each in fields(Page))],
        "refusals.md": [each.name for each in fields(Refusal) if each.init],
        "settings.md": list(Site.model_fields),
    }
    for page, names in named.items():
        text = (ROOT / "docs" / page).read_text("utf-8")
        assert [name for name in names if not re.search(rf"`{name}[`(]", text)] == []
