"""python -m benchmarks [NAME ...] [--database sqlite postgresql] [--size small large]"""

import argparse
import json
import os
import subprocess
import sys
from importlib import import_module
from itertools import product
from pathlib import Path

from benchmarks.harness import Bench
from tests.support import servers

FOLDER = Path(__file__).parent


def source(name: str) -> str:
    return (FOLDER / f"{name}.py").read_text(encoding="utf-8")


def uses_database(name: str) -> bool:
    return "\nUSES_DATABASE = False" not in source(name)


def run_one(name: str, size: str) -> int:
    import django
    from django.core.management import call_command

    django.setup()
    if uses_database(name):
        call_command("migrate", verbosity=0, skip_checks=True)
    bench = Bench(large=size == "large")
    import_module(f"benchmarks.{name}").run(bench)
    return bool(bench.missed)


def main() -> int:
    known = sorted(path.stem for path in FOLDER.glob("*.py") if "\ndef run(" in source(path.stem))
    parser = argparse.ArgumentParser(description=f"The benchmarks are: {', '.join(known)}.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all")
    parser.add_argument("--database", nargs="+", choices=servers.DATABASES, default=["sqlite", "postgresql"])
    parser.add_argument("--size", nargs="+", choices=["small", "large"], default=["small", "large"])
    parser.add_argument("--atomic-requests", action="store_true", help="as in Django's settings")
    parser.add_argument("--durable", action="store_true", help="let the database wait for the disk")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if options.inside:
        return run_one(options.names[0], options.size[0])
    failed = False
    for name, size in product(options.names or known, options.size):
        for database in options.database if uses_database(name) else ["sqlite"]:
            print(f"{name}, {size}" + f", {database}" * uses_database(name), flush=True)
            # Each gets a new database and a new process, so that none warms a cache for another.
            with servers.DATABASES[database](options.durable) as settings:
                settings["ATOMIC_REQUESTS"] = options.atomic_requests
                site = {
                    "DJANGO_SETTINGS_MODULE": "tests.settings",
                    "TEST_DATABASE_SETTINGS": json.dumps(settings),
                }
                command = [sys.executable, "-m", "benchmarks", name, "--size", size, "--inside"]
                failed |= subprocess.run(command, env=os.environ | site, check=False).returncode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())
