"""Throwaway PostgreSQL and Redis servers on free loopback ports."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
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


class Postgres:
    """`url` has no database name."""

    def __init__(self, folder):
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        require(initdb, "PostgreSQL is not installed")
        self._programs, self._folder, self._port = Path(initdb).parent, folder, free_port()
        self.url = f"postgresql://menusim@127.0.0.1:{self._port}"
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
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


class Redis:
    """It keeps nothing on disk, so it always starts empty."""

    def __init__(self, folder):
        require(shutil.which("redis-server"), "Redis is not installed")
        self._folder, self._port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self._process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.PIPE, text=True)
        assert any("Ready to accept" in line for line in self._process.stdout)

    def crash(self):
        self._process.kill()
        self._process.communicate()


@contextmanager
def started(kind):
    with tempfile.TemporaryDirectory() as folder:
        service = kind(folder)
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
