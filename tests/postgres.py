"""A real PostgreSQL server, in a folder and on a port of its own."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import psycopg

from watchdog.config.database import parse_location
from watchdog.store.database import Database

PASSWORD = "tooth-and-nail"
# Its time zone is not ours, as a user's may be.
_SETTINGS = {
    "fsync": "off",
    "timezone": "Asia/Kolkata",
    "shared_buffers": "32MB",
    "unix_socket_directories": "",
}


def programs():
    """The folder of the server's programs, if they are installed."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


def location(url):
    return parse_location(url, Path())


class Server:
    def __init__(self):
        self._folder, self._names = Path(tempfile.mkdtemp(prefix="watchdog-postgres-")), count()
        self._options = {"cwd": self._folder}
        (password := self._folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # as whom it refuses to run
            nobody = pwd.getpwnam("nobody")
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self._folder, password):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        initdb = "--no-sync --no-locale --encoding=UTF8 --username=watchdog --auth=md5 --pwfile=password data"
        subprocess.run(
            [programs() / "initdb", *initdb.split()], check=True, stdout=subprocess.DEVNULL, **self._options
        )
        self.start()
        self.sql("CREATE DATABASE migrated")
        with closing(Database(location(self.url("migrated")))):
            pass

    def start(self):
        settings = _SETTINGS | {"listen_addresses": "127.0.0.1", "port": self.port}
        command = [
            programs() / "postgres",
            "-D",
            "data",
            *(f"--{key}={value}" for key, value in settings.items()),
        ]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, stderr=log, **self._options)
        while self._process.poll() is None:
            with suppress(psycopg.OperationalError):
                return self.sql("SELECT 1")
            time.sleep(0.02)
        raise RuntimeError((self._folder / "log").read_text())

    def stop(self):
        self._process.send_signal(signal.SIGINT)  # without waiting for its clients
        self._process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, name):
        return f"postgresql://watchdog:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def create(self, how="TEMPLATE migrated"):
        """The URL of a new database."""
        self.sql(f"CREATE DATABASE {(name := f'test_{next(self._names)}')} {how}")
        return self.url(name)

    def drop(self, url):
        self.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def sql(self, statement):
        return run_sql(self.url("postgres"), statement)


def run_sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []
