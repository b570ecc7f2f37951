"""A site's own search index leads to the page that answers, although no link, title or address names it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.site import PARAGRAPHS, Reply, article, text
from tests.support import LOCAL_FLAGS, inline_command, missing

QUESTION = "how do I winterise the bilge pump"
ANSWER = "To winterise the bilge pump, drain its hose and fill it with glycol."
# More pages than a search reads. The answer is far from both ends.
PAGES = {f"c{n:02}": (f"Chapter {n}", f"{PARAGRAPHS[n % 3]} {ANSWER * (n == 23)}") for n in range(40)}


def serve(site, suffix=".html", head="", folder="/docs/", body=""):
    links = "".join(f'<li><a href="{name}{suffix}">{title}</a></li>' for name, (title, _) in PAGES.items())
    for name, (title, words) in PAGES.items():
        site[f"{folder}{name}{suffix}"] = article(title, f"<p>{words}</p>")
    return site.serve(folder, article("Handbook", f"<p>{PARAGRAPHS[0]}</p><ul>{links}</ul>{body}", head))


def assert_answers(web, site, url, path):
    results = web.search(QUESTION, site=url, read=1)
    assert results.ok and results.hits, results
    assert results.hits[0].url == site.url(path) and ANSWER in results.hits[0].text
    assert len(site.requests) <= 16


def test_without_an_index_the_answer_is_missed(web, site):
    assert web.search(QUESTION, site=serve(site)).hits == ()
    assert site.count("/docs/c23.html") == 0


def build(program, source):
    """Runs a real generator, and returns the folder that it wrote."""
    folders = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    executable = shutil.which(program, path=folders) or missing(program)
    (docs := source / "docs").mkdir()
    if program == "sphinx-build":
        for name, (title, words) in PAGES.items():
            (docs / f"{name}.rst").write_text(f"{title}\n{'=' * 20}\n\n{words}\n")
        (docs / "index.rst").write_text("Handbook\n========\n\n.. toctree::\n   :glob:\n\n   c*\n")
        arguments = ["-C", "docs", "site"]
    else:
        for name, (title, words) in (PAGES | {"index": ("Handbook", PARAGRAPHS[0])}).items():
            (docs / f"{name}.md").write_text(f"# {title}\n\n{words}\n")
        (source / "mkdocs.yml").write_text("site_name: Handbook\n")
        arguments = ["build"]
    subprocess.run([executable, *arguments], cwd=source, check=True, capture_output=True)
    return source / "site"


@pytest.mark.parametrize(
    ("program", "suffix"), [("zensical", "/"), ("mkdocs", "/"), ("sphinx-build", ".html")]
)
def test_a_real_build(web, site, store, tmp_path, program, suffix):
    built = build(program, tmp_path)
    for file in filter(Path.is_file, built.rglob("*")):
        path = f"/v2/{file.relative_to(built).as_posix()}".replace("/index.html", "/")
        site[path] = Reply(file.read_bytes(), content_type="text/html" if file.suffix == ".html" else None)
    start = site.url(f"/v2/c00{suffix}" if suffix == ".html" else "/v2/")
    done = inline_command("search", QUESTION, "--site", start, "--json", "--store", store, *LOCAL_FLAGS)
    assert json.loads(done.stdout)["hits"][0]["url"].startswith(site.url(f"/v2/c23{suffix}"))
    assert len(site.requests) <= 16
    listed = {link.url for link in web.map(site.url("/v2/")).links}
    assert listed >= {site.url(f"/v2/{name}{suffix}") for name in PAGES}


def quoted(data, quote="'"):
    return quote + json.dumps(data).replace("\\", "\\\\").replace(quote, f"\\{quote}") + quote


BOOK = {
    "doc_urls": [f"{name}.html#top" for name in PAGES],
    "index": {
        "documentStore": {
            "docs": {
                str(n): {"title": t, "body": f'It\'s "{w}"\n'} for n, (t, w) in enumerate(PAGES.values())
            }
        }
    },
}
BOOK_SCRIPT = f"window.search = Object.assign(window.search, JSON.parse({quoted(BOOK)}));"


@pytest.mark.parametrize(
    ("head", "files"),
    [
        ("", {"searchindex.json": json.dumps(BOOK, indent=1)}),
        ("", {"searchindex.js": f"Object.assign(window.search, {json.dumps(BOOK)});"}),
        (
            '<script>window.path_to_searchindex_js = "searchindex-0a1b.js";</script>',
            {"searchindex-0a1b.js": BOOK_SCRIPT},
        ),
        (
            '<script src="searcher-77ff.js"></script>',
            {
                "searcher-77ff.js": "load(path_to_root + 'searchindex-0a1b.js')",
                "searchindex-0a1b.js": BOOK_SCRIPT,
            },
        ),
    ],
    ids=["json", "script", "hashed", "named by the searcher"],
)
def test_mdbook(web, site, head, files):
    url = serve(site, head=f'<script>const path_to_root = "";</script>{head}')
    site.routes |= {f"/docs/{name}": text(body) for name, body in files.items()}
    assert_answers(web, site, url, "/docs/c23.html")


@pytest.mark.parametrize(("folder", "locale", "quote"), [("/docs/", "root", "'"), ("/docs/de/", "de", "`")])
def test_vitepress(web, site, folder, locale, quote):
    head = '<meta name="generator" content="VitePress v1.6.4">'
    head += '<link rel="modulepreload" href="/docs/assets/chunks/theme.Ab-1.js">'
    url = serve(site, head=head, folder=folder, body='<div id="local-search"></div>')
    words = {}
    for number, (_, prose) in enumerate(PAGES.values()):
        for word in prose.lower().split():
            words.setdefault(word.strip(".,"), {})[str(number)] = 1
    index = {
        "documentCount": len(PAGES),
        "documentIds": {str(n): f"{folder}{name}.html#top" for n, name in enumerate(PAGES)},
        "fieldIds": {"title": 0, "titles": 1, "text": 2},
        "storedFields": {str(n): {"title": title} for n, (title, _) in enumerate(PAGES.values())},
        "index": [[word, {"2": sections}] for word, sections in words.items()],
    }
    loaders = ",".join(
        f'{name}:()=>import("./@localSearchIndex{name}.x_3.js")' for name in ("fr", "root", "de")
    )
    site["/docs/assets/chunks/theme.Ab-1.js"] = text('const b=()=>import("./VPLocalSearchBox.Cd2.js")')
    site["/docs/assets/chunks/VPLocalSearchBox.Cd2.js"] = text(f"const l={{{loaders}}}")
    site[f"/docs/assets/chunks/@localSearchIndex{locale}.x_3.js"] = text(
        f"const t={quoted(index, quote)};export{{t as default}};"
    )
    assert_answers(web, site, url, f"{folder}c23.html")


def full_text(form, site):
    code = "\n\n```sh\n# Chapter 1\n```\n\n"
    return "".join(
        form.format(title=title, path=f"/docs/{name}.html", origin=site.origin) + code + words + "\n\n"
        for name, (title, words) in PAGES.items()
    )


@pytest.mark.parametrize(
    "form",
    [
        "# {title}\nSource: {origin}{path}",
        "# {title}\r\n\r\n**URL:** {path}\r",
        "# {title} ({path})",
        "---\ntitle: {title}\nurl: '{path}'\n---",
        "---\nurl: {path}.md\n---\n# {title}",
        "# {title}",
        "## {title}",
    ],
)
def test_the_forms_of_llms_full_txt(web, site, form):
    site["/docs/llms-full.txt"] = text(full_text(form, site))
    assert_answers(web, site, serve(site), "/docs/c23.html")


@pytest.mark.parametrize("place", ["/llms-full.txt", "/.well-known/llms-full.txt"])
def test_llms_full_txt_at_the_top_of_the_site(web, site, place):
    site[place] = text(full_text("# {title}\nSource: {origin}{path}", site))
    assert_answers(web, site, serve(site), "/docs/c23.html")


def test_titles_are_matched_to_the_links_of_llms_txt(web, site):
    url = serve(site)
    site["/docs/"] = article("Handbook")
    links = "".join(f"- [{title}]({name}.html)\n" for name, (title, _) in PAGES.items())
    site["/docs/llms.txt"] = text(f"# Handbook\n\n{links}")
    site["/docs/llms-full.txt"] = text(full_text("# {title}", site))
    assert_answers(web, site, url, "/docs/c23.html")
    assert web.map(url, query=QUESTION).links[0].url == site.url("/docs/c23.html")


def test_llms_full_txt_that_fails_hides_no_page(web, site):
    url = serve(site)
    site["/docs/sitemap.xml"] = text("\n".join(f"{url}{name}.html" for name in PAGES))
    site["/docs/llms-full.txt"] = Reply(status=500)
    result = web.map(url, query="chapter")
    assert len(result.links) == 41 and not result.truncated and "llms-full.txt" in result.notes[0]


@pytest.fixture
def wiki(site):
    def api(request):
        wanted = request.query["gsrsearch"].split()
        found = [name for name, (_, words) in PAGES.items() if all(word in words for word in wanted)]
        pages = [
            {"ns": 0, "title": name, "index": rank, "fullurl": site.url(f"/wiki/{name}")}
            for rank, name in enumerate(found)
        ]
        return {"batchcomplete": True} | ({"query": {"pages": pages}} if pages else {})

    site["/w/api.php"] = api
    head = '<meta name="generator" content="MediaWiki 1.43"><link rel="EditURI" href="/w/api.php?action=rsd">'
    return serve(site, suffix="", head=head, folder="/wiki/")


def test_mediawiki_is_asked_once_if_a_page_has_every_word(web, site, wiki):
    assert_answers(web, site, wiki, "/wiki/c23")
    assert site.count("/w/api.php") == 1


def test_mediawiki_is_asked_word_by_word_otherwise(web, site, wiki):
    assert web.search("winterising a bilge pump", site=wiki).hits[0].url == site.url("/wiki/c23")
    assert site.count("/w/api.php") == 4


def test_mediawiki_is_not_asked_against_robots_txt(web, site, wiki):
    site["/robots.txt"] = text("User-agent: *\nDisallow: /w/")
    assert web.search(QUESTION, site=wiki).ok and site.count("/w/api.php") == 0


def test_no_query_goes_to_a_wiki_under_known_urls_only(gateway, site, wiki):
    web = gateway(known_urls_only=True)
    web.trust(wiki, run="r")
    assert web.search(QUESTION, site=wiki, run="r").ok and site.count("/w/api.php") == 0
