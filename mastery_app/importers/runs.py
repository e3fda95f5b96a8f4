"""Import a file: recognise it, read all of it, then write all of it or nothing."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import asdict
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

from django.db import connection, transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from mastery_app import catalog, inputs
from mastery_app.answers.staging import OvertakenError
from mastery_app.changes import history, impacts
from mastery_app.changes.drafts import Draft
from mastery_app.changes.impacts import Counts, Outcome
from mastery_app.core.errors import InvalidInputError, MasteryError
from mastery_app.importers import matching, recognition, sweeping, undoing
from mastery_app.importers.base import Importer, importer_of
from mastery_app.importers.base import importers as importers
from mastery_app.importers.options import Options
from mastery_app.importers.reading.source import OnProgress, Source
from mastery_app.importers.summary import Summary
from mastery_app.models import Action, Course, EarlyRetraction, Hidden, Import, Progress, Report
from mastery_app.models.fields import now_microseconds
from mastery_app.progress import grade_notices, refolding, replay, tallies
from mastery_app.storage import locks, steps

_READING_SHARE = 0.3
_ATTEMPTS = 3
_SQLITE_CACHE_KB = 300_000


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
    course, upload_id = inputs.valid_key("course", course), record.pk
    for _attempt in range(_ATTEMPTS):
        source, record.pk = Source(file, course, options, lambda s: progress(_READING_SHARE * s)), upload_id
        with TemporaryFile() as scratch, suppress(OvertakenError):
            importer = recognition.recognise(source, kinds)(source, scratch)
            source.summary.format = str(importer.label)
            importer.read()
            with _readable_meanwhile():
                _Run(
                    importer, record, lambda s: progress(_READING_SHARE + (1 - _READING_SHARE) * s), dry_run
                ).carry_out()
            for written in () if dry_run else Course.objects.filter(key=course):
                refolding.finish(written)
                grade_notices.after_change(written)  # for the learners whom it added or linked
            progress(1)
            return source.summary
    raise MasteryError(_("The course kept changing during the import, so nothing was imported. Try again."))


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


class _Run:
    """A small file is written in one transaction. A large one is prepared, staged, and then published."""

    def __init__(self, importer: Importer, record: Import, progress: OnProgress, dry_run: bool) -> None:
        self.importer, self.record, self.progress, self.dry_run = importer, record, progress, dry_run
        self.courses = Course.objects.filter(key=importer.source.course)
        self.as_read, self.upload_id = deepcopy(importer.summary), record.pk
        self.hidden_id = 0  # none
        self.history: set[Any] = set()

    def carry_out(self) -> None:
        if locks.in_transaction() or not self.importer.is_large:
            if not (self.dry_run or locks.in_transaction()):
                sweeping.make_way(self.importer.source.course)
            refolding.exclusively(self.courses, self._at_once)
        elif self.dry_run:
            self._count_in_steps()
        else:
            self._write_in_steps()

    def _count_in_steps(self) -> None:
        steps.step(self._prepare_and_roll_back)
        self.importer.stage(self.record, self.progress, None)
        as_staged = deepcopy(self.importer.summary)

        def count_the_rest() -> None:
            self._prepare()
            self._begin_again(as_staged)
            self._write(undoing.CREATED)

        refolding.exclusively(self.courses, count_the_rest)

    def _write_in_steps(self) -> None:
        while not self.hidden_id:
            sweeping.make_way(self.importer.source.course)
            self.hidden_id = steps.step(self._prepare_and_hide)
        try:
            self.importer.stage(self.record, self.progress, self._hold)
            as_staged = deepcopy(self.importer.summary), deepcopy(self.record.changes)
            refolding.exclusively(self.courses, partial(self._publish, *as_staged))
        finally:
            sweeping.give_up(self.hidden_id)  # unless it was published

    def _begin_again(self, summary: Summary) -> None:
        """A transaction that loses a race is run again."""
        vars(self.importer.summary).update(vars(deepcopy(summary)))

    def _prepare(self) -> None:
        importer, record = self.importer, self.record
        self._begin_again(self.as_read)
        course = record.course = catalog.locked_course(importer.source.course)
        locks.lock_whole_course(course)
        # Of an import that this one, in a caller's transaction, cannot wait for.
        catalog.publish_staged(course)
        over = Import.objects.filter(status__in=[Import.Status.DONE, Import.Status.UNDONE])
        if over.filter(pk=self.upload_id).exists():
            raise AlreadyImportedError(_("This upload has already been imported."))
        record.pk, record.action = self.upload_id, None
        record.kind, record.format, record.options = importer.kind, importer.name, asdict(importer.options)
        record.changes = {"before": undoing.last_ids(course)}
        importer.prepare(record)

    def _prepare_and_roll_back(self) -> None:
        self._prepare()
        transaction.set_rollback(True)

    def _prepare_and_hide(self) -> int:
        """0 if another import got there first."""
        is_new = not locks.lock_courses(self.courses)
        if Hidden.objects.filter(course__in=self.courses).exists():
            return 0
        self._prepare()
        record = self.record
        record.changes["after"] = undoing.last_ids(record.course)
        for model in undoing.STAGED:
            undoing.created(record, model).update(staged=True)
        if record.pk is None:  # only to get its number
            record.save()
            Import.objects.filter(pk=record.pk).delete()
        self.history = self._history()
        return sweeping.hide(record, alive_at=now_microseconds(), made_course=is_new).pk

    def _history(self) -> set[Any]:
        """A change between two steps would count some of the answers as earlier than itself."""
        wide = Action.objects.filter(Q(course=self.record.course) | Q(course=None), component=None)
        return set(wide.values_list("pk", "undone_at"))

    def _hold(self) -> None:
        locks.lock_course(self.record.course)
        ours = Hidden.objects.filter(pk=self.hidden_id, alive_at__isnull=False)
        if not ours.update(alive_at=now_microseconds()):
            raise MasteryError(
                _("The import stood still for too long, or its course was deleted. Nothing was imported.")
            )

    def _publish(self, summary: Summary, changes: dict[str, Any]) -> None:
        self._hold()
        if self.history != self._history():
            raise OvertakenError
        self._begin_again(summary)
        record = self.record
        catalog.publish_staged(record.course)
        record.changes = deepcopy(changes)
        for when in ("before", "after"):  # others have made some since
            record.changes[when] |= undoing.last_ids(record.course, [EarlyRetraction])
        self._write([EarlyRetraction])

    def _at_once(self) -> None:
        self._prepare()
        self._write(undoing.CREATED)

    def _write(self, created: Sequence[Any]) -> None:
        """`created` are the models whose newest rows are the import's."""
        record, course = self.record, self.record.course
        draft = Draft(
            kind=Action.Kind.IMPORT, course=course, actor_id=record.actor_id, reason=record.file_name
        )
        action = record.action = history.begin(draft)
        record.save()
        # For an importer that moves progress itself. Any other leaves that to the refolding.
        masteries = Progress.objects.filter(component__course=course)
        before = None if self.dry_run or self.hidden_id else replay.mastered(masteries)
        changed = self.importer.write(record, self.progress, dry_run=self.dry_run)
        record.changes["after"] = record.changes.get("after", {}) | undoing.last_ids(course, created)
        changed = changed or "linked" in record.changes or record.changes["before"] != record.changes["after"]
        record.summary = asdict(self.importer.summary)
        if self.dry_run or not changed:
            record.status = Import.Status.CHECKED if changed else Import.Status.UNCHANGED
            record.action = None
            transaction.set_rollback(True)
            return
        impact = history.impact_of(action, course)
        if before is not None:
            after = replay.mastered(masteries)
            tallies.store(impact, course, replay.Shift([*after - before], [*before - after]))
        record.status = Import.Status.DONE
        record.save()
        Hidden.objects.filter(pk=self.hidden_id).delete()
        refolding.finish_if_short(course)


