"""Run the nightly job for a course: plan its parts, compute them, and publish the report whole.

Every stage may run twice, and at the same time as itself: it computes without taking a lock, and only
the first to mark the stage as done stores its output. So a killed worker or a repeated task needs no
clean-up, and a second run simply joins the one that is open.
"""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from mastery_app import catalog, conf
from mastery_app.catalog import roster
from mastery_app.changes import history, sending, upgrade
from mastery_app.core.errors import MasteryError, describe_error
from mastery_app.core.json_data import plain
from mastery_app.importers import uploads
from mastery_app.models import Course, Job, Part, PendingCall, Report, Section, StepResult, Submission
from mastery_app.nightly import leftovers, reports
from mastery_app.nightly.steps import Output, Step, fingerprint_of, registered_steps
from mastery_app.progress import refolding
from mastery_app.storage import bulk, handlers, jobs, locks, pending, primary

logger = logging.getLogger(__name__)

LEASE = timedelta(hours=6)
# A call that has failed this often waits for someone to look at it.
MOST_RETRIES = 5

Dispatch = Callable[[int, list[int]], None]
Steps = Callable[[str], Step]  # by name


@primary.reading()
def run(course: Course, dispatch: Dispatch | None = None) -> Report:
    """Bring the course's report up to date. A failure is recorded on the report that is returned.

    `dispatch` takes a report's id and its parts' ids, and has workers call `run_part` for each. It is used
    if a step has several parts, and the report may then still be running on return.
    """
    report, is_new = _open(course)
    if not is_new and (report.outdated or not _is_current(report)):
        # The open run saw older data. See it through, since its worker may be dead, and start afresh.
        _carry_out(report, None)
        report, is_new = _open(course)
    _carry_out(report, dispatch)
    report.refresh_from_db()
    report.course = course  # which may be deleted before the caller has named it
    return report


def run_unless_deleted(course: Course, dispatch: Dispatch | None = None) -> Report | None:
    """As `run`, but it raises nothing. A run that could not even be recorded gives an unsaved report."""
    try:
        report = run(course, dispatch)
    except Exception as error:
        _log_failure(course)
        report = Report(course=course, status=Report.Status.FAILED, error=describe_error(error))
    return report if _exists(course) else None


def fail(report_id: int, reason: str) -> None:
    _close(_running(report_id), Report.Status.FAILED, reason)


def fail_course(course: Course, reason: str) -> None:
    fail(_open(course)[0].pk, reason)


@primary.reading()
def run_part(report_id: int, part_id: int) -> None:
    """Compute one part, if it is still wanted, and publish the report if no other is left."""
    report = _running(report_id).select_related("course").first()
    if report is not None:
        _run_part(report, _steps(report), part_id)


def _run_part(report: Report, steps: Steps, part_id: int) -> None:
    with _recording_failure(report):
        todo = Part.objects.filter(pk=part_id, done=False)
        part = todo.select_related("result").first()
        if part:
            with bulk.reading_a_slice():
                output = steps(part.result.step).compute(part.argument)
            _store_once(part.result, output, lambda: todo.update(done=True))
        unfinished = set(_parts_left(report).values_list("result", flat=True))
        # At once, while other workers go on with the parts of later steps.
        if part and part.result_id not in unfinished:
            _combine(steps, part.result)
        if not unfinished and report.results.exists():
            _publish(report, steps)


def tidy_up() -> None:
    """The part of the night that belongs to no course."""
    jobs.fail_abandoned()
    uploads.discard_stale()
    leftovers.tidy_up()
    Submission.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()
    Job.objects.filter(finished_at__lt=_retained_since()).delete()  # an error may quote a learner's name
    # No course's run would retry a call whose course is not known, is archived, or does not exist yet.
    calls = PendingCall.objects.filter(failures__lt=MOST_RETRIES)
    pending.retry(calls.exclude(course_key__in=due_courses().order_by().values("key")))
    refolding.finish_for_reading(Course.objects.filter(archived=True))
    sending.send_open(Course.objects.filter(archived=True))


