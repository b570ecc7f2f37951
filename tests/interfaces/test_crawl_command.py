import json
from types import SimpleNamespace

import pytest

from fetchway.sites.folder import PageFolder
from tests.site import PARAGRAPHS, article
from tests.support import LOCAL_FLAGS, inline_command

ODD_PATHS = [
    *(
        "/",
        "/index",
        "/index.html",
        "/a",
        "/a/",
        "/a.html",
        "/A.html",
        "/a.md",
        "/a.md/b",
        "/a?x=1",
        "/a?x=2",
    ),
    *("/..%2F..%2Fout", "/%2E%2E/%2E%2E/out", "/..%5C..%5Cout", "//etc//passwd", "/C:/x", "/%00", "/%FF%FE"),
    *("/con", "/NUL.txt/aux", "/.git/config", "/-rf", "/...", "/%1B[2J%0A", "/caf%C3%A9", "/cafe%CC%81"),
    *("/" + "%E6%BC%A2" * 400, "/" + "x" * 999 + "1", "/" + "x" * 999 + "2", "/deep" * 900, "/#/route"),
]


@pytest.fixture
def crawl(store, site):
    site["/docs/"] = article("Start", f'<p>{PARAGRAPHS[0]} <a href="guide/tides.html">Tides</a></p>')
    site["/docs/guide/tides.html"] = article()
    return lambda *flags: inline_command("crawl", site.url("/docs/"), *flags, "--store", store, *LOCAL_FLAGS)


def page_at(path):
    return SimpleNamespace(url=f"https://example.com{path}", title='A "title"', text=f"At {path}")


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_pages_are_printed_or_written(crawl, site, tmp_path):
    printed = crawl()
    assert (printed.returncode, printed.stderr) == (0, "[2 read, 0 refused.]\n")
    assert f"==> {site.url('/docs/guide/tides.html')} <==\n# Tide tables" in printed.stdout
    out = tmp_path / "new" / "out"
    results = [json.loads(line) for line in crawl("--out", out, "--json").stdout.splitlines()]
    assert [result["file"] for result in results] == [f"{out}/docs/index.md", f"{out}/docs/guide/tides.md"]
    assert (out / "docs/guide/tides.md").read_text() == (
        f'---\nurl: "{results[1]["url"]}"\ntitle: "Tide tables"\n---\n\n{results[1]["text"]}\n'
    )
    cut = crawl("--limit", 1, "--max-length", 50, "--out", out)
    assert cut.stdout == f"{out}/docs/index.md\n"
    assert ("Only " in cut.stderr, "--limit" in cut.stderr) == (True, True)


def test_exit_statuses(crawl, site, tmp_path):
    (tmp_path / "file").touch()
    assert [crawl(*flags).returncode for flags in (("--limit", 0), ("--out", tmp_path / "file"))] == [2, 2]
    assert not site.requests
    assert crawl("--daily-budget", 1).returncode == 1


def test_odd_urls_get_a_file_each_inside_the_folder_and_keep_it(tmp_path):
    out = tmp_path / "a" / "b" / "out"
    folder = PageFolder(out)
    written = {path: folder.write(page_at(path))[0] for path in ODD_PATHS}
    assert files_in(tmp_path) == files_in(out) == sorted(written.values())
    assert len({str(file).casefold() for file in written.values()}) == len(ODD_PATHS)
    for path, file in written.items():
        name = str(file.relative_to(out))
        assert file.read_text().endswith(f"At {path}\n")
        assert (len(name.encode()) < 200, name.isprintable(), name[0] in ".-") == (True, True, False)
    again = PageFolder(out)
    assert {path: again.write(page_at(path))[0] for path in reversed(ODD_PATHS)} == written


def test_links_and_other_files_in_the_folder_are_left_alone(tmp_path):
    out, outside = tmp_path / "out", tmp_path / "outside"
    out.mkdir()
    outside.mkdir()
    (outside / "kept").write_text("kept")
    (out / "notes.md").write_text("mine")
    for name, target in (("docs", outside), ("a.md", outside / "kept"), ("b.md", outside / "new")):
        (out / name).symlink_to(target)
    (out / "loop").symlink_to(out / "loop")
    folder = PageFolder(out)
    for path in ("/docs/page", "/a", "/b", "/notes", "/notes.md/x", "/loop/x"):
        assert folder.write(page_at(path))[0].resolve().is_relative_to(out.resolve())
    assert [(file.name, file.read_text()) for file in files_in(outside)] == [("kept", "kept")]
    assert (out / "notes.md").read_text() == "mine"
