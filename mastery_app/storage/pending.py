"""Calls that are kept until they can be carried out, each exactly once."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from typing import Any

from django.db import DatabaseError, connections, transaction
from django.db.models import F, Q, QuerySet

from mastery_app.core.errors import describe_error
from mastery_app.models import PendingCall
from mastery_app.storage import django_internals, handlers, locks

logger = logging.getLogger(__name__)

Handler = Callable[[PendingCall], object]

_LONGEST_WAIT = 600  # seconds, after which a call is left to the night


def run_after_commit(call: PendingCall) -> None:
    """Keep the call with the caller's transaction, and carry it out once that commits."""
    try:
        with transaction.atomic():
            call.save()
    except DatabaseError as error:
        # On SQLite a transaction that has only read so far may be unable to write at all.
        if not (locks.is_busy(error) and transaction.get_connection().vendor == "sqlite"):
            raise
    call.is_hurried = True
    transaction.on_commit(partial(attempt, call))


def run_soon(call: PendingCall) -> None:
    """Keep a call that found a lock taken, and let a thread wait for that. Call it outside a transaction."""
    if call.pk is None:
        locks.retrying(call.save)
    with suppress(RuntimeError):  # the process is ending, so the call is left to the night
        waiter = _waiter(os.getpid())
        waiter.newest = call.pk
        waiter.submit(_wait_and_attempt, call.pk)


class _Waiter(ThreadPoolExecutor):
    newest = 0  # the id of the last call that it was given


@cache
def _waiter(process: int) -> _Waiter:
    """One thread keeps the calls in order. A forked process does not inherit it, and needs its own."""
    return _Waiter(1, "mastery-pending")


def _wait_and_attempt(pk: int) -> None:
    deadline = time.monotonic() + _LONGEST_WAIT
    try:
        while (call := PendingCall.objects.filter(pk=pk).first()) and (error := _error_of(call)):
            if not _is_busy(error) or time.monotonic() > deadline:
                _fail(call, error)
                break
            time.sleep(locks.MOMENT)
    except DatabaseError:
        logger.exception("Could not read a pending call. The nightly run will carry it out.")
        connections.close_all()
    if pk == _waiter(os.getpid()).newest:  # connecting anew for each would cost more than the call
        connections.close_all()


def ahead_of(call: PendingCall) -> QuerySet[PendingCall]:
    """The calls about the same person that came earlier, and have only had to wait."""
    calls = PendingCall.objects.filter(course_key=call.course_key, failures=0).order_by("pk")
    same = Q(pk__in=[]) if call.user_id is None else Q(user=call.user_id)
    if call.outside_id is not None:
        same |= Q(outside_id=call.outside_id)
    return calls.filter(same, Q(pk__lt=call.pk) if call.pk else Q())


def waiting_for_commit() -> Iterator[PendingCall]:
    """The calls that the open transaction has queued so far."""
    for callback in django_internals.callbacks_on_commit():
        if isinstance(callback, partial) and callback.func is attempt:
            yield callback.args[0]


def handler(name: str, *, may_be_late: bool = False) -> Callable[[Handler], Handler]:
    """Registers a handler that runs in one transaction, which also removes its call.

    It overtakes no call about the same person. With `may_be_late`, no request waits for its locks.
    """

    def register(work: Handler) -> Handler:
        def carry_out(call: PendingCall) -> None:
            is_hurried = may_be_late and call.is_hurried
            clear_the_way(call, is_hurried=is_hurried)
            (locks.briefly if is_hurried else locks.retrying)(lambda: claim(call) and work(call))

        return handlers.named(name)(carry_out)

    return register


def clear_the_way(call: PendingCall, *, is_hurried: bool = False) -> None:
    """Carry out those ahead of it. One that finds a lock taken raises that error, and stays ahead."""
    for earlier in ahead_of(call):
        earlier.is_hurried = is_hurried
        if error := _error_of(earlier):
            if _is_busy(error):
                raise error
            _fail(earlier, error)


def claim(call: PendingCall) -> bool:
    """Remove the call, in the transaction that carries it out. False if somebody else has."""
    return call.pk is None or bool(
        django_internals.delete_without_loading(PendingCall.objects.filter(pk=call.pk))
    )


def attempt(call: PendingCall) -> bool:
    """Hand the call to its handler. A failure is kept, not raised."""
    error = _error_of(call)
    if error and call.pk and call.is_hurried and _is_busy(error):
        run_soon(call)
    elif error:
        _fail(call, error)
    return not error


def _error_of(call: PendingCall) -> Exception | None:
    try:
        handlers.get(call.handler)(call)
    except Exception as error:
        return error
    return None


def _is_busy(error: Exception) -> bool:
    return isinstance(error, DatabaseError) and locks.is_busy(error)


def _fail(call: PendingCall, error: Exception) -> None:
    logger.error("Could not carry out %s for course %r.", call.handler, call.course_key, exc_info=error)
    keep_failed(call, error)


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
