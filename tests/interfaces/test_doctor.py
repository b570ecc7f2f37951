"""`fetchway doctor` on broken set-ups. Where a mend is a line or a command, it is followed as printed."""

import json
import os
import re
import shutil
import socket
import sqlite3
import ssl
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import trustme

from fetchway.admin.doctor.checkup import examine
from fetchway.runtime.extras import install_command
from fetchway.store import schema, sqlite
from tests.providers.fakes import KEY, FakeFetch, FakeFree, FakeSearch, error, spent
from tests.serving import served
from tests.site import Reply, Site, article, redirect, text
from tests.support import command, inline_command, missing, query

REACHES_LOOPBACK = 'allow_private = ["127.0.0.1"]\nhost_rate = 0\n'
PASSWORD = "made-up-password"
SHELL = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'


class Machine:
    """A user's settings file, environment and default store."""

    def __init__(self, folder):
        self.folder = folder
        self.file = folder / "config/fetchway/fetchway.toml"
        self.store = folder / "data/fetchway/fetchway.db"
        self.file.parent.mkdir(parents=True)
        ignored = re.compile(r"_proxy$|_CA_", re.IGNORECASE)
        self.environment = {name: value for name, value in os.environ.items() if not ignored.search(name)}
        self.environment["HOME"] = str(folder)
        self.has_own_python = False

    def write(self, settings="", providers=None):
        for name, options in (providers or {}).items():
            settings += f"\n[providers.{name}]\n" + "".join(f'{key} = "{options[key]}"\n' for key in options)
        self.file.write_text(settings)

    def edit(self, old, new):
        assert old in self.file.read_text()
        self.file.write_text(self.file.read_text().replace(old, new))

    def hide(self, module):
        (self.folder / "sitecustomize.py").write_text(f"import sys\nsys.modules[{module!r}] = None\n")
        self.environment["PYTHONPATH"] = str(self.folder)
        self.has_own_python = True

    def run(self, *arguments):
        return (command if self.has_own_python else inline_command)(*arguments, env=self.environment)

    def doctor(self, *arguments):
        done = self.run("doctor", "--json", *arguments)
        print(done.stdout, done.stderr)
        assert "Traceback" not in done.stderr
        assert not any(secret in done.stdout + done.stderr for secret in (KEY, PASSWORD))
        found = {line["check"]: line for line in map(json.loads, done.stdout.splitlines())}
        assert done.returncode == any(line["status"] == "fail" for line in found.values())
        assert all(line["mend"] for line in found.values() if line["status"] in ("warn", "fail"))
        return found

    def failure(self, check, cause, *arguments):
        """The mend of a check that fails for this cause."""
        finding = self.doctor(*arguments)[check]
        assert finding["status"] == "fail"
        assert cause in finding["detail"]
        return finding["mend"]

    def passes(self, check, *arguments):
        found = self.doctor(*arguments)
        return found[check]["status"] == "ok" and all(line["status"] != "fail" for line in found.values())

    def follow(self, mend):
        if found := re.search(r"[Rr]un `(export .*?)`", mend):
            shown = subprocess.check_output(["/bin/sh", "-c", f"{found[1]}; env -0"], env=self.environment)
            self.environment = dict(pair.split("=", 1) for pair in shown.decode().split("\0") if pair)
        else:
            line, name, path = re.search(r"[Ss]et `((\w+) = .*?)` at the top of (\S+\.toml)", mend).groups()
            before = Path(path).read_text() if Path(path).exists() else ""
            Path(path).write_text(line + "\n" + re.sub(rf"(?m)^{name} = .*\n?", "", before))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_new_installation_passes_names_free_and_makes_no_store(machine):
    machine.has_own_python = True
    done = machine.run("doctor")
    assert (done.returncode, done.stderr) == (0, "")
    checks = [line.split()[1] for line in done.stdout.splitlines() if not line.startswith(" ")]
    assert checks == ["settings", "contact", "extras", "worker", "browser", "ocr", "proxy", "store", "search"]
    assert 'Mend: Set `search_providers = ["free"]`' in done.stdout
    assert not machine.store.parent.parent.exists()


