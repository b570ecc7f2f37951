import pytest

from tests.site import PARAGRAPHS, Reply, article, redirect, text
from tests.support import LOCAL_FLAGS, age, inline_command, query

FILLER = f"<p>{PARAGRAPHS[0]}</p>"
LOCKS = (
    f'{FILLER}<h2 id="tables">Table locks</h2><p>A table is held whole while its columns change.</p>'
    '<h2 id="rows">Row locks</h2><p>Call hold_for_update to lock a row until the commit.</p>'
    f'<h2 id="more">Further reading</h2><p>{PARAGRAPHS[1]}</p>'
)
BEST = "/docs/z.html#rows"


def contents(links, title="Contents", head=""):
    items = "".join(f'<li><a href="{href}">{label}</a></li>' for href, label in links.items())
    return article(title, f"<p>{PARAGRAPHS[2]}</p><ul>{items}</ul>", head)


@pytest.fixture
def docs(site):
    """A manual of 41 pages under /docs/, of which the last is about locks."""
    links = {f"p{number}.html": f"Chapter {number}" for number in range(40)}
    for href, label in links.items():
        site[f"/docs/{href}"] = article(label, f"{FILLER}<p>This is {label}.</p>")
    site["/docs/z.html"] = article("Concurrency", LOCKS)
    site["/docs/"] = contents(links | {"z.html": "Locking", "/blog/locks.html": "News"})
    site["/blog/locks.html"] = article("Row locks", LOCKS + "<p>From the blog.</p>")
    return site.url("/docs/")


def paths(results):
    assert results.ok, results.reason
    return ["/" + hit.url.split("/", 3)[3] for hit in results.hits]


def has_note(results, words):
    return any(words in note for note in results.notes)


@pytest.mark.both_engines
def test_one_call_answers_on_a_site_never_seen(web, site, docs, store):
    results = web.search("how do I lock a row", site=docs, read=3, max_length=600)
    assert paths(results)[0] == BEST
    best = results.hits[0]
    assert "## Row locks\nCall hold_for_update" in best.text.replace("\n\n", "\n")
    assert best.snippet.startswith("Row locks: Call") and best.title == "Concurrency"
    assert sum(len(hit.text or "") for hit in results.hits) <= 600
    assert (results.provider, results.cached) == ("site", False)
    assert sum(request.path in site.routes for request in site.requests) == 3 and results.notes == ()
    assert len(site.requests) <= 10 and site.count("/blog/locks.html") == 0
    assert web.fetch(best.url).text.startswith("## Row locks")

    sent = len(site.requests)
    again = web.search("how do I lock a row", site=docs, read=3, max_length=600)
    assert (again.hits[0], again.cached, len(site.requests)) == (best, True, sent)


@pytest.mark.both_engines
def test_stored_pages_are_searched_within_the_scope_alone(web, site, docs, store):
    site["/docs-old/z.html"] = article("Row locks", LOCKS + "<p>Old.</p>")
    assert all(page.ok for page in web.fetch_many(map(site.url, site.routes)))
    results = web.search("hold_for_update", site=docs)
    assert (paths(results), results.notes) == ([BEST], ())
    assert results.hits[0].text is None
    assert inline_command("cache", "purge", "127.0.0.1", "--store", store).returncode == 0
    assert query(store, "SELECT key FROM page_words UNION SELECT key FROM page_sections") == []


def test_links_of_the_pages_read_lead_further(web, site, docs):
    site["/docs/z.html"] = contents({"deep.html": "Lock a row"}, "Locking")
    site["/docs/deep.html"] = article("Concurrency", LOCKS)
    assert "/docs/deep.html#rows" in paths(web.search("lock a row", site=docs))


def test_terms_find_a_page_that_the_query_does_not_name(web, docs):
    results = web.search("stop writers clashing", site=docs)
    assert paths(results) == [] and has_note(results, "pages searched: stop, writers, clashing.")
    assert paths(web.search("stop writers clashing", terms="lock row", site=docs))[0] == BEST


@pytest.mark.parametrize("source", ["llms.txt", "sitemap", "mkdocs"])
def test_a_page_that_only_an_index_file_names(web, site, docs, source):
    head = '<meta name="generator" content="mkdocs-1.6">' if source == "mkdocs" else ""
    site["/docs/"] = contents({f"p{number}.html": "Chapter" for number in range(40)}, head=head)
    url = site.serve("/docs/row-locks.html" if source == "sitemap" else "/docs/z.html", article("C", LOCKS))
    if source == "llms.txt":
        site["/docs/llms.txt"] = text("# Docs\n\n## Pages\n\n- [Concurrency](z.html): How to lock rows\n")
    elif source == "sitemap":
        site["/docs/sitemap.xml"] = text(f"<urlset><url><loc>{url}</loc></url></urlset>")
    else:
        page = {"location": "z.html", "title": "C", "text": "lock row"}
        site["/docs/search/search_index.json"] = {"config": {}, "docs": [page]}
    assert web.search("lock a row", site=docs).hits[0].url == f"{url}#rows"


