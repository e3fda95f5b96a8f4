"""Hand long work to a Celery worker, or do it here where the site has no broker."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from mastery_app.core.errors import MasteryError, describe_error
from mastery_app.models import Course, Job
from mastery_app.storage import handlers, leases, locks, primary

logger = logging.getLogger(__name__)

BROKER_TIMEOUT = 2  # seconds
# By then Redis has delivered a dead worker's task again, unless there is no broker or it has lost the task.
ABANDONED_AFTER = 3 * 3600

# One of `handlers.named` that returns a sentence for the person waiting. A worker that dies is replaced,
# so it must be safe to run again.
Handler = Callable[[Job], str]


def submit(handler: Handler, *, title: str, course: Course | None, actor: Any = None, **payload: Any) -> Job:
    """The job starts on commit. If the broker does not answer, it fails within seconds and says so."""
    job = Job.objects.create(
        title=title[:255],
        handler=handlers.name_of(handler),
        payload=payload,
        course=course,
        actor_id=getattr(actor, "pk", actor),
    )
    transaction.on_commit(lambda: _start(job))
    return job


def _start(job: Job) -> None:
    from celery import current_app

    if (
        not current_app.conf.broker_write_url and not current_app.conf.broker_url
    ) or current_app.conf.task_always_eager:
        try:
            run(job.pk)
        except leases.HeldError:
            _finish(job.pk, Job.Status.FAILED, _("The database was busy, so nothing was started."))
    else:
        try:
            _send(current_app, job.pk)
        except Exception as error:
            logger.exception("Could not reach the Celery broker.")
            problem = _("The task queue did not answer, so nothing was started. Is Redis running? (%s)")
            _finish(job.pk, Job.Status.FAILED, problem % type(error).__name__)
    with suppress(Job.DoesNotExist):  # it went with its course
        job.refresh_from_db()


def _send(app: Any, job_id: int) -> None:
    impatient = {"socket_timeout": BROKER_TIMEOUT, "socket_connect_timeout": BROKER_TIMEOUT, "max_retries": 0}
    with app.connection_for_write(connect_timeout=BROKER_TIMEOUT, transport_options=impatient) as broker:
        broker.ensure_connection(max_retries=0)
        app.send_task("mastery_app.run_job", [job_id], connection=broker, retry=False, ignore_result=True)


def run(job_id: int) -> None:
    """Raises `leases.HeldError` while another process may be running the job."""
    leases.run(_lease_name(job_id), partial(_run, job_id), partial(_finish, job_id, Job.Status.FAILED))


def fail_abandoned() -> None:
    """End the jobs whose process has died, and that no worker has taken over."""
    silent = leases.silent_for(ABANDONED_AFTER)
    names = set(silent.values_list("name", flat=True))
    for pk in Job.objects.filter(status=Job.Status.RUNNING).values_list("pk", flat=True):
        if _lease_name(pk) in names:
            _finish(pk, Job.Status.FAILED, _("The process that ran this job was stopped. Start it again."))
    locks.retrying(silent.delete)


def _lease_name(job_id: int) -> str:
    return f"job:{job_id}"


@primary.reading()
def _run(job_id: int) -> None:
    unfinished = Job.objects.filter(pk=job_id, finished_at=None)
    locks.retrying(lambda: unfinished.update(status=Job.Status.RUNNING))
    if (job := unfinished.first()) is None:
        return
    try:
        message = handlers.get(job.handler)(job)
    except MasteryError as error:
        _finish(job_id, Job.Status.FAILED, str(error))
    except Exception as error:
        logger.exception("The job %r failed.", job.title)
        _finish(job_id, Job.Status.FAILED, describe_error(error))
    else:
        _finish(job_id, Job.Status.DONE, message)


def report_progress(job: Job, share_done: float) -> None:
    """Others see it only if it is called outside a transaction."""
    Job.objects.filter(pk=job.pk).update(share_done=share_done)


def _finish(job_id: int, status: str, message: str) -> None:
    unfinished = Job.objects.filter(pk=job_id, finished_at=None)
    locks.retrying(
        lambda: unfinished.update(status=status, message=message, share_done=1, finished_at=timezone.now())
    )
