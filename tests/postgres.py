"""A real PostgreSQL server and a real PgBouncer, each in a temporary folder."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support import query, wait_until


def find_programs():
    """The folder with initdb and pg_ctl, which Debian keeps off PATH."""
    installed = sorted(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3])
    )
    initdb = installed[-1] if installed else shutil.which("initdb")
    return initdb and Path(initdb).resolve().parent


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


class PostgresServer:
    def __init__(self, durable=False):
        self._programs = find_programs()
        self._folder = Path(tempfile.mkdtemp(prefix="fetchway-postgres-"))
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._durable = durable
        self._numbers = itertools.count()
        # The URLs of databases that are dropped when the next is made.
        self.finished = []
        self._run(
            "initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale"
        )
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c fsync={'on' if self._durable else 'off'}"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def new_database(self):
        while self.finished:
            name = self.finished.pop().rpartition("/")[2]
            query(self._url_of("postgres"), f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        name = f"store_{next(self._numbers)}"
        query(self._url_of("postgres"), f"CREATE DATABASE {name}")
        return self._url_of(name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def _url_of(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


class PgBouncer:
    """In front of a PostgresServer, with the default of every setting but the addresses and the sign-in."""

    def __init__(self, server, pool_mode, **settings):
        self._server = server
        self._folder = Path(tempfile.mkdtemp(prefix="fetchway-pgbouncer-"))
        if server._user:
            shutil.chown(self._folder, server._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        settings |= {
            "pool_mode": pool_mode,
            "listen_addr": "127.0.0.1",
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "md5",
            "auth_file": "users",
        }
        lines = ["[databases]", f"* = host=127.0.0.1 port={server.port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        (self._folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        (self._folder / "users").write_text('"test" "secret"\n')
        command = [find_pgbouncer(), "--quiet", "pgbouncer.ini"]
        self._process = subprocess.Popen(command, cwd=self._folder, user=server._user)
        wait_until(self._is_listening)

    def url_of(self, direct_url):
        return direct_url.replace(f"@127.0.0.1:{self._server.port}/", f":secret@127.0.0.1:{self.port}/")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def _is_listening(self):
        assert self._process.poll() is None, "pgbouncer did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
