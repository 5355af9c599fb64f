"""A real PostgreSQL with pgvector, from conda-forge."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.broker import free_port
from tests.support.programs import conda_environment


class Postgres:
    """It refuses to run as root, and another user cannot enter root's home: so it lives in /tmp."""

    def __init__(self, *settings):
        self.folder = Path(tempfile.mkdtemp(prefix="cutline-postgresql-"))
        self.user = "nobody" if os.geteuid() == 0 else None
        self.port = free_port()
        self.settings = [
            f"port={self.port}",
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            *settings,
        ]

    def __enter__(self):
        self.programs = conda_environment("programs", "postgresql", "pgvector", parent=self.folder)
        if self.user:
            shutil.chown(self.folder, self.user)
        self.run("initdb", "--username=cutline", "--auth=trust", "--no-sync", "--locale=C")
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def run(self, program, *arguments):
        command = [self.programs / "bin" / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = " ".join(f"-c {setting}" for setting in self.settings)
        self.run("pg_ctl", "start", "--log", self.folder / "log", "--options", options)

    def kill(self):
        """As a crash: the next start recovers from the log."""
        self.run("pg_ctl", "stop", "--mode=immediate")

    def url(self, database):
        return f"postgresql://cutline:hunter2@127.0.0.1:{self.port}/{database}"

    def database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        return self.url(name)