def _retained_since() -> datetime:
    return timezone.now() - timedelta(days=conf.REPORT_RETENTION_DAYS())


def _running(report_id: int) -> QuerySet[Report]:
    return Report.objects.filter(pk=report_id, status=Report.Status.RUNNING)


def _parts_left(report: Report) -> QuerySet[Part]:
    return Part.objects.filter(result__reports=report, done=False).order_by("pk")


def _steps(report: Report) -> Steps:
    """Each is made once, and they share a memory."""
    memory: dict[str, Any] = {}
    return cache(lambda name: registered_steps()[name].sharing(report.course, memory))


def _open(course: Course) -> tuple[Report, bool]:
    while True:
        if report := Report.objects.filter(running_for=course).select_related("course").first():
            if report.started_at >= timezone.now() - LEASE:
                return report, False
            expired = Report.objects.filter(pk=report.pk, running_for=course)
            _close(expired, Report.Status.FAILED, "The run never finished. Its worker may have been stopped.")
        try:
            return locks.retrying(lambda: _begin(course)), True
        except IntegrityError:
            Course.objects.get(pk=course.pk)  # another run got there first, unless the course is gone


def _begin(course: Course) -> Report:
    reports.hold(course)  # or a change under way would miss this run when it marks the reports as outdated
    return Report.objects.create(course_id=course.pk, running_for=course)


def _close(runs: QuerySet[Report], status: str, error: str = "") -> int:
    return locks.retrying(
        lambda: runs.update(status=status, running_for=None, finished_at=timezone.now(), error=error)
    )


@contextmanager
def _recording_failure(report: Report) -> Iterator[None]:
    # Stored figures are read in many languages, so they must not depend on the one active now.
    try:
        with translation.override(None):
            yield
    except Exception as error:
        _log_failure(report.course)
        fail(report.pk, describe_error(error))


def _log_failure(course: Course) -> None:
    if _exists(course):
        logger.exception("The nightly run for course %r failed.", course.key)


def _exists(course: Course) -> bool:
    return Course.objects.filter(pk=course.pk).exists()


def _carry_out(report: Report, dispatch: Dispatch | None) -> None:
    steps = _steps(report)
    with _recording_failure(report):
        if not report.results.exists():
            _plan(report, steps)
    results = dict(_parts_left(report).values_list("pk", "result"))
    parts = list(results)
    if dispatch and _is_worth_sharing(results):
        dispatch(report.pk, _unsplit_first(results))
        return
    for part in parts or [0]:  # with none left, publishing may still be
        if _running(report.pk).exists():
            _run_part(report, steps, part)


def _is_worth_sharing(results: dict[int, int]) -> bool:
    """Given each part's result. Unless a step is split, one worker does better: it reads only once."""
    return len(results) > len(set(results.values()))


def _unsplit_first(results: dict[int, int]) -> list[int]:
    """A step in one part may be long. Begun last, it would leave every other worker idle."""
    sizes = Counter(results.values())
    return sorted(results, key=lambda part: sizes[results[part]] > 1)


def _is_current(report: Report) -> bool:
    steps = _steps(report)
    with _recording_failure(report):
        return all(r.fingerprint == fingerprint_of(steps(r.step).inputs()) for r in report.results.all())
    return False


def _plan(report: Report, steps: Steps) -> None:
    upgrade.finish(report.course)
    pending.retry(PendingCall.objects.filter(course_key=report.course.key, failures__lt=MOST_RETRIES))
    roster.admit(report.course)
    history.heal(report.course)
    sending.send_changed(report.course)
    report.course.refresh_from_db()
    last = reports.latest(report.course)
    reusable = {(r.step, r.fingerprint): r for r in last.results.all()} if last and not last.outdated else {}
    reused, plans = [], []
    for name in registered_steps():
        step = steps(name)
        fingerprint = fingerprint_of(step.inputs())
        if (name, fingerprint) in reusable:
            reused.append(reusable[name, fingerprint])
        else:
            plans.append((name, fingerprint, step.parts()))

    def save() -> None:
        if not _running(report.pk).update(error="") or report.results.exists():  # the update is the lock
            return
        made, parts = [], []
        for name, fingerprint, arguments in plans:
            made.append(StepResult.objects.create(course=report.course, step=name, fingerprint=fingerprint))
            parts += [Part(result=made[-1], argument=argument) for argument in arguments]
        report.results.add(*reused, *made)
        Part.objects.bulk_create(parts)

    locks.retrying(save)


