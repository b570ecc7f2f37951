from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import wait_until, workers

pytestmark = pytest.mark.own_workers


@pytest.fixture
def started(gateway, site):
    """Makes a gateway, and returns it with its one running worker."""

    def start(**settings):
        web = gateway(workers=1, **settings)
        wait_until(lambda: web.fetch(site.url("/first"), max_age=0).ok)
        [worker] = workers()
        return web, worker

    return start


def test_a_worker_killed_during_a_job(started, site):
    web, worker = started()
    worker.suspend()
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(web.fetch, site.url("/page"))
        wait_until(
            lambda: (
                site.count("/page") and not web._own_runner().gateway._backend.components.workers._roster.idle
            )
        )
        worker.kill()
        assert call.result().code == "internal_error"
    assert web.fetch(site.url("/page")).ok


def test_a_worker_killed_between_jobs_costs_no_call(started, site):
    web, worker = started()
    worker.kill()
    wait_until(lambda: worker.status() == "zombie")
    assert web.fetch(site.url("/page")).ok


def test_a_hung_worker_is_killed_at_the_deadline(started, site):
    web, worker = started(timeout=4)
    worker.suspend()
    assert web.fetch(site.url("/page")).code == "timeout"
    wait_until(lambda: not worker.is_running())
    assert web.fetch(site.url("/next")).ok


def test_a_slow_page_does_not_stall_other_calls(started, site):
    web, worker = started(timeout=60)
    worker.suspend()
    with ThreadPoolExecutor(2) as threads:
        calls = [threads.submit(web.fetch, site.url(path)) for path in ("/a", "/b")]
        wait_until(lambda: any(call.done() for call in calls))
        assert not all(call.done() for call in calls)
        worker.resume()
        assert all(call.result().ok for call in calls)


def test_a_worker_sees_no_secret_and_no_module_of_the_working_folder(started, tmp_path, monkeypatch):
    (tmp_path / "turbohtml.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BRAVE_API_KEY", "secret")
    _, worker = started()
    assert "secret" not in worker.environ().values()
