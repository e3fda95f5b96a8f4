"""Ten times the data on PostgreSQL: the imports, the nightly job, and a second worker."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import events, imports
from benchmarks.harness import Bench
from tests.support import servers
from tests.support.site import Site

USES_DATABASE = False  # it starts its own

ANALYSE = "from benchmarks.courses import analyse_tables; analyse_tables()"
THROUGH_WORKERS = """
import time
from tests.support.celery_app import app
from tests.support.servers import wait_until
models.Report.outdate(models.Course.objects.get())  # so that nothing is reused
finished = models.Report.objects.exclude(status="running")
before, started = finished.count(), time.perf_counter()
app.send_task("mastery_app.nightly")
wait_until(lambda: time.sleep(0.2) or finished.count() > before, seconds=3600)
assert finished.latest("pk").status == "published"
print(time.perf_counter() - started)
"""


def command(site: Site, *arguments: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in megabytes."""
    started = perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "django", *map(str, arguments), "-v0"], env=site.environment
    )
    _pid, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{arguments[0]} failed.")
    return perf_counter() - started, usage.ru_maxrss / 1024


def costs(site: Site, rows: int) -> dict[str, tuple[float, float]]:
    site.manage("migrate")
    found = {}
    with TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for what, writer, name in (
            ("importing answers", imports, "mastery_import"),
            ("importing events", events, "course_metrics_import"),
        ):
            # In a process of its own: a child's peak memory starts from its parent's.
            site.python(
                f"import pathlib, {writer.__name__} as b; b.write_file(pathlib.Path({str(path)!r}), {rows})"
            )
            found[what] = command(site, name, path, "--course", "c")
    site.python(ANALYSE)
    return found | {"the nightly job": command(site, "mastery_nightly")}


def with_workers(site: Site, count: int) -> float:
    with ExitStack() as stack:
        for number in range(count):
            stack.enter_context(site.worker("--concurrency=1", f"--hostname=worker{number}"))
        return site.python(THROUGH_WORKERS)


def run(bench: Bench) -> None:
    rows = bench.size(100_000, 1_000_000)
    with servers.postgresql() as database:
        before = costs(Site(database), rows)
    with servers.postgresql() as database, servers.redis() as broker:
        site = Site(database, CELERY_BROKER_URL=broker)
        for what, (seconds, megabytes) in costs(site, 10 * rows).items():
            bench.ratio(f"{what} at {10 * rows:,}", seconds, f"{rows:,}", before[what][0], at_most=12)
            bench.figure("  its peak memory", megabytes, "MB", at_most=1024)
        bench.ratio("two workers", with_workers(site, 2), "one", with_workers(site, 1), at_most=1 / 1.6)