@pytest.mark.parametrize(
    ("settings", "cause", "mend"),
    [
        ("daily_budgt = 5", "unknown setting", "Rename `daily_budgt` to `daily_budget` in {file}."),
        ("contact = me@example.com", "line 1, column 11", "Correct the TOML at that place in {file}."),
        ('search_providers = ["bravo"]', "is not one of", "Change `bravo` to `brave` in {file}."),
        ('ttl = "soon"', "expected seconds", "Correct `ttl` in {file}"),
        ('store = "~no-such-user/a.db"', "does not exist", "Correct `store` in {file}"),
        ("[providers.brave]\nhost_rate = 3", "unknown setting", "Move `host_rate` to the top of {file}"),
        (
            '[[sites]]\ndomain = "a.example"\ncache_size = 3',
            "unknown",
            "Move `cache_size` to the top of {file}",
        ),
        ('server = "http://127.0.0.1:1"\nttl = 5', "only the server", "Remove `ttl` from {file}."),
        (f'allow_domains = ["https://me:{PASSWORD}@a.example/"]', "not a domain", "`allow_domains`"),
    ],
)
def test_a_broken_settings_file(machine, settings, cause, mend):
    machine.write(settings)
    assert mend.format(file=machine.file) in machine.failure("settings", cause)


def test_a_broken_variable_or_flag_is_blamed_and_not_the_file(machine):
    machine.write("timeout = 5")
    assert "in the flag --timeout" in machine.failure("settings", "expected seconds", "--timeout", "x")
    machine.environment["FETCHWAY_TIMEOUT"] = "x"
    assert "in the variable FETCHWAY_TIMEOUT" in machine.failure("settings", "expected seconds")
    machine.environment["FETCHWAY_TIMOUT"] = "5"
    assert "FETCHWAY_TIMOUT to FETCHWAY_TIMEOUT" in machine.failure("settings", "unknown setting")


def test_a_store_that_is_no_database(machine):
    machine.store.parent.mkdir(parents=True)
    machine.store.write_text("A letter, which is not a database. " * 100)
    mend = machine.failure("store", "not a database")
    assert f"Move {machine.store} aside" in mend
    machine.follow(mend)
    assert machine.passes("store")


def test_another_programs_database_is_left_alone(machine, site, store):
    query(store, "CREATE TABLE recipes (name)")
    machine.write(REACHES_LOOPBACK + f'store = "{store}"')
    machine.failure("store", "another program", site.serve("/page", article()))
    assert query(store, "SELECT name FROM sqlite_master") == [("recipes",)]
    assert not site.requests


def test_a_store_that_cannot_be_made(machine):
    machine.environment["FETCHWAY_STORE"] = str(machine.file / "store.db")
    machine.write()
    machine.follow(machine.failure("store", f"no file can be made in {machine.file}"))
    assert machine.passes("store")


def test_a_locked_store(machine):
    machine.run("cache", "stats")
    with closing(sqlite3.connect(machine.store)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "write lock" in machine.failure("store", "locked", "--timeout", "1")
    assert machine.passes("store")


@pytest.mark.both_engines
def test_a_store_of_a_newer_format(machine, store):
    machine.write(f'store = "{store}"')
    assert machine.passes("store")
    machine.run("cache", "stats")
    assert machine.passes("budgets")
    query(store, "UPDATE schema_version SET version = 99")
    mend = machine.failure("store", "99 is newer")
    assert mend.startswith("Upgrade fetchway.")
    machine.follow(mend)
    assert machine.passes("store")


def test_a_store_of_an_older_format_is_not_migrated(machine, site, store, monkeypatch):
    with monkeypatch.context() as older, closing(sqlite3.connect(store, isolation_level=None)) as connection:
        older.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:2])
        sqlite.run(connection, schema.migrate("sqlite"), "BEGIN")
    before, url = Path(store).read_bytes(), site.serve("/page", article())
    machine.write(REACHES_LOOPBACK + f'store = "{store}"')
    found = machine.doctor(url)
    assert (found["store"]["status"], found["url"]["status"]) == ("warn", "skip")
    assert Path(store).read_bytes() == before
    machine.run(*re.search(r"`fetchway (.*)`", found["store"]["mend"])[1].split())
    assert machine.passes("url", url)


def test_postgres_that_is_down_or_lacks_its_extra(machine, closed_port):
    machine.write(f'store = "postgresql://me:{PASSWORD}@127.0.0.1:{closed_port}/web"')
    assert machine.failure("store", str(closed_port)).startswith("Start PostgreSQL")
    machine.hide("asyncpg")
    assert install_command("postgres") in machine.failure("store", "needs the extra `postgres`")


