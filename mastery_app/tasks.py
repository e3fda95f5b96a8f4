"""Celery tasks. Each is safe to deliver twice, and none needs a result backend."""

from celery import shared_task

from mastery_app.models import Course
from mastery_app.nightly import runner
from mastery_app.storage import jobs

_RELIABLE = {"acks_late": True, "reject_on_worker_lost": True, "ignore_result": True}


@shared_task(name="mastery_app.nightly", **_RELIABLE)
def nightly_job() -> None:
    runner.tidy_up()
    for course_id in Course.objects.order_by("pk").values_list("pk", flat=True):
        nightly_course.delay(course_id)


@shared_task(name="mastery_app.nightly_course", **_RELIABLE)
def nightly_course(course_id: int) -> None:
    if course := Course.objects.filter(pk=course_id).first():
        runner.run(course, _share_parts)


def _share_parts(report_id: int, part_ids: list[int]) -> None:
    for part_id in part_ids:
        nightly_part.delay(report_id, part_id)


@shared_task(name="mastery_app.nightly_part", **_RELIABLE)
def nightly_part(report_id: int, part_id: int) -> None:
    runner.run_part(report_id, part_id)


@shared_task(name="mastery_app.run_job", **_RELIABLE)
def run_job(job_id: int) -> None:
    jobs.run(job_id)
