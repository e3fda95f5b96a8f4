"""Run work in one process at a time, and give up on work that keeps killing its process.

A broker delivers a task again both when its worker has died and when it merely takes long. The worker
renews a lease while it lives, so the next delivery can tell which it was.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import DatabaseError, IntegrityError, connections
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from mastery_app import conf
from mastery_app.core.errors import MasteryError
from mastery_app.core.times import SECOND
from mastery_app.models import Lease
from mastery_app.models.fields import now_microseconds
from mastery_app.storage import locks

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
_RENEWALS_PER_TIMEOUT = 6


class HeldError(MasteryError):
    """Another process is at work, or has died too recently to tell. Ask again later."""


def run(name: str, work: Callable[[], object], give_up: Callable[[str], object]) -> None:
    """`give_up` is called in place of `work` once too many processes have died of it, with the reason."""
    attempt = _take(name)
    mine = Lease.objects.filter(name=name, attempts=attempt)
    try:
        with _renewing(mine):
            if attempt <= MOST_ATTEMPTS:
                work()
            else:
                reason = _(
                    "The worker stopped in the middle of this %d times, so it is not tried again. "
                    "It may have run out of memory."
                )
                give_up(reason % MOST_ATTEMPTS)
    except Exception:
        locks.retrying(mine.delete)
        raise
    locks.retrying(mine.delete)  # not after SystemExit, which is how a worker is told to die


def silent_for(seconds: float) -> QuerySet[Lease]:
    return Lease.objects.filter(renewed_at__lt=now_microseconds() - round(seconds * SECOND))


def _take(name: str) -> int:
    """Returns the number of this attempt."""

    def take() -> int:
        lease, now = Lease.objects.filter(name=name), now_microseconds()
        if (
            silent_for(conf.WORKER_TIMEOUT())
            .filter(name=name)
            .update(attempts=F("attempts") + 1, renewed_at=now)
        ):
            return lease.get().attempts
        if lease.exists():
            raise HeldError(name)
        return Lease.objects.create(name=name, renewed_at=now).attempts

    try:
        return locks.retrying(take)
    except DatabaseError as error:
        # On SQLite the holder's own transaction may be what is in the way.
        if locks.is_busy(error) or isinstance(error, IntegrityError):
            raise HeldError(name) from error
        raise


@contextmanager
def _renewing(lease: QuerySet[Lease]) -> Iterator[None]:
    """From a thread, which has its own connection, and so is seen while the work's transaction is open."""
    done, pause = threading.Event(), conf.WORKER_TIMEOUT() / _RENEWALS_PER_TIMEOUT

    def renew() -> None:
        while not done.wait(pause):
            try:
                lease.update(renewed_at=now_microseconds())
            except DatabaseError as error:
                logger.warning("Could not renew a lease: %s", error)
            finally:
                connections.close_all()

    thread = threading.Thread(target=renew, name="mastery-lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
