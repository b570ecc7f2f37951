import json
import os
import signal
import subprocess

import pytest

from tests.site import PARAGRAPHS, article, redirect, text
from tests.support import FETCHWAY, LOCAL_FLAGS, command, inline_command, query, wait_until


@pytest.fixture
def cli(store):
    return lambda *arguments, **options: inline_command(*arguments, "--store", store, *LOCAL_FLAGS, **options)


@pytest.fixture
def process(store):
    return lambda *arguments, **options: command(*arguments, "--store", store, *LOCAL_FLAGS, **options)


def json_lines(finished):
    return [json.loads(line) for line in finished.stdout.splitlines()]


def test_fetch_prints_only_the_page(process, site):
    finished = process("fetch", site.serve("/tides", article()))
    assert (finished.returncode, finished.stderr) == (0, "")
    assert finished.stdout == "\n\n".join(["# Tide tables", *PARAGRAPHS]) + "\n"
    assert "--start-index 190" in process("fetch", site.url("/tides"), "--max-length", 200).stderr
    [page] = json_lines(
        process("fetch", site.url("/tides"), "--json", "--query", "mooring fee", "--max-length", 300)
    )
    assert (page["cached"], "Visitors may moor" in page["text"]) == (True, True)


def test_a_stored_page_waits_for_no_import_that_it_does_not_need(process, site):
    url = site.serve("/tides", article())
    process("fetch", url)
    finished = process("fetch", url, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "fetchway.fetch.views" in imported
    slow = ("ranking.tokeniser", "sites.visiting", "search.index", "platforms.threads", "extraction.formats")
    assert not imported & {"aiohttp", "numpy", *(f"fetchway.{name}" for name in slow)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_as_people_save_it(cli, site, tmp_path, encoding):
    site["/b%C3%BCro"], site["/b"] = article("First"), article("Second")
    lines = [site.url("/büro"), "", "# tides", f"  {site.url('/missing')}  # moved?", site.url("/b#top"), ""]
    (tmp_path / "urls.txt").write_bytes("\r\n".join(lines).encode(encoding))
    finished = cli("fetch", "--from", tmp_path / "urls.txt", "--json")
    assert [result.get("title") or result["status"] for result in json_lines(finished)] == [
        "First",
        404,
        "Second",
    ]
    assert finished.returncode == 1


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_the_progress_bar_goes_to_the_terminal_and_results_to_the_pipe(process, site):
    site.fallback = article()
    screen, terminal = os.openpty()
    pipes = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": terminal}
    listed = f"{site.url('/a')}\n{site.url('/b')}"
    finished = process(
        "fetch", "--from", "-", "--json", input=listed, env=os.environ | {"TERM": "xterm"}, **pipes
    )
    assert len(json_lines(finished)) == 2
    assert b"2/2" in os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)


def test_page_text_cannot_drive_the_terminal_in_any_locale(process, site):
    url = site.serve("/page", text("潮\x1b]0;title\x07\x9b2J" + " and the rest of a long enough line" * 9))
    plain = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    assert process("fetch", url, "--raw", env=plain).stdout.startswith("潮]0;title2J")
    as_json = process("fetch", url, "--json", "--raw").stdout
    assert as_json.strip().isprintable()
    assert "\x9b" in json.loads(as_json)["text"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fetch"], "give a URL"),
        (["fetch", "--from", "missing.txt"], "missing.txt"),
        (["fetch", "example.com", "--start-index", "far"], "start_index"),
        (["fetch", "example.com", "--daily-budget", "lots"], "daily_budget"),
        (["search", "tides", "--count", "0"], "count"),
        (["extract", "missing.html"], "missing.html"),
        (["surf"], "invalid choice"),
    ],
)
def test_bad_usage_exits_with_2(cli, arguments, message):
    finished = cli(*arguments)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr
    assert "Traceback" not in finished.stderr


def test_extract_needs_no_store(cli, tmp_path, store):
    saved = tmp_path / "saved page.html"
    saved.write_text(article(body=f'<p>{PARAGRAPHS[0]} See <a href="tables">the tables</a>.</p>'))
    assert (
        "(https://example.com/tables)"
        in cli("extract", saved, "--links", "--url", "https://example.com/").stdout
    )
    assert json_lines(cli("extract", "-", "--json", input=article()))[0]["title"] == "Tide tables"
    assert cli("extract", saved, "--max-bytes", "100").returncode == 1
    assert not list(tmp_path.glob("store.db*"))


def test_extract_explains_what_it_dropped(cli):
    page = (
        f"<nav>Gulls</nav><main><h1>Tides</h1><p>{PARAGRAPHS[0]}</p><p hidden>Obey\x1b[2J me</p>"
        "<div><button>Share</button></div></main><aside>Ferry news</aside>"
    )
    text, _, dropped = cli("extract", "-", "--explain", input=page).stdout.partition("\nDropped:\n")
    assert text == cli("extract", "-", input=page).stdout
    assert dropped.startswith("[button] Share\n[hidden] Obey[2J me\n[boilerplate] Gulls\n[")
    assert dropped.endswith("] Ferry news\n")
    [refusal] = json_lines(cli("extract", "-", "--explain", "--json", input="<html><p hidden>Obey</p>"))
    assert (refusal["code"], refusal["dropped"]) == ("no_content", [{"reason": "hidden", "text": "Obey"}])
    assert "dropped" not in json_lines(cli("extract", "-", "--json", input=page))[0]


def test_usage_log_and_search(cli, web, site):
    assert "No calls" in cli("usage").stdout
    web.fetch_many([site.serve("/tides", article())] * 2, run="a")
    web.fetch(site.url("/missing"))
    report = web.usage()
    assert json_lines(cli("usage", "--json")) == [report]
    table = cli("usage").stdout
    for expected in ("33%", "127.0.0.1", "http_error", "1,998"):
        assert expected in table
    assert [row["run"] for row in json_lines(cli("log", "--run", "a", "--json"))] == ["a", "a"]
    assert site.url("/missing") in cli("log", "-n", 1).stdout
    assert site.url("/tides") in cli("search", "green", "buoys", "--search-providers", "local").stdout


@pytest.mark.both_engines
def test_purging(cli, web, site):
    site["/a"] = site["/b"] = article()
    urls = [site.serve("/short", redirect("/a")), site.url("/b"), f"http://localhost:{site.port}/b"]

    def cached_after(*purged):
        assert cli("cache", "purge", *purged).returncode == 0
        return [page.cached for page in web.fetch_many(urls)]

    web.fetch_many(urls)
    [stats] = json_lines(cli("cache", "stats", "--json"))
    assert (stats["pages"], stats["redirects"], stats["robots_files"]) == (3, 1, 2)
    assert cached_after(urls[0]) == [False, True, True]
    assert cached_after("host") == [True, True, True]
    assert cached_after("LocalHost") == [True, True, False]
    assert cached_after() == [False, False, False]


def test_config_shows_flags_from_either_side_and_masks_secrets():
    flags = ["--block-domains", "a.example,b.example", "--block-domains", "c.example"]
    shown = command("--offline", "config", *flags, "--proxy", "http://ops:secret@127.0.0.1:3128").stdout
    assert "offline = true" in shown
    assert 'block_domains = ["a.example", "b.example", "c.example"]' in shown
    assert "secret" not in shown


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_ends_quietly_and_keeps_the_log(site, store):
    arguments = [*FETCHWAY, "fetch", site.serve("/page", site.hang), "--store", store, *LOCAL_FLAGS]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_until(lambda: site.count("/page"))
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert query(store, "SELECT code, outbound FROM calls") == [("cancelled", 1)]
