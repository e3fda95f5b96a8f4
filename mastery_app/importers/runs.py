"""Import a file: recognise it, read all of it, then write all of it or nothing."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict
from importlib import import_module
from tempfile import TemporaryFile
from typing import IO, Any

from django.db import connection, transaction
from django.utils.translation import gettext as _

from mastery_app import catalog, inputs, registry
from mastery_app.changes import history
from mastery_app.changes.drafts import Draft
from mastery_app.changes.impacts import Outcome
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.importers import matching, undoing
from mastery_app.importers.base import Importer
from mastery_app.importers.options import Options
from mastery_app.importers.reading import tables
from mastery_app.importers.reading.source import MAX_LINE, BadFileError, OnProgress, Source, too_long
from mastery_app.importers.summary import Summary
from mastery_app.models import Action, Course, Import, Progress, Report
from mastery_app.progress import replay
from mastery_app.storage import locks

_READING_SHARE = 0.3
_SQLITE_CACHE_KB = 300_000


def importers(kinds: Collection[str]) -> list[type[Importer]]:
    modules = map(import_module, registry.importer_modules)
    return [importer for module in modules for importer in module.IMPORTERS if importer.kind in kinds]


def run(
    file: IO[bytes],
    record: Import,
    course: str,
    options: Options,
    kinds: Collection[str],
    *,
    dry_run: bool = False,
    progress: OnProgress = lambda share: None,
) -> Summary:
    """`record` gets its status, and is saved if something changed. The course is created if need be."""
    source = Source(file, inputs.valid_key("course", course), options, lambda s: progress(_READING_SHARE * s))
    with TemporaryFile() as scratch:
        importer = _recognise(source, kinds)(source, scratch)
        source.summary.format = str(importer.label)
        importer.read()
        as_read, pk = deepcopy(source.summary), record.pk

        def write() -> None:
            vars(source.summary).update(vars(deepcopy(as_read)))  # a lost race starts again from here
            record.pk = pk
            _write(importer, record, lambda s: progress(_READING_SHARE + (1 - _READING_SHARE) * s), dry_run)

        with _readable_meanwhile():
            locks.retrying(write)
    progress(1)
    return source.summary


@contextmanager
def _readable_meanwhile() -> Iterator[None]:
    """SQLite locks readers out as soon as a transaction's changes outgrow its cache."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size")
        [usual] = cursor.fetchone()
        cursor.execute(f"PRAGMA cache_size = -{_SQLITE_CACHE_KB}")
    try:
        yield
    finally:
        connection.connection.execute(f"PRAGMA cache_size = {usual}")


def _write(importer: Importer, record: Import, progress: OnProgress, dry_run: bool) -> None:
    course = record.course = catalog.locked_course(importer.source.course)
    locks.lock_whole_course(course)
    if Import.objects.filter(pk=record.pk, status__in=[Import.Status.DONE, Import.Status.UNDONE]).exists():
        raise AlreadyImportedError(_("This upload has already been imported."))
    record.kind, record.format, record.options = importer.kind, importer.name, asdict(importer.options)
    record.changes = {"before": undoing.last_ids(course)}
    draft = Draft(kind=Action.Kind.IMPORT, course=course, actor_id=record.actor_id, reason=record.file_name)
    action = record.action = history.begin(draft)
    record.save()
    masteries = Progress.objects.filter(component__course=course)
    before = set() if dry_run else replay.mastered(masteries)
    changed = importer.write(record, progress, dry_run=dry_run)
    record.changes["after"] = undoing.last_ids(course)
    changed = changed or "linked" in record.changes or record.changes["before"] != record.changes["after"]
    record.summary = asdict(importer.summary)
    if changed and not dry_run:
        after = replay.mastered(masteries)
        Outcome.among_enrolled({course: replay.Shift([*after - before], [*before - after])}).store(action)
        record.status = Import.Status.DONE
        record.save()
    else:
        record.status = Import.Status.CHECKED if changed else Import.Status.UNCHANGED
        record.action = None
        transaction.set_rollback(True)


class AlreadyImportedError(MasteryError):
    """A second worker was given the same upload."""


def _recognise(source: Source, kinds: Collection[str]) -> type[Importer]:
    known = importers(kinds)
    names = ", ".join(importer.name for importer in known)
    if not (source.is_workbook or source.head.strip()):
        raise BadFileError(_("The file is empty."))
    if source.head.count("\0", 0, 200) > 3:
        problem = _("This is not UTF-8 text or xlsx. Save it as “CSV UTF-8”, or set the option “encoding”.")
        raise BadFileError(problem)
    for importer in known:
        if importer.name == source.options.format if source.options.format else importer.recognises(source):
            return importer
    if source.options.format:
        raise BadFileError(_("There is no such format. The formats are: %s.") % names)
    if len(source.head.partition("\n")[0]) > MAX_LINE:
        raise too_long(1)
    for other in importers(set(Import.Kind.values) - set(kinds)):
        if other.recognises(source):
            facts = {"format": other.label, "kind": Import.Kind(other.kind).label}
            raise BadFileError(_("This file is “%(format)s”. Import it as “%(kind)s”.") % facts)
    header = tables.closest(source).header if tables.candidates(source) else [source.head.strip()[:80]]
    problem = _(
        "The format is not recognised from “%(header).300s”. For a table with other column names, map "
        "them, as in learner=Student. The formats are: %(names)s."
    )
    raise BadFileError(
        " ".join([problem % {"header": ", ".join(header), "names": names}, *source.summary.notes])
    )


def _undoable(course: Course, number: int) -> tuple[Import, Action, type[Importer]]:
    record = Import.objects.filter(course=course, pk=number, status=Import.Status.DONE).first()
    if record is None or record.action is None:
        raise InvalidInputError({"action": _("This course has no import %d that could be undone.") % number})
    return (
        record,
        record.action,
        next(known for known in importers([record.kind]) if known.name == record.format),
    )


def preview_undo(course: Course, number: int, *, keep_earned: bool = True) -> Outcome:
    record, action, importer = _undoable(course, number)
    return history.preview_undo(action, keep_earned=keep_earned, amendments=importer.amendments(record))


def undo(course: Course, number: int, **how: Any) -> Outcome:
    """`how` is as for `history.undo`."""

    def work() -> Outcome:
        locks.lock_whole_course(course)
        record, action, importer = _undoable(course, number)
        outcome = history.undo(action, also=lambda: importer.undo(record) or (), **how)
        Report.outdate(course, since=None if record.kind == Import.Kind.SETUP else action.created_at)
        matching.unlink(record)
        undoing.remove_unused(record)
        record.status = Import.Status.UNDONE
        record.save(update_fields=["status"])
        return outcome

    with _readable_meanwhile():
        return locks.retrying(work)
