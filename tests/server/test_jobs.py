import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from fetchway.interfaces.http.limits import Limits
from fetchway.jobs.limits import JobLimits
from tests.server.manual import chapter, hold, manual
from tests.server.running import fetch
from tests.site import Reply, redirect
from tests.support import FETCHWAY, LOCAL_FLAGS, inline_command, query, wait_until


def limits(**jobs):
    return Limits(jobs=JobLimits(beat_seconds=0.1, **jobs))


def start(client, url, headers=None, **arguments):
    job = client.post("/v1/crawl", json={"url": url, **arguments}, headers=headers).json()
    assert job["ok"], job
    return f"/v1/crawl/{job['id']}"


def follow(client, job, **parameters):
    """Its last state, and every result."""
    pages, state = [], {"next": 0}
    while state["next"] is not None:
        state = client.get(job, params={"start": state["next"], "wait": 30, **parameters}).json()
        pages += state["pages"]
    return state, pages


def urls_of(pages):
    return sorted(page["url"] for page in pages)


def reach(client, job, total):
    wait_until(lambda: client.get(job).json()["total"] == total)


@pytest.mark.both_engines
def test_a_job_gives_pages_and_refusals_in_stable_slices(server, site, store):
    client, urls = server.holder("agent"), manual(site, 7)
    site["/docs/page-3"] = Reply("Broken", 500)
    job = start(client, urls[0], headers={"X-Fetchway-Run": "nightly"})
    state, pages = follow(client, job, limit=2)
    assert (state["state"], state["total"], state["succeeded"], state["refusal"]) == ("completed", 7, 6, None)
    assert urls_of(pages) == sorted(urls)
    assert [(page["code"], page["status"]) for page in pages if not page["ok"]] == [("http_error", 500)]
    assert pages[0] == fetch(client, urls[0]) | {"cached": False}
    assert client.get(job).json()["pages"] == pages
    assert [each["id"] for each in client.get("/v1/crawl").json()["jobs"]] == [state["id"]]
    rows = "SELECT count(*) FROM calls WHERE tool = 'crawl' AND key = 'agent' AND run = 'nightly'"
    wait_until(lambda: query(store, rows) == [(7,)])


def test_a_read_waits_for_the_next_result(server, site):
    client, urls = server.anyone, manual(site, 2)
    released = hold(site, "/docs/page-1")
    job = start(client, urls[0])
    reach(client, job, 1)
    state = client.get(job, params={"start": 1, "wait": 0.05}).json()
    assert (state["state"], state["pages"], state["next"]) == ("running", [], 1)
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(client.get, job, params={"start": 1, "wait": 30})
        wait_until(lambda: server.guard.in_flight)
        released.set()
        assert urls_of(waiting.result().json()["pages"]) == urls[1:]


@pytest.mark.both_engines
def test_a_start_is_safe_to_repeat(server, site):
    client, url, once = server.holder("agent"), manual(site)[0], {"Idempotency-Key": "first"}
    with ThreadPoolExecutor(4) as threads:
        [job] = set(threads.map(lambda _: start(client, url, once), range(4)))
    assert start(server.holder("other"), url, once) != job
    assert start(client, url) != job
    changed = client.post("/v1/crawl", json={"url": url, "limit": 1}, headers=once).json()
    assert "different job" in changed["reason"]


def test_a_job_is_its_keys_alone(server, site):
    client = server.holder("agent")
    job = start(client, manual(site)[0])
    for other in (server.holder("other"), server.holder("ops", admin=True)):
        assert (other.get(job).status_code, other.delete(job).status_code) == (404, 404)
        assert other.get(job).json() == client.get(f"/v1/crawl/{'0' * 32}").json()
        assert "Firecrawl" not in other.get(job).text
        assert other.get("/v1/crawl").json()["jobs"] == []
    assert follow(client, job)[0]["state"] == "completed"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({}, 422),
        ({"url": "https://example.com", "limt": 3}, 422),
        ({"url": "https://example.com", "limit": 10_001}, 200),
        ({"url": "ftp://example.com"}, 200),
        ({"url": "https://example.com", "origin": "python-sdk"}, 404),
    ],
)
def test_a_bad_start_makes_no_job(server, body, status):
    response = server.anyone.post("/v1/crawl", json=body)
    assert (response.status_code, response.json()["code"]) == (status, "invalid_request")
    assert server.anyone.get("/v1/crawl").json()["jobs"] == []