def test_postgres_with_a_wrong_database_user_or_grant(machine, postgres):
    store = postgres.new_database()
    assert "createdb" in machine.failure("store", "does not exist", "--store", f"{store}_typo")
    as_guest = store.replace("test@", "doctors_guest@")
    assert "user and password" in machine.failure("store", "does not exist", "--store", as_guest)
    query(store, "CREATE ROLE doctors_guest LOGIN")
    query(store, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    assert "GRANT ALL" in machine.failure("store", "may not write", "--store", as_guest)
    query(store, "GRANT ALL ON SCHEMA public TO doctors_guest")
    assert machine.passes("store", "--store", as_guest)
    assert query(store, "SELECT 1 FROM pg_tables WHERE schemaname = 'public'") == []


@pytest.mark.parametrize(
    ("module", "settings", "check", "extra"),
    [
        ("playwright", 'fetchers = ["direct", "browser"]', "browser", "browser"),
        ("trafilatura", 'extractor = "trafilatura"', "extras", "trafilatura"),
        ("ddgs", 'search_providers = ["ddgs"]\noffline = true', "search ddgs", "ddgs"),
    ],
)
def test_a_missing_extra(machine, module, settings, check, extra):
    machine.write(settings)
    machine.hide(module)
    assert install_command(extra) in machine.failure(check, f"needs the extra `{extra}`")


@pytest.mark.own_workers
def test_a_worker_with_too_little_memory(machine):
    machine.write('worker_memory = "1MB"')
    machine.follow(machine.failure("worker", "bytes of memory"))
    assert machine.passes("worker")


def test_a_missing_language_or_tesseract(machine):
    if not shutil.which("tesseract"):
        missing("Tesseract")
    assert machine.passes("ocr", "--ocr", "eng")
    assert "apt install tesseract-ocr-zzz`" in machine.failure("ocr", "no data for zzz", "--ocr", "eng,zzz")
    machine.environment["PATH"] = str(machine.folder)
    assert "apt install tesseract-ocr`" in machine.failure("ocr", "could not be started", "--ocr", "eng")


def test_a_page_that_needs_javascript_and_a_wrong_browser_path(machine, site):
    if not shutil.which("chromium"):
        missing("Chromium")
    site["/app.js"] = Reply(f"root.innerHTML = {json.dumps(article())}", content_type="text/javascript")
    url = site.serve("/app", SHELL)
    machine.write(REACHES_LOOPBACK + 'timeout = 60\nbrowser_path = "/no/chromium"')
    machine.follow(machine.failure("url", "needs_javascript", url))
    assert "remove it to search PATH" in machine.failure("browser", "`browser_path` names no program", url)
    machine.edit('browser_path = "/no/chromium"', "")
    found = machine.doctor(url)
    assert found["browser"]["status"] == "ok"
    assert "through browser" in found["url"]["detail"]


def test_a_missing_key_then_a_wrong_one_and_no_money_is_spent_unasked(machine, site):
    brave, searxng = FakeSearch(site, "brave"), FakeSearch(site, "searxng")
    providers = searxng.settings | {"brave": {"base_url": brave.options["base_url"]}}
    machine.write('search_providers = ["brave", "searxng"]', providers)
    found = machine.doctor()
    assert (found["search brave"]["status"], found["search searxng"]["status"]) == ("fail", "ok")
    machine.follow(found["search brave"]["mend"].replace("=KEY", f"={PASSWORD}"))
    assert "$0.005, so it takes --paid" in machine.doctor()["search brave"]["detail"]
    assert not brave.requests
    machine.follow(
        machine.failure("search brave", "rejected the API key", "--paid").replace("=KEY", f"={KEY}")
    )
    assert machine.passes("search brave", "--paid")
    brave.reply = error("brave", "no_credit")
    assert "Add credit" in machine.failure("search brave", "no credit", "--paid")
    assert len(searxng.requests) == 5
    assert query(machine.store, "SELECT sum(n) FROM usage") == [(8,)]


def test_a_provider_at_a_wrong_address(machine, closed_port):
    machine.write('search_providers = ["searxng"]')
    assert "[providers.searxng]" in machine.failure("search searxng", "needs the address")
    machine.write(
        'search_providers = ["searxng"]', {"searxng": {"base_url": f"http://127.0.0.1:{closed_port}"}}
    )
    assert "`providers.searxng.base_url`" in machine.failure("search searxng", "could not be reached")


def test_free_fails_only_if_every_vendor_does(machine, site):
    free = FakeFree(site)
    machine.write("", free.settings)
    machine.follow(machine.doctor()["search"]["mend"])
    free["keenable"].reply = spent("keenable")
    found = machine.doctor()
    assert [found[f"search {name} (free)"]["status"] for name in free] == ["warn", "ok", "ok", "ok", "ok"]
    assert "quota is spent" in found["search keenable (free)"]["detail"]
    for name, vendor in free.items():
        vendor.reply = spent(name) or error(name, "outage")
    found = machine.doctor()
    assert {found[f"search {name} (free)"]["status"] for name in free} == {"fail"}


def test_a_paid_fetcher_is_asked_only_with_paid(machine, site):
    firecrawl, url = FakeFetch(site, "firecrawl"), site.serve("/app", SHELL)
    machine.write(REACHES_LOOPBACK + 'fetchers = ["direct", "firecrawl"]', firecrawl.settings)
    assert "takes a URL" in machine.doctor("--paid")["fetch firecrawl"]["detail"]
    assert machine.doctor(url)["url"]["mend"] == "Add `--paid`."
    assert not firecrawl.requests
    assert machine.passes("fetch firecrawl", url, "--paid")
    firecrawl.reply = error("firecrawl", "bad_key")
    assert "`providers.firecrawl.api_key`" in machine.failure("fetch firecrawl", "rejected", url, "--paid")


def test_a_sites_own_fetcher_is_checked_although_the_direct_one_has_the_page(machine, site):
    jina, url = FakeFetch(site, "jina"), site.serve("/page", article())
    sites = 'sites = [{ domain = "127.0.0.1", fetchers = ["direct", "jina"] }]'
    machine.write(REACHES_LOOPBACK + sites, jina.settings)
    jina.reply = error("jina", "bad_key")
    found = machine.doctor(url, "--paid")
    assert (found["fetch jina"]["status"], found["url"]["status"]) == ("fail", "ok")


def test_a_provider_does_not_learn_the_url_of_a_site_with_credentials(machine, site):
    jina = FakeFetch(site, "jina")
    sites = f'sites = [{{ domain = "127.0.0.1", headers = {{ Cookie = "id={PASSWORD}" }} }}]'
    machine.write(REACHES_LOOPBACK + f'fetchers = ["direct", "jina"]\n{sites}', jina.settings)
    assert machine.passes("url", site.serve("/page", article()), "--paid")
    assert not jina.requests


def test_a_proxy_in_the_environment_that_is_not_used(machine, site, closed_port):
    # Only the proxy, which `site` plays, has this page.
    url = f"http://127.0.0.1:{closed_port}/page"
    site["/page"] = article()
    machine.write(REACHES_LOOPBACK)
    machine.environment |= {
        "HTTPS_PROXY": site.origin.replace("//", f"//me:{PASSWORD}@"),
        "NO_PROXY": "a.example",
    }
    assert "HTTPS_PROXY is set" in machine.doctor()["proxy"]["detail"]
    machine.follow(machine.failure("url", "could not be connected to", url))
    assert machine.environment["FETCHWAY_NO_PROXY"] == "a.example"
    assert machine.passes("url", url)


def test_a_proxy_that_is_down_or_wants_a_password(machine, site, closed_port):
    proxy = f"http://me:{PASSWORD}@127.0.0.1:{closed_port}"
    assert "in the flag --proxy" in machine.failure("proxy", "Connection refused", "--proxy", proxy)
    site.fallback = Reply(status=407)
    machine.write(REACHES_LOOPBACK + f'proxy = "{site.origin}"')
    assert "user and password" in machine.failure("url", "407", site.url("/page"))


def test_a_private_address_also_after_a_redirect(machine, site, other_site):
    url = site.serve("/old", redirect(other_site.serve("/page", article())))
    machine.follow(machine.failure("url", "127.0.0.1 is a loopback address", url))
    mend = machine.failure("url", "127.0.0.2 is a loopback address", url)
    assert not other_site.requests
    machine.follow(mend)
    assert machine.passes("url", url)


def test_domain_lists(machine, site):
    url = site.serve("/page", article())
    machine.write(REACHES_LOOPBACK + 'block_domains = ["127.0.0.1"]\nknown_urls_only = true')
    machine.environment["FETCHWAY_ALLOW_DOMAINS"] = "a.example"
    assert machine.failure("url", "blocked_domain", url).startswith("Remove 127.0.0.1 from `block_domains`")
    machine.edit('block_domains = ["127.0.0.1"]', "")
    machine.follow(machine.failure("url", "not in the gateway's `allow_domains`", url))
    assert machine.passes("url", url)


@pytest.mark.parametrize("robots", [text("User-agent: *\nDisallow: /"), Reply(status=503)])
def test_robots_txt(machine, site, robots):
    site["/robots.txt"], url = robots, site.serve("/page", article())
    machine.write(REACHES_LOOPBACK)
    machine.follow(machine.failure("url", "robots.txt", url))
    assert not site.page_requests
    assert machine.passes("url", url)


def test_a_company_authority_that_only_other_programs_trust(machine):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(machine.folder / "company.pem")
    machine.write(REACHES_LOOPBACK)
    with Site(tls=context) as site:
        url = site.serve("/page", article())
        assert "ca_bundle" in machine.failure("url", "is not trusted", url)
        machine.environment["REQUESTS_CA_BUNDLE"] = str(machine.folder / "company.pem")
        machine.follow(machine.failure("url", "is not trusted", url))
        assert machine.passes("url", url)


def test_a_sign_in(machine, site):
    url = site.serve(
        "/page", lambda r: article() if r.headers["Cookie"] == f"id={KEY}" else Reply(status=401)
    )
    machine.write(REACHES_LOOPBACK)
    mend = machine.failure("url", "login_required", url)
    machine.follow(mend.replace("NAME=VALUE", f"id={PASSWORD}"))
    assert machine.failure("url", "may have expired", url).startswith("Renew the `headers` of 127.0.0.1")
    machine.edit(PASSWORD, KEY)
    assert machine.passes("url", url)


def test_a_spent_budget_although_the_page_is_cached(machine, site):
    url = site.serve("/page", article())
    machine.write(REACHES_LOOPBACK + "daily_budget = 1")
    assert machine.passes("url", url)
    assert "Raise `daily_budget`" in machine.failure("url", "is used up", url)
    machine.follow(machine.failure("budgets", "1 of 1 `daily_budget`"))
    assert machine.passes("url", url)


def test_offline_sends_nothing(machine, site):
    searxng, url = FakeSearch(site, "searxng"), site.serve("/page", article())
    settings = f'offline = true\nsearch_providers = ["searxng"]\nproxy = "{site.origin}"'
    machine.write(REACHES_LOOPBACK + settings, searxng.settings)
    mend = machine.failure("url", "not_cached", url, "--paid")
    assert site.connections == 0
    machine.run(*re.search(r"`fetchway (.*)`", mend)[1].replace("URL", url).split())
    assert machine.passes("url", url)


def test_a_server_that_is_down_or_rejects_the_key(machine, site, store, closed_port):
    assert "Start `fetchway serve`" in machine.failure(
        "server", "Connection refused", "--server", f"http://127.0.0.1:{closed_port}"
    )
    key = json.loads(inline_command("keys", "create", "agent", "--json", "--store", store).stdout)["key"]
    url = site.serve("/page", article())
    with served("--store", store, "--allow-private", "127.0.0.1", "--search-providers", "local") as client:
        machine.write(f'server = "{client.base_url}"\nserver_key = "{PASSWORD}"')
        assert "`fetchway keys create NAME`" in machine.failure("server", "key")
        machine.edit(PASSWORD, key)
        assert machine.doctor(url)["url"]["status"] == "skip"
        assert not site.requests
        assert machine.passes("url", url, "--paid")


async def test_a_name_that_does_not_resolve(monkeypatch):
    def no_such_name(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", no_such_name)
    *_, page = await examine({"proxy": "none"}, "https://typo.example/")
    assert (page.status, page.mend) == ("fail", "Check the URL, and that this machine can reach the site.")
    assert "typo.example could not be resolved" in page.detail
