"""Delete hidden rows in steps: those of an import that was undone, that failed, or that was killed."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db.models import QuerySet

from mastery_app.core.times import SECOND
from mastery_app.importers import matching, undoing
from mastery_app.importers.base import importer_of
from mastery_app.models import Course, Hidden, Import, Learner
from mastery_app.models.fields import now_microseconds
from mastery_app.progress import refolding
from mastery_app.storage import bulk, locks, steps

# An import that has taken no step for this long is taken for dead. If it is not, its next step fails.
LEASE = 30 * SECOND


def hide(record: Import, **more: Any) -> Hidden:
    fields = ("origin", "course", "kind", "format", "changes")
    return Hidden.objects.create(**{name: getattr(record, name) for name in fields}, **more)


def make_way(course_key: str) -> None:
    """Wait until the course has nothing hidden: one import writes at a time."""
    hidden = Hidden.objects.filter(course__key=course_key)
    while hidden.exists():
        sweep_dead(hidden)
        if hidden.exists():
            time.sleep(0.5)


def sweep_dead(among: QuerySet[Hidden]) -> None:
    for hidden in among.filter(course__deleted=False).order_by("pk"):
        silent = Hidden.objects.filter(pk=hidden.pk, alive_at__lt=now_microseconds() - LEASE)
        if hidden.alive_at is None or (silent.exists() and steps.step(partial(silent.update, alive_at=None))):
            sweep(hidden.pk)


def give_up(hidden_id: int) -> None:
    steps.step(lambda: Hidden.objects.filter(pk=hidden_id).update(alive_at=None))
    sweep(hidden_id)


def sweep(hidden_id: int) -> None:
    """The links that the import made go too, and what it created unless that is in use."""
    doomed = Hidden.objects.filter(pk=hidden_id, alive_at=None)
    if not (hidden := doomed.select_related("course").first()):
        return
    course, pace = hidden.course, steps.Pace(20, bulk.IDS_PER_QUERY)
    record = Import(course=course, changes=hidden.changes)

    def checked(work: Callable[[], object]) -> None:
        locks.lock_course(course)
        if doomed.exists():  # or else another has finished, and the same upload may be written anew
            work()

    steps.step(partial(checked, partial(matching.unlink, record)))
    refolding.finish_for_reading([course])
    learners = Learner.everything.filter(course=course)
    for share in pace.shares(list(learners.order_by("pk").values_list("pk", flat=True))):
        pace.step(partial(checked, partial(_delete_rows, hidden, share)))
    steps.step(partial(checked, partial(importer_of(hidden.kind, hidden.format).after_deleting, record)))
    for model, ids in undoing.removable(record).items():
        pace = steps.Pace(200, bulk.IDS_PER_QUERY)
        for share in pace.shares(ids):
            pace.step(partial(checked, partial(_remove, record, model, share)))
    steps.step(partial(checked, partial(_end, hidden)))


def _delete_rows(hidden: Hidden, learners: Sequence[int]) -> None:
    locks.lock_learners(Learner.everything.filter(pk__in=learners))
    importer_of(hidden.kind, hidden.format).delete_hidden(hidden.origin, learners)


def _remove(record: Import, model: Any, ids: Sequence[int]) -> None:
    locks.lock_whole_course(record.course)
    model.everything.filter(pk__in=ids, staged=True).delete()
    undoing.remove_unused(record, {model: ids})


def _end(hidden: Hidden) -> None:
    Hidden.objects.filter(pk=hidden.pk).delete()
    if hidden.made_course:
        undoing.unused(Course.objects.filter(pk=hidden.course_id, name="")).delete()