class AlreadyImportedError(MasteryError):
    """A second worker was given the same upload."""


def _undoable(course: Course, number: int) -> tuple[Import, Action, type[Importer]]:
    record = Import.objects.filter(course=course, pk=number, status=Import.Status.DONE).first()
    if record is None or record.action is None:
        raise InvalidInputError({"action": _("This course has no import %d that could be undone.") % number})
    return record, record.action, importer_of(record.kind, record.format)


def preview_undo(course: Course, number: int, *, keep_earned: bool = True) -> Outcome:
    record, action, importer = _undoable(course, number)
    return history.preview_undo(action, keep_earned=keep_earned, amendments=importer.amendments(record))


def undo(course: Course, number: int, **how: Any) -> Counts:
    """`how` is as for `history.undo`."""

    first, action, importer = _undoable(course, number)
    importer.prepare_undo(first)

    def work() -> Hidden | None:
        record = _undoable(course, number)[0]
        record.survey, hidden = first.survey, None

        def take_back() -> Collection[int]:
            nonlocal hidden
            components = importer.undo(record) or ()
            if importer.can_hide:
                hidden = sweeping.hide(record)
            return components

        history.take_back(action, also=take_back, **how)
        Report.outdate(course, since=None if record.kind == Import.Kind.SETUP else action.created_at)
        if not hidden:
            matching.unlink(record)
            undoing.remove_unused(record, undoing.removable(record))
        record.status = Import.Status.UNDONE
        record.save(update_fields=["status"])
        return hidden

    with _readable_meanwhile():
        hidden = refolding.exclusively(Course.objects.filter(pk=course.pk), work)
        refolding.finish(course)
        if hidden:
            sweeping.sweep(hidden.pk)
    grade_notices.after_change(course)  # for the learners whom it removed or unlinked
    return impacts.counts_of(Action.objects.get(pk=action.pk), undoing=True)
