"""Throwaway PostgreSQL, PgBouncer and Redis servers on free loopback ports."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg
import pytest

PATIENCE_SECONDS = float(os.environ.get("MENUSIM_TEST_PATIENCE", 180))


def require(present, reason):
    """Skips where something is missing, except in CI, where nothing may skip."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(check, seconds=PATIENCE_SECONDS):
    """The first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "Gave up waiting"
        time.sleep(0.1)
    return value


def unprivileged_owner(folder):
    """PostgreSQL and PgBouncer refuse to run as root."""
    if not (hasattr(os, "geteuid") and os.geteuid() == 0):
        return None
    shutil.chown(folder, "postgres")
    return "postgres"


class Postgres:
    """`url` has no database name."""

    def __init__(self, folder):
        on_debian = max(Path("/usr/lib/postgresql").glob("*/bin"), default="")
        initdb = shutil.which("initdb") or shutil.which("initdb", path=on_debian)
        require(initdb, "PostgreSQL is not installed")
        self._programs, self._folder, self._port = Path(initdb).parent, folder, free_port()
        self.url = f"postgresql://menusim@127.0.0.1:{self._port}"
        self._user = unprivileged_owner(folder)
        self._run("initdb", "--auth=trust", "--username=menusim", "--encoding=UTF8", "--no-locale", "--no-sync")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def create_database(self, template="template0"):
        """The URL of a new database."""
        name = f"test_{uuid4().hex}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{self.url}/{name}"

    def drop_database(self, url):
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


class Daemon:
    """A program that stays in the foreground, and prints `READY` once it listens."""

    user = None

    def start(self):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self._process = subprocess.Popen(self.command, cwd=self.folder, user=self.user, **output)
        assert any(self.READY in line for line in self._process.stdout)

    def crash(self):
        self._process.kill()
        self._process.communicate()

    @contextmanager
    def frozen(self):
        """It accepts connections and answers nothing."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)


class PgBouncer(Daemon):
    """In transaction mode, before one database, with few enough connections to it that clients must share them."""

    READY = "process up"

    def __init__(self, folder, database_url):
        program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
        require(program, "PgBouncer is not installed")
        self.folder, self.user, self.command = folder, unprivileged_owner(folder), [program, "pgbouncer.ini"]
        target, port = urlsplit(database_url), free_port()
        self.url = f"postgresql://menusim@127.0.0.1:{port}/pooled"
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\npooled = host=127.0.0.1 port={target.port} dbname={target.path[1:]} user=menusim\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 4\nlog_connections = 0\nlog_disconnections = 0\n"
        )


class Redis(Daemon):
    """It keeps nothing on disk, so it always starts empty."""

    READY = "Ready to accept"

    def __init__(self, folder):
        require(shutil.which("redis-server"), "Redis is not installed")
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class TlsRedis(Redis):
    """It also listens at `tls_port`, with a self-signed `certificate` for 127.0.0.1."""

    def __init__(self, folder):
        super().__init__(folder)
        self.certificate, self.tls_port = Path(folder, "certificate"), free_port()
        signing = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key -out certificate"
        names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(f"{signing} {names}".split(), cwd=folder, check=True, capture_output=True)
        files = "--tls-cert-file certificate --tls-key-file key --tls-auth-clients no"
        self.command += f"--tls-port {self.tls_port} {files}".split()


@contextmanager
def started(kind, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        service = kind(folder, *arguments)
        service.start()
        try:
            yield service
        finally:
            service.crash()


@contextmanager
def outage(service):
    service.crash()
    try:
        yield
    finally:
        service.start()


@pytest.fixture(scope="session")
def postgres():
    with started(Postgres) as service:
        yield service


@pytest.fixture(scope="session")
def redis():
    with started(Redis) as service:
        yield service