@pytest.mark.both_engines
def test_a_job_is_cancelled_through_any_server(serve, site):
    first, urls = serve(limits()), manual(site, 3)
    released = hold(site, "/docs/page-1")
    site["/docs/page-2"] = site.routes["/docs/page-1"]
    job = start(first.anyone, urls[0])
    wait_until(lambda: site.count("/docs/page-1"))
    assert serve().anyone.delete(job).json()["state"] == "cancelled"
    wait_until(lambda: query(first.store, "SELECT 1 FROM calls WHERE code = 'cancelled'"))
    released.set()
    state, pages = follow(first.anyone, job)
    assert (state["state"], urls_of(pages)) == ("cancelled", urls[:1])


def test_a_job_ends_at_its_keys_budget(server, site):
    client = server.holder("agent", daily_budget=9)
    state, pages = follow(client, start(client, manual(site, 30)[0]))
    assert (state["state"], state["refusal"]["code"]) == ("failed", "budget_exceeded")
    assert pages
    assert all(page["ok"] for page in pages)
    assert len(site.page_requests) == 9


def test_a_revoked_keys_job_stops_although_its_name_is_used_again(serve, site):
    server, urls = serve(limits()), manual(site, 2)
    hold(site, "/docs/page-1")
    job = start(server.holder("agent"), urls[0])
    wait_until(lambda: site.count("/docs/page-1"))
    server.revoke("agent")
    state, pages = follow(server.holder("agent"), job)
    assert (state["state"], state["refusal"]["code"], len(pages)) == ("failed", "unauthorized", 1)


def test_a_keys_new_limits_apply_to_its_jobs(serve, site, store):
    server, urls = serve(limits()), manual(site, 2)
    client = server.holder("agent")
    hold(site, "/docs/page-1")
    job = start(client, urls[0])
    wait_until(lambda: site.count("/docs/page-1"))
    query(store, "UPDATE api_keys SET daily_budget = 1")
    assert follow(client, job)[0]["refusal"]["code"] == "budget_exceeded"
    query(store, "UPDATE api_keys SET block_domains = '127.0.0.1'")
    wait_until(lambda: client.get(job).json()["pages"][0].get("code") == "blocked_domain")


def test_a_job_survives_a_restart_and_nothing_is_counted_twice(serve, site, store):
    first, urls = serve(), manual(site, 6)
    released, key = hold(site, "/docs/page-5"), first.key("agent", daily_tokens=10**6)
    job = start(first.client(key), urls[0], max_age=0)
    reach(first.client(key), job, 5)
    first.close()
    released.set()
    second = serve()
    state, pages = follow(second.client(key), job)
    assert (state["state"], urls_of(pages)) == ("completed", sorted(urls))
    assert site.count("/docs/page-1") == 1
    second.close()
    [(tokens,)] = query(store, "SELECT tokens FROM spending WHERE owner = 'agent' AND scope = 'all'")
    assert tokens == sum(page["tokens"] for page in pages)


@pytest.mark.both_engines
def test_another_server_takes_over_from_a_killed_one(serve, site, store):
    urls = manual(site, 12)
    released = hold(site, "/docs/page-6")
    arguments = [*FETCHWAY, "serve", "--port", "0", "--store", store, *LOCAL_FLAGS]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                job = start(client, urls[0])
                reach(client, job, 11)
                before, other = client.get(job).json()["pages"], serve()
        finally:
            process.kill()
    released.set()
    state, pages = follow(other.anyone, job)
    assert (state["state"], urls_of(pages), pages[:11]) == ("completed", sorted(urls), before)
    assert (site.count("/docs/page-1"), site.count("/docs/page-6")) == (1, 2)


def test_a_server_that_has_lost_its_lease_lists_nothing(server, site, store):
    urls = manual(site, 2)
    released = hold(site, "/docs/page-1")
    start(server.anyone, urls[0])
    wait_until(lambda: site.count("/docs/page-1"))
    query(store, "UPDATE jobs SET holder = 7, leased_until = leased_until + 3600")
    released.set()
    wait_until(lambda: query(store, f"SELECT 1 FROM calls WHERE url = '{urls[1]}'"))
    server.close()
    assert query(store, "SELECT state, listed, holder FROM jobs") == [("running", 1, 7)]


def test_an_offline_servers_job_is_not_taken_by_one_that_would_send(serve, site):
    serve(limits())
    offline = serve(limits(running=0), offline=True)
    job = start(offline.anyone, manual(site)[0])
    assert offline.anyone.get(job, params={"wait": 0.5}).json()["state"] == "queued"
    _, pages = follow(serve(offline=True).anyone, job)
    assert ([page["code"] for page in pages], site.requests) == (["not_cached"], [])