def _store_once(result: StepResult, output: Output, claim: Callable[[], int]) -> None:
    sections = _as_sections(output)
    locks.retrying(lambda: _store(result, sections, output) if claim() else None)


def _as_sections(output: Output) -> list[tuple[str, str, str]]:
    return [
        (name, str(key), json.dumps(plain(data)))
        for name, by_key in output.sections.items()
        for key, data in by_key.items()
    ]


def _store(result: StepResult, sections: list[tuple[str, str, str]], output: Output) -> None:
    rows = ((result.pk, *section) for section in sections)
    bulk.insert_rows(Section, ("result", "name", "key", "data"), rows)
    if not output.is_reusable:
        StepResult.objects.filter(pk=result.pk).update(fingerprint="")
    if output.store:
        output.store(result)


def _combine(steps: Steps, result: StepResult) -> None:
    output = steps(result.step).combine(reports.Sections([result]))
    unfinished = StepResult.objects.filter(pk=result.pk, complete=False)
    _store_once(result, output, lambda: unfinished.update(complete=True))


def _publish(report: Report, steps: Steps) -> None:
    results = list(report.results.order_by("pk"))
    for result in results:
        if not result.complete:
            _combine(steps, result)
    outputs = {name: steps(name).refresh(reports.Sections(results)) for name in registered_steps()}

    def publish() -> None:
        if not _close(_running(report.pk), Report.Status.PUBLISHED):
            return
        report.refresh_from_db(fields=["outdated"])
        for name, output in outputs.items():
            if output.sections or output.store:
                tonight = report.results.create(course=report.course, step=name, complete=True)
                _store(tonight, _as_sections(output), output)
        for name in outputs:
            steps(name).on_publish(report)

    locks.retrying(publish)
    locks.retrying(lambda: _prune(report))


def _prune(newest: Report) -> None:
    """Old runs stay listed for a while. Only the last two good reports keep their figures."""
    older = newest.course.reports.filter(pk__lt=newest.pk).exclude(status=Report.Status.RUNNING)
    previous = older.filter(status=Report.Status.PUBLISHED).order_by("-pk").values_list("pk", flat=True)[:1]
    spent = older.exclude(pk__in=list(previous))  # a page may still be reading the previous one
    Report.results.through.objects.filter(report__in=spent).delete()
    StepResult.objects.filter(course=newest.course, reports=None).delete()
    spent.filter(started_at__lt=_retained_since()).delete()


def run_here(course_key: str | None) -> Iterator[Report]:
    """For one course, or for all, in this process. A course that fails or is deleted stops no other."""
    if course_key is None:
        tidy_up()
    courses = due_courses() if course_key is None else [catalog.existing_course(course_key)]
    return filter(None, map(run_unless_deleted, courses))


def due_courses() -> QuerySet[Course]:
    return Course.objects.filter(archived=False).order_by("pk")


def raise_for_failures(runs: Iterable[Report]) -> None:
    if failures := [f"{r.course.key}: {r.error}" for r in runs if r.status == Report.Status.FAILED]:
        raise MasteryError(
            "\n".join([_("These courses failed, and keep their last good report:"), *failures])
        )


@handlers.named("nightly")
def run_job(job: Job) -> str:
    """The "run now" button."""
    runs = list(run_here(job.course.key if job.course else None))
    raise_for_failures(runs)
    if any(report.outdated for report in runs):
        return _("The course changed while its report was computed. Run the report again.")
    return _("The reports are up to date.")
