"""Calls that are kept until they can be carried out, each exactly once."""

import logging
from collections.abc import Iterator
from functools import partial
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import F, QuerySet
from django.utils.module_loading import import_string

from mastery_app.core.errors import describe_error
from mastery_app.models import PendingCall
from mastery_app.storage import locks

logger = logging.getLogger(__name__)


def run_after_commit(call: PendingCall) -> None:
    """Keep the call with the caller's transaction, and carry it out once that commits."""
    try:
        with transaction.atomic():
            call.save()
    except DatabaseError as error:
        # On SQLite a transaction that has only read so far may be unable to write at all.
        if not (locks.is_busy(error) and transaction.get_connection().vendor == "sqlite"):
            raise
    transaction.on_commit(partial(attempt, call))


def waiting_for_commit() -> Iterator[PendingCall]:
    """The calls that the open transaction has queued so far."""
    for _savepoints, callback, _robust in transaction.get_connection().run_on_commit:
        if isinstance(callback, partial) and callback.func is attempt:
            yield callback.args[0]


def attempt(call: PendingCall) -> bool:
    """Hand the call to its handler, in a transaction that also removes it. A failure is kept, not raised."""
    stored = PendingCall.objects.filter(pk=call.pk)

    def work(**how: bool) -> None:
        if call.pk is None or stored._raw_delete(stored.db):
            import_string(call.handler)(call, **how)

    try:
        try:
            locks.retrying(work)
        except locks.NotSetUpError:
            # It takes a whole new transaction: MySQL keeps its locks when a savepoint is rolled back.
            locks.retrying(lambda: work(set_up=True))
    except Exception as error:
        logger.exception("Could not carry out %s for course %r.", call.handler, call.course_key)
        keep_failed(call, error)
        return False
    return True


def keep_failed(call: PendingCall, error: BaseException) -> None:
    """Keep the call for the admin and the next nightly run, if the database allows even that."""
    changes: dict[str, Any] = {"failures": F("failures") + 1, "error": describe_error(error)}

    def work() -> None:
        if call.pk is None:
            call.failures, call.error = 1, changes["error"]
            call.save()
        else:
            PendingCall.objects.filter(pk=call.pk).update(**changes)

    try:
        locks.retrying(work)
    except DatabaseError:
        logger.exception("Could not keep the failed call either. A backfill will recover it.")


def retry(calls: QuerySet[PendingCall]) -> tuple[int, int]:
    """Attempt the calls in the order of their arrival. Returns how many succeeded and how many failed."""
    outcomes = [attempt(call) for call in calls.order_by("pk")]
    return sum(outcomes), len(outcomes) - sum(outcomes)
