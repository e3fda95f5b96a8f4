"""Carry out a write that a host asks for, whether or not the host has a transaction open.

Inside one we never wait for a lock: the host holds its locks to the end, in an order that we do not
choose, so waiting could deadlock. What cannot be written at once is kept and follows the commit.
Outside one we wait for a moment. What cannot be written by then is kept, and a thread waits in our place.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, TypeVar

from django.db import DatabaseError, IntegrityError, connection

from mastery_app.inputs import Person, clean_user
from mastery_app.models import PendingCall
from mastery_app.storage import handlers, locks, pending

T = TypeVar("T")


def may_write_at_once() -> bool:
    """Not on MySQL, where a deadlock would roll back the host's whole transaction, savepoint or not."""
    return connection.vendor != "mysql"


@contextmanager
def giving_way() -> Iterator[None]:
    """Goes on after the block if another writer was in the way. The block must use a savepoint."""
    try:
        yield
    except DatabaseError as error:
        if not (locks.is_busy(error) or isinstance(error, IntegrityError)):
            raise


def write(work: Callable[[], T], at_once: Callable[[], T], later: Callable[[], PendingCall]) -> T | None:
    """`at_once` must use a savepoint and wait for no lock. None means that the write is kept for later."""
    if not locks.in_transaction():
        return now_or_soon(lambda: locks.briefly(work), later)
    if may_write_at_once():
        with giving_way():
            return at_once()
    pending.run_after_commit(later())
    return None


def now_or_soon(briefly: Callable[[], T], later: Callable[[], PendingCall]) -> T | None:
    """Outside a transaction."""
    try:
        return briefly()
    except DatabaseError as error:
        if not locks.is_busy(error):
            raise
    pending.run_soon(later())
    return None


def pack(handler: Callable[[PendingCall], object], change: Person, **more: Any) -> PendingCall:
    payload = asdict(change) | more
    return PendingCall(
        handler=handlers.name_of(handler),
        course_key=payload.pop("course"),
        user_id=payload.pop("user"),
        outside_id=payload.pop("learner"),
        payload=payload,
    )


def unpack(call: PendingCall) -> dict[str, Any]:
    """The fields of the change that was packed."""
    user = None if call.user_id is None else clean_user(call.user_id)
    return call.payload | {"course": call.course_key, "user": user, "learner": call.outside_id}
