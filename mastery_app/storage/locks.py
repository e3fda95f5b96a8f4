"""Transactions and locks.

Whoever changes a learner's answers or progress holds that learner's lock. Whoever adds a learner or a
component, or changes many learners, takes the course's lock first. A lock is an UPDATE, because SQLite
ignores SELECT FOR UPDATE and fails a transaction that reads before it writes.
"""

import math
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, QuerySet

from mastery_app.models import Course, Learner
from mastery_app.storage.django_internals import in_transaction as in_transaction

TRIES = 8
MOMENT = 0.2  # seconds
BRIEF_ON_POSTGRESQL = f"set_config('lock_timeout', '{MOMENT}s', true)"
_POSTGRESQL_BUSY = {"40001", "40P01", "55P03"}
_MYSQL_BUSY = {1020, 1205, 1213, 1305, 1969}  # 1305: a deadlock took the savepoint with it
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
    return _trying(lambda: work(*args, **kwargs), math.inf)


def briefly(work: Callable[[], T], *, sets_timeout: bool = False) -> T:
    """Like `retrying`, but a lock that stays taken for a moment raises an error that `is_busy`.

    Call it outside a transaction. `sets_timeout` says that `work` begins with `BRIEF_ON_POSTGRESQL`. SQLite
    has one lock, which storing the call for later would need too, so there we wait as usual.
    """
    if connection.vendor == "sqlite":
        return retrying(work)

    def hurried() -> T:
        if connection.vendor == "mysql":
            with _brief_on_mysql():
                return work()
        if not sets_timeout:
            with connection.cursor() as cursor:
                cursor.execute(f"SELECT {BRIEF_ON_POSTGRESQL}")
        return work()

    return _trying(hurried, time.monotonic() + MOMENT)


def _trying(work: Callable[[], T], busy_until: float) -> T:
    for tries_left in reversed(range(TRIES)):
        try:
            with transaction.atomic():
                return work()
        except DatabaseError as error:
            may_win = time.monotonic() < busy_until if is_busy(error) else isinstance(error, IntegrityError)
            if not tries_left or in_transaction() or not may_win:
                raise
        time.sleep(random.uniform(0, 0.002 * 2 ** (TRIES - tries_left)))
    raise AssertionError("unreachable")


@contextmanager
def _brief_on_mysql() -> Iterator[None]:
    """Its timeout is in whole seconds. MariaDB can instead limit the time of one statement."""

    def limited(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
        if not many and sql.startswith(("INSERT", "UPDATE", "DELETE")):
            sql = f"SET STATEMENT max_statement_time = {MOMENT} FOR {sql}"
        return execute(sql, params, many, context)

    if connection.mysql_is_mariadb:  # type: ignore[attr-defined]
        with connection.execute_wrapper(limited):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SET @mastery_timeout = @@innodb_lock_wait_timeout, innodb_lock_wait_timeout = 1")
        try:
            yield
        finally:
            # Past Django, which refuses queries in a transaction that has failed.
            cursor.cursor.execute("SET innodb_lock_wait_timeout = @mastery_timeout")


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
    lock_courses(Course.everything.filter(pk=course.pk))


def lock_learners(learners: QuerySet[Learner]) -> int:
    """For more than one learner, hold the course's lock."""
    return learners.update(version=F("version") + 1)


def lock_free_learners(learners: QuerySet[Learner]) -> dict[int, int]:
    """Lock those whom nobody else holds, and give their versions. It never waits, so it cannot deadlock."""
    can = connection.features
    if not can.has_select_for_update:
        learners.update(version=F("version"))
    free = learners.select_for_update(
        skip_locked=can.has_select_for_update_skip_locked, no_key=can.has_select_for_no_key_update
    )
    return dict(free.values_list("pk", "version"))


def lock_whole_course(course: Course) -> None:
    lock_course(course)
    lock_learners(Learner.objects.filter(course=course))


def lock_in_order(courses: QuerySet[Course]) -> list[int]:
    """Two who each lock several courses would otherwise deadlock."""
    if not connection.features.has_select_for_update:
        lock_courses(courses)
        return list(courses.values_list("pk", flat=True))
    ids = list(courses.order_by("pk").values_list("pk", flat=True))
    for pk in ids:
        lock_course(Course(pk=pk))
    return ids


def lock_whole_courses(courses: QuerySet[Course]) -> None:
    for pk in lock_in_order(courses):
        lock_learners(Learner.objects.filter(course=pk))
