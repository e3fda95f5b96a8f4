"""A backfill of ten times the rows, where each learner's rows are spread over the whole history."""

from django.core.management import call_command

from benchmarks import courses
from benchmarks.harness import Bench, seconds
from mastery_app import api
from mastery_app.models import Answer
from tests.support.busy import scenario
from tests.support.lms.models import Attempt

_ANSWERS_PER_LEARNER = 200


def run(bench: Bench) -> None:
    small = bench.size(30_000, 300_000)
    users = scenario.make_users(10 * small // _ANSWERS_PER_LEARNER)

    def backfill(size: int) -> float:
        name = f"past{size}"
        scenario.store_attempts(courses.simulate(size, size // _ANSWERS_PER_LEARNER, 100), users, name)
        api.connect(Attempt, scenario.adapter, name=name, history=Attempt.objects.filter(course=name).all)
        courses.analyse_tables()
        took = seconds(lambda: call_command("mastery_backfill", name, verbosity=0, skip_checks=True))
        assert Answer.objects.filter(origin=f"adapter:{name}").count() == size
        return took

    first = backfill(small)
    bench.ratio(f"a backfill of {10 * small:,} rows", backfill(10 * small), f"{small:,}", first, at_most=12)
