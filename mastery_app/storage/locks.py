"""Transactions and locks.

Whoever changes a learner's answers or progress holds that learner's lock. Whoever adds a learner or a
component, or changes many learners, takes the course's lock first. A lock is an UPDATE, because SQLite
ignores SELECT FOR UPDATE and fails a transaction that reads before it writes.
"""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, QuerySet

from mastery_app.models import Course, Learner
from mastery_app.storage.django_internals import in_transaction as in_transaction

TRIES = 8
_POSTGRESQL_BUSY = {"40001", "40P01", "55P03"}
_MYSQL_BUSY = {1020, 1205, 1213, 1305}  # the last: a deadlock took the savepoint with it
_SQLITE_BUSY = {5, 6}

P = ParamSpec("P")
T = TypeVar("T")


def is_busy(error: DatabaseError) -> bool:
    """Whether another transaction was in the way, so that trying again can succeed."""
    cause = error.__cause__
    if connection.vendor == "postgresql":
        return (getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None)) in _POSTGRESQL_BUSY
    if connection.vendor == "mysql":
        return bool(error.args) and error.args[0] in _MYSQL_BUSY
    return getattr(cause, "sqlite_errorcode", 0) & 0xFF in _SQLITE_BUSY


def retrying(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `work` in a transaction, again if it loses a race. Inside another's, only they can retry."""
    for tries_left in reversed(range(TRIES)):
        try:
            with transaction.atomic():
                return work(*args, **kwargs)
        except DatabaseError as error:
            if (
                not tries_left
                or in_transaction()
                or not (is_busy(error) or isinstance(error, IntegrityError))
            ):
                raise
        time.sleep(random.uniform(0, 0.002 * 2 ** (TRIES - tries_left)))
    raise AssertionError("unreachable")


@contextmanager
def impatient() -> Iterator[None]:
    """On PostgreSQL, give up on a lock long before the wait could be taken for a deadlock.

    Use it inside a savepoint: on an error, rolling that back restores the host's own timeout.
    """
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('lock_timeout'), set_config('lock_timeout', '50ms', true)")
        before = cursor.fetchone()[0]
        yield
        cursor.execute("SELECT set_config('lock_timeout', %s, true)", [before])


def lock_courses(courses: QuerySet[Course]) -> int:
    return courses.update(version=F("version") + 1)


def lock_course(course: Course) -> None:
    lock_courses(Course.objects.filter(pk=course.pk))


def lock_learners(learners: QuerySet[Learner]) -> None:
    """For more than one learner, hold the course's lock."""
    learners.update(version=F("version") + 1)


def lock_whole_course(course: Course) -> None:
    lock_course(course)
    lock_learners(Learner.objects.filter(course=course))
