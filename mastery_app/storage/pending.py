"""Calls that are kept until they can be carried out, each exactly once."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import F, QuerySet

from mastery_app.core.errors import describe_error
from mastery_app.models import PendingCall
from mastery_app.storage import django_internals, handlers, locks

logger = logging.getLogger(__name__)

Handler = Callable[[PendingCall], object]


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
    for callback in django_internals.callbacks_on_commit():
        if isinstance(callback, partial) and callback.func is attempt:
            yield callback.args[0]


def handler(name: str) -> Callable[[Handler], Handler]:
    """Registers a handler that runs in one transaction, which also removes its call."""

    def register(work: Handler) -> Handler:
        def carry_out(call: PendingCall) -> None:
            locks.retrying(lambda: claim(call) and work(call))

        return handlers.named(name)(carry_out)

    return register


def claim(call: PendingCall) -> bool:
    """Remove the call, in the transaction that carries it out. False if somebody else has."""
    return call.pk is None or bool(
        django_internals.delete_without_loading(PendingCall.objects.filter(pk=call.pk))
    )


def attempt(call: PendingCall) -> bool:
    """Hand the call to its handler. A failure is kept, not raised."""
    try:
        handlers.get(call.handler)(call)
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
