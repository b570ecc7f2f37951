import gc
import ipaddress
import os
import socket
import sys
import tempfile
from contextlib import suppress

import pytest
import trustme
from hypothesis import settings

from fetchway import Gateway
from tests.gitea import GiteaServer, find_gitea
from tests.postgres import PostgresServer, find_programs
from tests.site import Site
from tests.spare_workers import SPARE_WORKERS
from tests.support import LOCAL, missing

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Container images often set this, and each Python that a test starts would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Its threads spin while they wait for each other, so with no core free a second of training takes minutes.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_configure():
    """Keeps temporary files in memory if there is room: a disk takes minutes to sync and delete them."""
    with suppress(OSError, AttributeError):
        memory = os.statvfs("/dev/shm")
        is_fit = memory.f_bavail * memory.f_frsize > 4 * 2**30 and not memory.f_flag & os.ST_NOEXEC
        if is_fit and "TMPDIR" not in os.environ:
            os.environ["TMPDIR"] = tempfile.tempdir = "/dev/shm"


def pytest_collection_modifyitems(items):
    # The longest tests go first, so that no process is left to finish them alone.
    items.sort(key=lambda item: item.path.name != "test_installation.py")


def pytest_collection_finish():
    # Or each full collection of garbage would walk every test and every module that they import.
    gc.freeze()


def pytest_sessionfinish():
    SPARE_WORKERS.close()


@pytest.fixture(autouse=True)
def shared_workers(request, monkeypatch):
    # A worker writes to the standard error that it started with, which `capfd` would not see.
    if not request.node.get_closest_marker("own_workers") and "capfd" not in request.fixturenames:
        SPARE_WORKERS.share(monkeypatch)


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in (None, "localhost", b"localhost")


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Stops any connection or DNS look-up beyond loopback, and fails the test that tried it."""
    attempts = []

    def check(host):
        if not _is_loopback(host):
            attempts.append(host)
            raise OSError(f"tests may not reach {host}")

    def guard(connect):
        def guarded(sock, address):
            if sock.family in (socket.AF_INET, socket.AF_INET6):
                check(address[0])
            return connect(sock, address)

        return guarded

    def look_up(host, *args, real=socket.getaddrinfo, **options):
        check(host)
        return real(host, *args, **options)

    monkeypatch.setattr(socket.socket, "connect", guard(socket.socket.connect))
    monkeypatch.setattr(socket.socket, "connect_ex", guard(socket.socket.connect_ex))
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    yield attempts
    assert not attempts, f"tried to reach beyond loopback: {attempts}"


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch, tmp_path):
    """Keeps the developer's own settings, keys and store out of the tests."""
    for name in list(os.environ):
        if name.startswith("FETCHWAY_") or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def one_authority(tmp_path_factory):
    trustme.CA().cert_pem.write_to_path(path := tmp_path_factory.mktemp("trust") / "authority.pem")
    return path


@pytest.fixture(autouse=True)
def system_trust(monkeypatch, one_authority):
    """No test meets a public site, and reading every public authority would double a gateway's cost."""
    monkeypatch.setenv("SSL_CERT_FILE", str(one_authority))


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def other_site():
    """A second server, at an address that the tests' gateways are not allowed to reach."""
    with Site("127.0.0.2") as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        missing("PostgreSQL")
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session")
def gitea():
    if not find_gitea():
        missing("Gitea")
    with GiteaServer() as server:
        yield server


@pytest.fixture
def store(request, tmp_path):
    """A new store's location: SQLite, or each engine in turn for a test marked `both_engines`."""
    if getattr(request, "param", None) == "postgres":
        server = request.getfixturevalue("postgres")
        yield (database := server.new_database())
        server.finished.append(database)
    else:
        yield str(tmp_path / "store.db")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_engines") and "store" in metafunc.fixturenames:
        metafunc.parametrize("store", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def gateway(store):
    """Makes gateways on the test's store that may reach 127.0.0.1, and closes them afterwards."""
    made = []

    def make(**settings):
        made.append(Gateway(**{"store": store, **LOCAL, **settings}))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def web(gateway):
    return gateway()