def test_an_offline_server_sends_nothing_for_the_links_of_a_stored_page(serve, site, store):
    url = manual(site)[0]
    fetch(serve().anyone, url)
    query(store, "DELETE FROM cache WHERE kind = 'robots'")
    client, sent = serve(offline=True).anyone, len(site.requests)
    assert follow(client, start(client, url))[0]["succeeded"] == 1
    for path in ("/tavily/map", "/tavily/crawl", "/v2/map"):
        assert client.post(path, json={"url": url}).status_code == 200
    assert len(site.requests) == sent


def test_one_keys_jobs_are_bounded_and_leave_room_for_others(serve, site, page):
    server = serve(limits(unfinished_per_key=3, running=3, running_per_key=2))
    busy, other, hanging = server.holder("busy"), server.holder("other"), site.serve("/slow/", site.hang)
    jobs = [start(busy, hanging) for _ in range(3)]
    assert busy.post("/v1/crawl", json={"url": hanging}).json()["code"] == "rate_limited"
    assert follow(other, start(other, manual(site)[0]))[0]["succeeded"] == 5
    assert fetch(busy, page)["ok"]
    assert [busy.get(job).json()["state"] for job in jobs] == ["running", "running", "queued"]
    busy.delete(jobs[0])
    wait_until(lambda: busy.get(jobs[2]).json()["state"] == "running")


def test_results_are_bounded_in_size(serve, site):
    client, url = (
        serve(limits(bytes_per_job=2000, slice_bytes=10, kept_per_key=2)).anyone,
        manual(site, 20)[0],
    )
    job = start(client, url)
    state, pages = follow(client, job)
    assert (state["refusal"]["code"], 1 < len(pages) < 5) == ("too_large", True)
    assert len(client.get(job).json()["pages"]) == 1
    for _ in range(2):
        follow(client, start(client, url))
    assert client.get(job).status_code == 404


@pytest.mark.both_engines
def test_a_finished_job_expires(serve, site, store):
    client = serve().anyone
    follow(client, job := start(client, manual(site)[0]))
    query(store, "UPDATE jobs SET changed_at = changed_at - 86401")
    assert client.get(job).status_code == 404
    serve()
    wait_until(lambda: query(store, "SELECT count(*) FROM job_results") == [(0,)])


@pytest.mark.both_engines
@pytest.mark.parametrize(("what", "purged"), [(["/docs/page-1"], 1), (["127.0.0.1"], 3), ([], 3)])
def test_a_purged_page_keeps_its_place_as_a_refusal(server, site, store, what, purged):
    job = start(server.anyone, manual(site, 3)[0])
    _, before = follow(server.anyone, job)
    what = [site.url(each) if "/" in each else each for each in what]
    assert inline_command("cache", "purge", *what, "--store", store).returncode == 0
    _, after = follow(server.anyone, job)
    assert [page["url"] for page in after] == [page["url"] for page in before]
    assert [page["code"] for page in after if not page["ok"]] == ["not_cached"] * purged
    assert query(store, "SELECT count(zstd) FROM job_results") == [(3 - purged,)]


def test_a_page_that_forbids_storing_is_not_kept_in_a_job(serve, site):
    client, urls = serve(cache_control="obey").anyone, manual(site, 2)
    site["/docs/page-1"] = Reply(chapter("a secret", "page-2"), headers={"Cache-Control": "no-store"})
    site["/docs/page-2"] = chapter("what follows")
    _, pages = follow(client, start(client, urls[0]))
    assert [page.get("code") for page in pages] == [None, "not_cached", None]
    assert "secret" not in str(pages)


def test_a_page_that_a_cookie_opened_is_purged_with_its_link(server, site, store):
    link = site.serve("/share/token", redirect("/private/report", **{"Set-Cookie": "pass=1; Path=/"}))
    site["/private/report"] = lambda request: (
        chapter("a secret") if request.headers.get("Cookie") else Reply("Sign in", 403)
    )
    client, other = server.holder("agent"), server.holder("other")
    job = start(client, link)
    assert "secret" in follow(client, job)[1][0]["text"]
    assert "secret" not in str(follow(other, start(other, site.url("/private/report"))))
    assert inline_command("cache", "purge", link, "--store", store).returncode == 0
    assert "secret" not in client.get(job).text
