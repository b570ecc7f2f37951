"""A site search lists only what its caller could have found."""

import pytest

from tests.server.conftest import serve, server  # noqa: F401
from tests.site import PARAGRAPHS, Reply, article, redirect, text
from tests.support import LOCAL_FLAGS, inline_command

SECRET = "The code of the harbour gate is quokka."


def page(title, *links, more=""):
    anchors = "".join(f'<a href="{link}">See</a>' for link in links)
    return article(title, f"<p>{PARAGRAPHS[0]} {more}</p><p>{anchors}</p>").replace("/about", "/")


def paths(results):
    return sorted("/" + hit.url.partition("#")[0].split("/", 3)[3] for hit in results.hits)


@pytest.mark.both_engines
@pytest.mark.parametrize(
    "private",
    ["/share?token=s3cr3t", "/s/s3cr3t/", "/minutes", "/a?PHPSESSID=s3cr3t", "/a;jsessionid=s3cr3t"],
)
def test_another_keys_private_link_changes_nothing(server, site, private):  # noqa: F811
    site["/"], site["/a"], site["/sitemap.xml"] = page("Home", "/a"), page("A"), text(site.url("/a"))
    site[private], site["/attachment"] = (
        page("Shared", "/", "/attachment", more=SECRET),
        page("File", more=SECRET),
    )
    ada, bob = server.holder("ada"), server.holder("bob")

    def search(client, run=None):
        answer = client.post(
            "/v1/search", json={"query": "quokka sandbar", "site": site.url(), "run": run}
        ).json()
        return answer["hits"], answer["notes"]

    before = search(bob)
    assert ada.post("/v1/fetch", json={"url": site.url(private), "run": "r"}).json()["ok"]
    assert ada.post("/v1/search", json={"query": "quokka", "site": site.url(private)}).json()["hits"]
    assert ada.post("/v1/fetch", json={"url": site.url("/attachment")}).json()["ok"]
    assert (
        search(bob) == search(bob, "r") == search(ada) == search(server.holder("root", admin=True)) == before
    )
    assert "Not on the 2 pages searched: quokka." in before[1]
    assert site.url(private) in [hit["url"] for hit in search(ada, "r")[0]]


def test_stored_pages_count_through_links_redirects_and_index_files(gateway, site):
    site["/"], site["/a"] = page("Home", "/a"), page("A", "/old", "/folder")
    site["/old"], site["/new"] = redirect("/new", 301), page("New", "/deep#top")
    site["/folder"], site["/folder/"] = redirect("/folder/", **{"Cache-Control": "no-store"}), page("Folder")
    site["/deep"], site["/listed"], site["/unlinked"] = page("Deep"), page("Listed"), page("Unlinked")
    site["/sitemap.xml"] = text(site.url("/listed"))
    assert all(result.ok for result in gateway().fetch_many(map(site.url, site.routes)))
    results = gateway(site_pages=1).search("sandbar", site=site.url(), count=20)
    assert paths(results) == ["/", "/a", "/deep", "/folder/", "/listed", "/new"]


def test_a_crawl_makes_a_search_complete_however_many_sitemaps_there_are(web, site):
    parts = "".join(f"<sitemap><loc>{site.url(f'/part{n}.xml')}</loc></sitemap>" for n in range(12))
    site["/"], site["/sitemap.xml"] = page("Home"), f"<sitemapindex>{parts}</sitemapindex>"
    for number in range(12):
        site[f"/part{number}.xml"] = text(site.serve(f"/p{number}", page(f"Page {number}")))
    assert len(list(web.crawl(site.url()))) == 13
    assert len(web.search("sandbar", site=site.url(), count=20).hits) == 13


def test_a_page_that_was_deleted_with_its_link_leaves_the_search_and_the_folder(web, site, store, tmp_path):
    def crawl(*flags):
        return inline_command("crawl", site.url(), "--out", out, *flags, "--store", store, *LOCAL_FLAGS)

    out = tmp_path / "out"
    for name in ("kept", "deleted", "unlinked", "broken"):
        site[f"/{name}"] = page(name)
    site["/"] = page("Home", *site.routes)
    assert crawl().returncode == 0 and len(web.search("sandbar", site=site.url()).hits) == 5
    (out / "copy.md").write_bytes((out / "deleted.md").read_bytes())
    (out / "notes.md").write_text("mine")
    site["/"], site["/deleted"], site["/broken"] = page("Home", "/kept"), Reply(status=404), Reply(status=500)
    assert "Removed" not in crawl("--max-age", 0, "--limit", 1).stderr
    assert paths(web.search("sandbar", site=site.url())) == ["/", "/kept"]
    done = crawl("--max-age", 0)
    assert (done.returncode, f"Removed {out / 'deleted.md'}" in done.stderr) == (1, True)
    assert f"{site.url('/broken')}: http_error" in done.stderr
    assert sorted(file.stem for file in out.iterdir()) == [
        "broken",
        "copy",
        "index",
        "kept",
        "notes",
        "unlinked",
    ]


def test_an_index_file_from_before_the_start_page_changed_vouches_for_nothing(web, site):
    site["/"], site["/a"], site["/llms.txt"] = page("Home"), page("A"), text("# Site\n\n- [A](/a)\n")
    assert paths(web.search("sandbar", site=site.url())) == ["/", "/a"]
    site["/a"], site["/llms.txt"] = Reply(status=404), text("# Site\n")
    web.fetch(site.url(), max_age=0)
    assert paths(web.search("sandbar", site=site.url())) == ["/"]