def test_redirects_count_towards_the_sixteen_requests(web, site, docs):
    for path, page in list(site.routes.items()):
        site[path], site[f"{path}1"], site[f"{path}2"] = redirect(f"{path}1"), redirect(f"{path}2"), page
    results = web.search("lock a row against quokkas", site=docs)
    assert len(site.requests) == 16 and has_note(results, "partly known")
    assert not has_note(results, "budget") and paths(results)[0] == "/docs/z.html2#rows"


@pytest.mark.parametrize("pages", [0, 1, 3])
def test_site_pages_bounds_the_downloads(gateway, site, docs, pages):
    results = gateway(site_pages=pages).search("lock a row", site=docs)
    assert sum(request.path in site.routes for request in site.requests) == pages
    assert results.ok if pages else (results.code, site.requests) == ("not_cached", [])


def test_a_look_for_stored_index_files_is_not_logged_as_a_refusal(gateway, docs, store):
    with gateway() as web:
        web.fetch(docs)
    with gateway(offline=True) as web:
        assert web.search("chapter", site=docs).ok
    assert query(store, "SELECT url FROM calls WHERE code = 'not_cached' AND url NOT LIKE '%.html'") == []


def test_the_scope_follows_the_first_redirect(web, site, docs):
    site["/"] = redirect("/docs/")
    assert paths(web.search("lock a row", site=site.origin))[0] == BEST
    assert site.count("/blog/locks.html") == 0


def test_a_budget_that_runs_out_is_said(gateway, docs):
    results = gateway(daily_budget=10).search("lock a row against quokkas", site=docs)
    assert paths(results)[0] == BEST and has_note(results, "stopped early, budget_exceeded")


def test_a_site_that_cannot_be_read_is_a_refusal(gateway, site, other_site):
    assert gateway().search("locks", site=site.url("/nothing/")).status == 404
    assert gateway().search("locks", site=other_site.url()).code == "blocked_address"
    assert gateway(block_domains=["127.0.0.1"]).search("locks", site=site.url()).code == "blocked_domain"
    assert gateway(daily_budget=0).search("locks", site=site.url()).code == "budget_exceeded"
    assert gateway().search("locks", site="ftp://127.0.0.1/").code == "invalid_request"
    assert other_site.requests == []


def test_a_page_that_hangs_leaves_an_answer(gateway, site, docs):
    site["/docs/hangs.html"] = site.hang
    site["/docs/"] = contents({"z.html": "Locking", "hangs.html": "Row locks"})
    results = gateway().search("lock a row", site=docs)
    assert paths(results)[0] == BEST and has_note(results, "could not be read (1 timeout)")


def test_a_slow_pace_ends_the_reading_and_not_the_call(gateway, site, docs):
    site["/robots.txt"] = text("User-agent: *\nCrawl-delay: 60\n")
    results = gateway().search("locking", site=docs)
    assert paths(results) == ["/docs/"] and has_note(results, "rate_limited")


@pytest.mark.parametrize("in_header", [False, True])
def test_noindex_and_disallowed_pages_are_not_listed(gateway, site, docs, in_header):
    site["/robots.txt"] = text("User-agent: *\nDisallow: /docs/p0.html\n")
    site["/docs/z.html"] = (
        Reply(article("Concurrency", LOCKS), headers={"X-Robots-Tag": "noindex"})
        if in_header
        else article("Concurrency", LOCKS, head='<meta name="robots" content="noindex">')
    )
    assert paths(gateway().search("lock a row", site=docs)) == ["/docs/"]
    assert (site.count("/docs/z.html"), site.count("/docs/p0.html")) == (1, 0)
    assert paths(gateway(robots="ignore").search("lock a row", site=docs))[0] == BEST


def test_a_page_that_a_cookie_opened_is_not_listed(web, site, docs):
    site["/docs/z.html"] = redirect("/docs/private.html", **{"Set-Cookie": "member=1"})
    site["/docs/private.html"] = article("Concurrency", LOCKS)
    results = web.search("lock a row", site=docs)
    assert paths(results) == ["/docs/"] and has_note(results, "cookie")


