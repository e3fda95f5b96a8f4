"""How much a web process grows by opening every report, under gunicorn with 4 GB of address space."""

import os

from django.urls import reverse

from benchmarks.harness import Bench
from benchmarks.metrics import SHAPE
from benchmarks.yardsticks import signed_in
from tests.metrics.courses import night, simulated
from tests.support import web


def run(bench: Bench) -> None:
    course = simulated(learners=bench.size(200, 5_000), shape=SHAPE, cohorts=["a", "b"], external="points")
    night(course)
    with web.serving(os.environ, signed_in().session.session_key) as server:
        server.get(reverse("admin:auth_user_changelist"))
        before = server.megabytes()
        for address in web.reports(course.key, course.components.earliest("pk").key):
            server.get(address)
        bench.figure("growth after every report", server.megabytes() - before, "MB", at_most=60)
