"""Celery tasks. Each is safe to deliver twice, and none needs a result backend."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from celery import shared_task

from mastery_app import conf
from mastery_app.changes import sending
from mastery_app.models import Course
from mastery_app.nightly import runner
from mastery_app.storage import jobs, leases

logger = logging.getLogger(__name__)

_RELIABLE = {
    "bind": True,
    "acks_late": True,
    "reject_on_worker_lost": True,
    "ignore_result": True,
    "max_retries": None,  # a retry only waits for a lease, and the lease counts the attempts
}


@contextmanager
def _later_if_held(task: Any) -> Iterator[None]:
    """This may be the last copy of the message, and the process that holds the lease may yet die."""
    try:
        yield
    except leases.HeldError:
        raise task.retry(countdown=conf.WORKER_TIMEOUT() / 2) from None


def _leased(task: Any, work: Callable[[], object], give_up: Callable[[str], object]) -> None:
    with _later_if_held(task):
        leases.run(f"task:{task.request.id or uuid4()}", work, give_up)


@shared_task(name="mastery_app.nightly", **_RELIABLE)
def nightly_job(task: Any) -> None:
    _leased(task, runner.tidy_up, partial(logger.error, "Tidying up before the nightly runs failed. %s"))
    for course_id in runner.due_courses().values_list("pk", flat=True):
        nightly_course.delay(course_id)


@shared_task(name="mastery_app.nightly_course", **_RELIABLE)
def nightly_course(task: Any, course_id: int) -> None:
    if course := Course.objects.filter(pk=course_id).first():
        work = partial(runner.run_unless_deleted, course, _share_parts)
        _leased(task, work, partial(runner.fail_course, course))


def _share_parts(report_id: int, part_ids: list[int]) -> None:
    for part_id in part_ids:
        nightly_part.delay(report_id, part_id)


@shared_task(name="mastery_app.nightly_part", **_RELIABLE)
def nightly_part(task: Any, report_id: int, part_id: int) -> None:
    _leased(task, partial(runner.run_part, report_id, part_id), partial(runner.fail, report_id))


@shared_task(name="mastery_app.run_job", **_RELIABLE)
def run_job(task: Any, job_id: int) -> None:
    with _later_if_held(task):
        jobs.run(job_id)


@shared_task(name="mastery_app.send_grades", **_RELIABLE)
def send_grades(task: Any) -> None:
    """A site whose gradebook cannot wait for the night schedules it every few minutes."""
    work = partial(sending.send_open, Course.objects.all())
    with suppress(leases.HeldError):  # the last one is still at work
        leases.run("send_grades", work, partial(logger.error, "Sending grades failed. %s"))
