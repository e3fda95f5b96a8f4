"""Uploaded files wait in the database until a job checks or imports them."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from tempfile import TemporaryFile
from typing import IO, Any

from django.db import connection, connections
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from mastery_app import catalog
from mastery_app.core.errors import MasteryError
from mastery_app.importers import runs, undoing
from mastery_app.importers.options import Options
from mastery_app.importers.reading.source import MEGABYTE, BadFileError, OnProgress
from mastery_app.models import Course, Import, Job, UploadPart
from mastery_app.storage import bulk, handlers, jobs, locks

KEPT_FOR = timedelta(days=1)
CORRECTABLE = "correctable"  # in `Import.changes`: its options can be changed, so a refusal keeps the file
_SECONDS_BETWEEN_REPORTS = 0.5
_FIRST_PARTS = 9  # hold a `Source.head` in any encoding


def keep(
    file: Any, course_key: str, kind: str, options: Options, actor: Any, *, correctable: bool = False
) -> Import:
    """The course is created if need be."""
    found = Course.objects.filter(key=course_key).first()
    notes = {"made_course": not found, CORRECTABLE: correctable}

    def work() -> Import:
        record = Import.objects.create(
            course=found or catalog.locked_course(course_key),
            file_name=file.name[:255],
            kind=kind,
            options=asdict(options),
            actor=actor,
            changes={name: True for name, holds in notes.items() if holds},
        )
        file.seek(0)
        while data := file.read(MEGABYTE):
            UploadPart.objects.create(record=record, data=data)
        return record

    discard_stale()
    return locks.retrying(work)


def discard_stale() -> None:
    """An upload holds more about learners than we use, so none stays for long."""
    stale = Import.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    _discard(UploadPart.objects.filter(record__in=stale))
    for record in stale.filter(
        status__in=Import.WAITING, changes__has_key="made_course", course__deleted=False
    ):
        discard(record)


def read_as(record: Import, kind: str, options: Options) -> None:
    """What an earlier check found no longer holds."""
    anew: dict[str, Any] = {"status": Import.Status.UPLOADED, "summary": {}, "job": None}
    waiting = Import.objects.filter(pk=record.pk, status__in=Import.WAITING)
    locks.retrying(lambda: waiting.update(kind=kind, options=asdict(options), **anew))


def discard(record: Import) -> None:
    made_course = record.changes.get("made_course")

    def work() -> None:
        locks.lock_course(record.course)  # a job may be importing it
        _discard(record.parts.all())
        discarded, _by_model = Import.objects.filter(pk=record.pk, status__in=Import.WAITING).delete()
        if discarded and made_course:
            undoing.unused(Course.objects.filter(pk=record.course_id, name="")).delete()

    locks.retrying(work)


def _discard(parts: Any) -> None:
    locks.retrying(lambda: bulk.delete(parts))


def start(record: Import, step: str, actor: Any) -> Job:
    """`step` is "check", "import" or "undo"."""
    title = {"check": _("Check %s"), "import": _("Import %s"), "undo": _("Undo the import of %s")}[step]
    how = {"number": record.pk, "step": step, "language": translation.get_language()}

    def work() -> Job:
        job = jobs.submit(carry_out, title=title % record, course=record.course, actor=actor, **how)
        Import.objects.filter(pk=record.pk).update(job=job)
        return job

    return locks.retrying(work)


@handlers.named("upload")
def carry_out(job: Job) -> str:
    step = job.payload["step"]
    with translation.override(job.payload["language"]):
        record = Import.objects.filter(pk=job.payload["number"]).first()
        if record is None:
            raise MasteryError(_("This upload has been discarded."))
        if step == "undo" and record.status != Import.Status.UNDONE:
            runs.undo(record.course, record.pk, actor=job.actor)
        elif step != "undo" and record.status in Import.WAITING:
            _import(job, record, dry_run=step == "check")
        record.refresh_from_db()
        if record.status not in Import.WAITING:
            _discard(record.parts.all())
        return record.get_status_display()


def _import(job: Job, record: Import, *, dry_run: bool) -> None:
    waiting = Import.objects.filter(pk=record.pk, status__in=Import.WAITING)
    is_correctable = CORRECTABLE in record.changes
    try:
        with _assembled(record) as file, _reporting(job) as progress:
            options = Options(**record.options)
            runs.run(
                file, record, record.course.key, options, [record.kind], dry_run=dry_run, progress=progress
            )
    except runs.AlreadyImportedError:
        return
    except MasteryError as error:
        for refused in waiting.filter(changes__has_key="made_course"):
            locks.retrying(lambda: Job.objects.filter(pk=job.pk).update(course=None))  # its message stays
            discard(refused)
        if isinstance(error, BadFileError) and not is_correctable:
            _discard(UploadPart.objects.filter(record=job.payload["number"]))
        raise
    if dry_run and is_correctable and record.status == Import.Status.UNCHANGED:
        record.status, record.summary["is_nothing_new"] = Import.Status.CHECKED, True
    locks.retrying(lambda: waiting.update(status=record.status, format=record.format, summary=record.summary))


@contextmanager
def beginning(record: Import) -> Iterator[IO[bytes]]:
    """Enough of the file to show its first rows. For a workbook that is all of it."""
    with _assembled(record, _FIRST_PARTS) as file:
        file.seek(0)
        if not (file.read(2) == b"PK" and record.parts.count() > _FIRST_PARTS):
            yield file
            return
    with _assembled(record) as file:
        yield file


@contextmanager
def _assembled(record: Import, most_parts: int | None = None) -> Iterator[IO[bytes]]:
    parts = list(record.parts.order_by("pk").values_list("pk", flat=True)[:most_parts])
    with TemporaryFile() as file:
        for pk in parts or [0]:
            data = UploadPart.objects.filter(pk=pk).values_list("data", flat=True).first()
            if data is None:
                raise MasteryError(_("The file is no longer kept. Upload it again."))
            file.write(data)
        yield file


@contextmanager
def _reporting(job: Job) -> Iterator[OnProgress]:
    """Another thread has another connection, and so is seen while the import's transaction is open."""
    due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    def report(share: float) -> None:
        nonlocal due
        is_locked = connection.vendor == "sqlite" and connection.in_atomic_block
        if time.monotonic() >= due and not is_locked:
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            reporter.submit(jobs.report_progress, job, share)

    with ThreadPoolExecutor(max_workers=1) as reporter:
        try:
            yield report
        finally:
            reporter.submit(connections.close_all)