def test_a_page_that_may_not_be_stored_is_still_searched(gateway, site, docs, store):
    site["/docs/z.html"] = Reply(article("Concurrency", LOCKS), headers={"Cache-Control": "no-store"})
    results = gateway(cache_control="obey").search("lock a row", site=docs, read=1)
    assert paths(results)[0] == BEST and "commit" in results.hits[0].text
    assert query(store, "SELECT 1 FROM page_words WHERE words LIKE '%commit%'") == []


def test_a_site_that_answers_every_path_gives_one_hit(web, site):
    site.fallback = contents({f"/{number}": "Moorings" for number in range(5)})
    assert paths(web.search("moorings", site=site.origin)) == ["/"]


def test_old_hits_are_renewed_or_said_to_be_old(gateway, site, docs, store):
    gateway().search("lock a row", site=docs)
    age(store, 40 * 86400)
    assert has_note(gateway(offline=True).search("lock a row", site=docs), "old stored copies")
    site["/docs/z.html"] = article("Concurrency", LOCKS.replace("commit", "rollback"))
    results = gateway().search("lock a row", site=docs)
    assert "rollback" in results.hits[0].snippet and not has_note(results, "old stored copies")


def test_known_urls_only_needs_the_site_and_learns_the_hits(gateway, docs):
    web = gateway(known_urls_only=True)
    assert web.search("lock a row", site=docs, run="a").code == "unseen_url"
    web.trust(f"See {docs}", run="a")
    assert web.fetch(web.search("lock a row", site=docs, run="a").hits[0].url, run="a").ok


def test_a_model_and_the_command_line_pass_site(web, docs, store):
    answer = web.call_tool("search", {"query": "lock a row", "site": docs, "read": 2})
    assert f"{docs}z.html#rows" in answer and "until the commit" in answer and "partly known" not in answer
    done = inline_command("search", "lock a row", "--site", docs, "--store", store, *LOCAL_FLAGS)
    assert done.returncode == 0 and f"{docs}z.html#rows" in done.stdout


def test_a_crawl_indexes_as_it_goes(web, site, docs, store):
    assert sum(page.ok for page in web.crawl(docs)) == 42
    assert query(store, "SELECT count(*) FROM page_words") >= [(25,)]
    sent = len(site.requests)
    results = web.search("until the commit", site=docs)
    assert (paths(results), results.notes) == ([BEST], ())
    assert all(request.path.endswith("/llms-full.txt") for request in site.requests[sent:])


@pytest.mark.parametrize(
    ("path", "asks_for_it"),
    [
        ("releases/2.1.html", "lock a row in 2.1"),
        ("whatsnew/old.html", "which version added lock a row"),
        ("_modules/db.html", "source of lock a row"),
    ],
)
def test_release_notes_and_listings_give_way_unless_they_are_asked_for(web, site, docs, path, asks_for_it):
    site[f"/docs/{path}"] = article("Concurrency", LOCKS + "<p>Lock a row.</p>")
    assert all(page.ok for page in web.fetch_many([site.url(f"/docs/{path}"), site.url("/docs/z.html")]))
    site["/docs/"] = contents({"z.html": "One", path: "Two"})
    assert paths(web.search("lock a row", site=docs))[0] == BEST
    assert paths(web.search(asks_for_it, site=docs))[0].startswith(f"/docs/{path}")


def test_link_texts_rank_stored_pages(web, site, docs):
    site["/docs/y.html"] = article("Concurrency", LOCKS + "<p>Lock a row.</p>")
    site["/docs/"] = contents({"y.html": "Internals", "z.html": "How to lock a row"})
    assert all(page.ok for page in web.crawl(docs))
    found = [
        path for path in paths(web.search("lock a row", site=docs)) if "#rows" in path or "y.html" in path
    ]
    assert found[0] == BEST and len(found) == 2


def test_a_passage_that_announces_an_example_brings_it(web, site, docs):
    notes = "".join(
        f"<h2>Case {number}</h2><p>{paragraph}</p>" for number, paragraph in enumerate(PARAGRAPHS)
    )
    example = "<h2>Examples</h2><p>To lock a row:</p><pre>hold_for_update(wait=False)</pre>"
    rivals = "".join(
        f"<h2>Note {number}</h2><p>Rule {number} may lock a row too.</p>" for number in range(20)
    )
    site["/docs/z.html"] = article("Concurrency", example + notes + rivals)
    [hit, *_] = web.search("lock a row", site=docs, read=1, max_length=400).hits
    assert "To lock a row:" in hit.text and "hold_for_update(wait=False)" in hit.text
