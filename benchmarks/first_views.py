"""What a page costs a web process that has served only the admin's list.

It then has Django's own parts loaded, but none of our templates, and no library that a page imports late.
"""

import json
import multiprocessing
import pickle
import subprocess
import sys
from statistics import median

import django
from django.conf import settings
from django.db import connections
from django.test import override_settings

from benchmarks.harness import Work, seconds

ROUNDS = 5


def measure(page: Work, yardstick: Work) -> tuple[float, float]:
    """The seconds of each. Both must be made by `visit`."""
    options = getattr(settings, "MASTERY", {})  # the benchmark may have overridden them
    command, works = [sys.executable, "-m", __name__], pickle.dumps((page, yardstick, options))
    done = subprocess.run(command, input=works, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def _one_round(page: Work, yardstick: Work) -> tuple[float, float]:
    yardstick()
    return seconds(page), seconds(yardstick)


def main() -> None:
    django.setup()
    page, yardstick, options = pickle.load(sys.stdin.buffer)
    override_settings(MASTERY=options).enable()
    yardstick()
    connections.close_all()
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as new_processes:
        rounds = [new_processes.apply(_one_round, (page, yardstick)) for _ in range(ROUNDS)]
    print(json.dumps([median(times) for times in zip(*rounds, strict=True)]))


if __name__ == "__main__":
    main()
