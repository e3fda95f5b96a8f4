"""Throwaway servers on loopback, for tests and benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

# These servers refuse to run as root.
_UNPRIVILEGED = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


class NotInstalledError(Exception):
    pass


def program(*names):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    for name in names:
        if found := shutil.which(name, path=os.pathsep.join(folders)):
            return str(Path(found).resolve() if name == "postgres" else found)
    raise NotInstalledError(f"{names[0]} is not installed")


def chromium():
    """The headless shell is the same engine without the browser's own windows, and so a third cheaper."""
    return program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up after {seconds} s.")
        time.sleep(0.05)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, is_ready, *, stop=signal.SIGKILL, **options):
    """Start a process in a group of its own, wait for `is_ready(output)`, and end the group afterwards."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **options)
        process.output = lambda: Path(log.name).read_text(errors="replace")
        try:
            wait_until(lambda: process.poll() is not None or is_ready(process.output()))
            if process.poll() is not None:
                raise RuntimeError(f"{command[0]} stopped:\n{process.output()}")
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, stop)
            process.wait()


@contextmanager
def _data_folder():
    with tempfile.TemporaryDirectory(prefix="mastery-", ignore_cleanup_errors=True) as folder:
        if _UNPRIVILEGED:
            shutil.chown(folder, _UNPRIVILEGED)
        yield folder


@contextmanager
def sqlite(durable=False):
    with tempfile.TemporaryDirectory(prefix="mastery-") as folder:
        options = {} if durable else {"init_command": "PRAGMA synchronous=OFF"}
        yield {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/db.sqlite3", "OPTIONS": options}


@contextmanager
def postgresql(durable=False):
    """Yields an entry for Django's DATABASES."""
    server, port = Path(program("postgres")), free_port()
    initdb = server.with_name("initdb") if server.with_name("initdb").exists() else program("initdb")
    with _data_folder() as folder:
        how = {"user": _UNPRIVILEGED, "cwd": folder}
        create = [
            initdb,
            "-D",
            folder,
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
            "--no-locale",
        ]
        subprocess.run(create, check=True, capture_output=True, **how)
        start = [server, "-D", folder, "-p", str(port), "-h", "127.0.0.1", "-k", folder] + ["-F"] * (
            not durable
        )
        with running(start, lambda log: "ready to accept" in log, stop=signal.SIGQUIT, **how):
            address = {"HOST": "127.0.0.1", "PORT": port, "USER": "postgres"}
            yield {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", **address}


@contextmanager
def mariadb(durable=False):
    if not find_spec("MySQLdb"):
        raise NotInstalledError("mysqlclient is not installed")
    server, install, port = program("mariadbd"), program("mariadb-install-db"), free_port()
    with _data_folder() as folder:
        how = {"user": _UNPRIVILEGED, "cwd": folder}
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=16M"]
        common += [f"--tmpdir={folder}"]  # at its start, a server deletes any other's temporary tables
        common += ["--character-set-server=utf8mb4", f"--innodb-flush-log-at-trx-commit={int(durable)}"]
        subprocess.run(
            [install, *common, "--auth-root-authentication-method=normal"],
            check=True,
            capture_output=True,
            **how,
        )
        start = [server, *common, f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"]
        start += [] if durable else ["--debug-no-sync"]
        with running(start, lambda log: "ready for connections" in log, **how):
            address = {"HOST": "127.0.0.1", "PORT": port, "USER": "root", "OPTIONS": {"charset": "utf8mb4"}}
            yield {"ENGINE": "django.db.backends.mysql", "NAME": "test", **address}


DATABASES = {"sqlite": sqlite, "postgresql": postgresql, "mariadb": mariadb}


@contextmanager
def redis():
    """Yields the broker's URL."""
    port = free_port()
    start = [program("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with running(start, lambda log: listens(port), cwd=tempfile.gettempdir()):
        yield f"redis://127.0.0.1:{port}/0"
