"""A repository as a site, against a real Gitea."""

import json
import os
import re

import pytest

from fetchway.calls.context import Caller
from tests.fetch.test_credentials import GRANTED, OTHER, calling
from tests.gitea import Symlink
from tests.support import LOCAL_FLAGS, age, inline_command, outbound_calls, query

TIDES = "import math\r\n\r\n\r\ndef tide_height(hour):\r\n"
TIDES += '    """In métres."""\r\n    return 2 * math.sin(hour)\r\n'
FILES = {
    "README.md": "# Harbour\n\nTools for the harbour office.\n",
    "src/tides.py": TIDES,
    "src/a b#c.py": "BUOY_COLOUR = 'green'\n",
    "docs/mooring.md": "# Mooring\n\n## Fees\n\nVisitors pay twelve euros a night.\n",
    "docs/tides.md": "# Tides\n\nCall tide_height for the depth.\n",
    "docs-old/mooring.md": "Visitors pay ten euros a night.\n",
    "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\0",
    "long.txt": "kelp\n" * 120_000,
    "passwords": Symlink("../../../../etc/passwd"),
}


@pytest.fixture(scope="module")
def harbour(gitea):
    repository = gitea.new_repository(FILES)
    for branch, name in [("feature/x", "slashed"), ("v1", "branched"), ("tagged", "tagged")]:
        repository.commit({"src/which.py": f"WHICH_ONE = '{name}'\n"}, branch=branch)
    repository.api("POST", "/tags", {"tag_name": "v1", "target": "tagged"})
    return repository


@pytest.fixture(scope="module")
def private(gitea):
    return gitea.new_repository({"recipe.py": "SAUCE = 'anchovies'\n"}, private=True)


def titles(results):
    return [hit.title for hit in results.hits]


@pytest.mark.both_engines
def test_one_download_answers_every_search_and_map(web, harbour, store):
    first = web.search("tide_height", site=harbour.url, read=1)
    assert (first.provider, first.cached, titles(first)[0]) == ("site", False, "src/tides.py")
    assert first.hits[0].url == f"{harbour.url}/src/branch/main/src/tides.py#L4-L6"
    assert "Files not searched: 1 binary, 1 over 500 kB, 1 linked." in first.notes
    second, listed = web.search("mooring fees", site=harbour.url), web.map(harbour.url)
    assert (second.cached, titles(second)[0], listed.cached) == (True, "docs/mooring.md", True)
    assert {link.title for link in listed.links} == set(FILES)
    # The front page, the repository's record and its archive.
    assert outbound_calls(store) == 3
    # Another folder needs only the end of its branch's name.
    in_docs = web.search("euros", site=f"{harbour.url}/src/branch/main/docs")
    assert (titles(in_docs), in_docs.notes, outbound_calls(store)) == (["docs/mooring.md"], (), 4)


@pytest.mark.parametrize("asked", ["tide_height", "BUOY_COLOUR", "what do visitors pay"])
def test_fetch_opens_each_hit_and_passage_at_its_lines(web, harbour, asked):
    hit = web.search(asked, site=harbour.url, read=1).hits[0]
    assert hit.passages
    for url, shown in [(hit.url, hit.snippet), *((each.url, each.text) for each in hit.passages)]:
        first, last = map(int, re.search(r"#L(\d+)-L(\d+)$", url).groups())
        lines = "".join(FILES[hit.title].splitlines(keepends=True)[first - 1 : last])
        assert shown in lines and web.fetch(url).text.startswith(lines.rstrip())


def test_each_branch_tag_and_commit_has_its_own_files(web, harbour):
    commit = harbour.git("rev-parse", "tagged").strip()
    places = {"branch/feature/x": "slashed", "branch/v1": "branched", "tag/v1": "tagged"}
    for place, name in (places | {f"commit/{commit}": "tagged"}).items():
        (hit,) = web.search("WHICH_ONE", site=f"{harbour.url}/src/{place}/src").hits
        assert (hit.url, hit.snippet) == (
            f"{harbour.url}/src/{place}/src/which.py#L1-L1",
            f"WHICH_ONE = '{name}'",
        )


def test_a_map_tells_a_branch_from_a_tag_of_the_same_name(web, gitea):
    repository = gitea.new_repository({"old.txt": "Old."})
    repository.api("POST", "/tags", {"tag_name": "v1", "target": "main"})
    repository.commit({"new.txt": "New."}, branch="v1")
    for kind, paths in [("branch", ["new.txt", "old.txt"]), ("tag", ["old.txt"])]:
        assert [link.title for link in web.map(f"{repository.url}/src/{kind}/v1").links] == paths


def test_a_quoted_phrase_is_an_exact_find(web, harbour):
    found = web.search('"2 * math.sin("', site=harbour.url)
    assert titles(found) == ["src/tides.py"] and "1 of 6 files searched has the phrase" in found.notes[0]
    assert "No exact match: 0 of 6 files" in web.search('"3 * math.sin("', site=harbour.url).notes[0]


def test_a_name_that_is_nowhere_is_said_though_its_parts_are_there(web, harbour):
    assert "Not in the 6 files searched: tide_depth." in web.search("tide_depth", site=harbour.url).notes


def test_a_wrong_branch_or_folder_is_refused_with_the_right_one(web, harbour):
    for wrong, reason, right in [
        ("master", 'no branch, tag or commit "master"', "main"),
        ("main/doc", 'no "doc" at "main"', "main/docs"),
    ]:
        url = f"{harbour.url}/src/branch/{wrong}"
        for refusal in (web.search("fees", site=url), web.map(url)):
            assert (refusal.code, refusal.status) == ("http_error", 404) and reason in refusal.reason
            assert f"{harbour.url}/src/branch/{right}" in [link.url for link in refusal.suggestions]


def test_under_known_urls_only_a_run_learns_suggestions_and_hits(gateway, harbour):
    web, wrong = gateway(known_urls_only=True), f"{harbour.url}/src/branch/main/doc"
    web.trust(wrong, run="a")
    right = web.search("fees", site=wrong, run="a").suggestions[0].url
    assert web.fetch(web.search("fees", site=right, run="a").hits[0].url, run="a").ok
    assert web.search("fees", site=right, run="b").code == "unseen_url"


def test_a_missing_private_or_empty_repository_starts_no_crawl(web, gitea, harbour, private, store):
    for url in (f"{harbour.url}-nope", private.url):
        assert "or it is private" in web.search("harbour", site=url).reason
    assert outbound_calls(store) == 4
    assert web.search("harbour", site=gitea.new_repository({}).url).reason == "The repository has no files."


async def test_a_private_repository_reaches_only_granted_keys_and_never_local(gitea, private, store):
    async with calling(
        store, sites=[{"domain": "127.0.0.1", "token": gitea.token}], search_providers=["local"]
    ) as call:
        for _ in range(2):
            assert (
                "anchovies"
                in (await call(GRANTED, "search", query="sauce", site=private.url)).hits[0].snippet
            )
            assert (await call(GRANTED, "map", url=private.url)).links[0].title == "recipe.py"
            assert not (await call(OTHER, "search", query="sauce", site=private.url)).ok
            assert not (await call(OTHER, "map", url=private.url)).ok
        for caller in (GRANTED, OTHER, Caller()):
            assert "anchovies" not in repr(await call(caller, "search", query="sauce"))
    for settings in ({"sites": []}, {"sites": [], "offline": True}):
        async with calling(store, **settings) as call:
            assert not (await call(Caller(), "search", query="sauce", site=private.url)).ok


def test_offline_serves_an_old_archive_and_nothing_else(gateway, harbour, store):
    offline = gateway(offline=True)
    assert offline.search("fees", site=harbour.url).code == "not_cached"
    gateway().search("tides", site=harbour.url)
    age(store, 3 * 86400)
    offline = gateway(offline=True)
    assert titles(offline.search("fees", site=harbour.url)) == ["docs/mooring.md"]
    assert len(offline.map(harbour.url).links) == len(FILES)
    assert offline.search("fees", site=f"{harbour.url}/src/tag/v1").code == "not_cached"
    assert outbound_calls(store) == 3


def test_max_age_brings_a_new_commit(web, gitea):
    repository = gitea.new_repository({"a.txt": "Old moorings.\n"})
    assert web.search("moorings", site=repository.url).hits
    repository.commit({"a.txt": None, "b.txt": "New moorings.\n"})
    assert titles(web.search("moorings", site=repository.url)) == ["a.txt"]
    assert titles(web.search("moorings", site=repository.url, max_age=0)) == ["b.txt"]


@pytest.mark.both_engines
@pytest.mark.parametrize("path", [None, "", "/src/branch/main/docs/mooring.md"])
def test_a_purge_removes_the_archive_and_the_kept_answer(gateway, harbour, store, path):
    with gateway() as web:
        assert web.search("fees", site=harbour.url).hits
    assert query(store, "SELECT 1 FROM kept_records")
    what = "127.0.0.1" if path is None else harbour.url + path
    assert inline_command("cache", "purge", what, "--store", store).returncode == 0
    assert not query(store, "SELECT 1 FROM kept_records")
    assert not query(store, "SELECT 1 FROM cache WHERE content_type LIKE '%repository%'")


def test_budgets_and_domain_lists_hold(gateway, harbour, store):
    assert gateway(daily_budget=2).search("fees", site=harbour.url).code == "budget_exceeded"
    assert outbound_calls(store) == 2
    assert gateway().search("fees", site=harbour.url).hits
    assert gateway(daily_budget=2).search("fees", site=harbour.url).cached
    assert gateway(block_domains=["127.0.0.1"]).search("fees", site=harbour.url).code == "blocked_domain"


def test_without_the_archive_a_paged_tree_and_the_likeliest_files_answer(gateway, gitea, store):
    files = {f"many/{number}.txt": "" for number in range(2100)}
    files |= {"noise.bin": os.urandom(700_000), "zone/mooring.md": "Mooring costs twelve euros.\n"}
    url, web = gitea.new_repository(files).url, gateway(max_bytes=600_000)
    found = []
    for _ in range(3):
        before = outbound_calls(store) if found else 1  # For robots.txt.
        found.append(web.search("mooring", site=url))
        assert outbound_calls(store) - before <= 6 and "over 600,000 bytes" in found[-1].notes[0]
    assert not found[0].hits and "other paths are unknown" in found[0].notes[1]
    assert "twelve euros" in found[1].hits[0].snippet and found[2].cached
    assert len(web.map(url, limit=3000).links) == len(files)


def test_the_command_and_the_models_tool(web, harbour, store):
    done = inline_command(
        "search", "tide_height", "--site", harbour.url, "--json", "--store", store, *LOCAL_FLAGS
    )
    url = json.loads(done.stdout)["hits"][0]["url"]
    text = web.call_tool("search", {"query": "tide_height", "site": harbour.url, "read": 1})
    assert url.endswith("tides.py#L4-L6") and url in text and "return 2 * math.sin(hour)" in text
