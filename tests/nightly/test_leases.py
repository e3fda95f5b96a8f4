"""What becomes of work whose process has died. tests/faults/test_workers.py kills real ones."""

import pytest

from mastery_app import api, tasks
from mastery_app.core.times import SECOND
from mastery_app.models import Course, Job, Lease, Report
from mastery_app.models.fields import now_microseconds
from mastery_app.nightly import runner
from mastery_app.storage import jobs, leases
from tests.nightly.held import planned


def left_behind(name, seconds_ago, attempts=1):
    Lease.objects.create(name=name, attempts=attempts, renewed_at=now_microseconds() - seconds_ago * SECOND)


def running_job(seconds_ago):
    job = Job.objects.create(title="Run now", handler="nightly", status=Job.Status.RUNNING)
    left_behind(f"job:{job.pk}", seconds_ago)
    return job.pk


def statuses():
    return list(Job.objects.order_by("pk").values_list("status", flat=True))


def test_only_a_silent_workers_job_is_taken_over(db):
    with pytest.raises(leases.HeldError):
        jobs.run(running_job(100))
    jobs.run(running_job(130))
    assert (statuses(), Lease.objects.count()) == (["running", "done"], 1)


def test_the_night_ends_a_job_that_nobody_took_over(db):
    for hours in (1, 4):
        running_job(hours * 3600)
    runner.tidy_up()
    assert (statuses(), Lease.objects.count()) == (["running", "failed"], 1)


def test_a_part_that_killed_three_workers_fails_its_run(db):
    for component in "xy":
        api.record_answer(learner="ann", course="alg", item=component, score=1, components=[component])
    run, parts = planned(Course.objects.get())
    left_behind("task:a", 130, attempts=3)
    tasks.nightly_part.apply([run.pk, parts[0]], task_id="a", throw=True)
    report = Report.objects.get()
    assert (report.status, "3 times" in report.error, Lease.objects.count()) == ("failed", True, 0)
