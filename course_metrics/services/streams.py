"""A learner's events, recommendations and external values share one lock: their `Clickstream` row.

It is not the learner's own lock, so a click never waits for an answer, nor an answer for a click. Whoever
also needs the course's lock takes that first.
"""

from collections.abc import Callable, Collection, Set
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from django.db import connection, transaction
from django.db.models import F, QuerySet

from course_metrics.models import Clickstream
from mastery_app import catalog
from mastery_app.inputs import Person
from mastery_app.models import Course, Learner, PendingCall
from mastery_app.storage import bulk, locks, transactions

Change = TypeVar("Change", bound=Person)
T = TypeVar("T")
Ids = dict[str | None, Any]  # our ids of a course's rows by key, and None for no key


def lock(learner_id: int, **changes: Any) -> None:
    """Also tells the nightly job that the learner has changed."""
    if not _raise(Clickstream.objects.filter(pk=learner_id), **changes):
        Clickstream.objects.create(learner_id=learner_id, version=1, **changes)


def lock_many(learner_ids: Collection[int]) -> None:
    """Hold the course's lock."""
    for batch in bulk.batched(sorted(learner_ids), bulk.IDS_PER_QUERY):
        Clickstream.objects.bulk_create([Clickstream(learner_id=pk) for pk in batch], ignore_conflicts=True)
        _raise(Clickstream.objects.filter(pk__in=batch))


def _raise(streams: QuerySet[Clickstream], **changes: Any) -> int:
    return streams.update(version=F("version") + 1, at_rest=False, **changes)


def find(person: Person, **conditions: Any) -> tuple[int, int] | None:
    """The ids of the learner and their course, if the learner exists just as they are named."""
    named = {"user": person.user, "outside_id": person.learner}
    learners = Learner.objects.filter(
        course__key=person.course, **{field: value for field, value in named.items() if value is not None}
    )
    return next(iter(learners.filter(**conditions).values_list("pk", "course_id")), None)


def find_or_add(person: Person) -> tuple[int, int]:
    if found := find(person):
        return found
    course = catalog.locked_course(person.course)
    return catalog.ensure_learner(course, person).pk, course.pk


def known_ids(model: Any, course_id: int, keys: Set[str | None]) -> Ids:
    ids: Ids = {None: None}
    for batch in bulk.batched(keys - {None}, bulk.IDS_PER_QUERY):
        ids.update(model.objects.filter(course=course_id, key__in=batch).values_list("key", "pk"))
    return ids


def named_ids(model: Any, course_id: int, keys: Set[str | None]) -> Ids:
    """Adds the rows that are missing, and only for that takes the course's lock."""
    ids = known_ids(model, course_id, keys)
    if missing := keys - ids.keys():
        locks.lock_course(course := Course(pk=course_id))
        ids |= catalog.ensure_rows(model, course, "key", sorted(map(str, missing)))
    return ids


def writing_first(work: Callable[[], T]) -> T:
    """For work that reads before it takes a lock.

    SQLite waits its turn only for a transaction that begins with a write, even of nothing.
    """
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {Clickstream._meta.db_table} WHERE 0")
    return work()


@dataclass(frozen=True)
class Writer(Generic[Change, T]):
    """Runs `work` in a transaction of its own or the host's. `handler` must hand a call to `resume`."""

    kind: type[Change]
    work: Callable[[Change], T]
    handler: Callable[[PendingCall], object]

    def submit(self, change: Change) -> T | None:
        """None means that it is kept for later."""
        return transactions.write(
            partial(writing_first, partial(self.work, change)),
            partial(self._at_once, change),
            partial(transactions.pack, self.handler, change),
        )

    def _at_once(self, change: Change) -> T:
        with transaction.atomic(), locks.impatient():
            return writing_first(partial(self.work, change))

    def resume(self, call: PendingCall) -> None:
        self.work(self.kind(**transactions.unpack(call)))
