"""A real PostgreSQL server on loopback, which gives each test a database of its own."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from memagen.store.database import Store

_SPEED = "-c fsync=off -c synchronous_commit=off -c full_page_writes=off -c autovacuum=off"


def programs():
    """The folder of the server's programs, which Debian keeps off PATH, or None."""
    found = [shutil.which("pg_ctl"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))]
    return next((Path(each).parent for each in found if each), None)


class Postgres:
    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="memagen-postgres-"))
        self._numbers = itertools.count()
        self._user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._run(
            "initdb", "--username=memagen", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        options = f"-h 127.0.0.1 -p {self._port} -k '' {_SPEED}"
        self._run("pg_ctl", "--wait", "--log=log", f"--options={options}", "start")
        self._admin = psycopg.connect(self._url("postgres"), autocommit=True)
        self._admin.execute("CREATE DATABASE prepared")
        Store.open(self._url("prepared")).close()
        return self

    def __exit__(self, *_):
        self._admin.close()
        self._run("pg_ctl", "--mode=immediate", "stop")
        shutil.rmtree(self._folder)

    @contextmanager
    def database(self, template="prepared"):
        """Gives a URL. The database has Memagen's tables, unless it is made from "template0"."""
        name = f"test_{next(self._numbers)}"
        self._admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield self._url(name)
        finally:
            self._admin.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://memagen@127.0.0.1:{self._port}/{name}"

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
