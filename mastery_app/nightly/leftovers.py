"""Complete or remove what killed processes have left. Each course's own run finishes its refolding."""

import logging
from collections.abc import Callable, Iterator
from functools import partial

from mastery_app import adapters
from mastery_app.answers import backfill, recovery
from mastery_app.changes import removal
from mastery_app.core.times import SECOND
from mastery_app.importers import sweeping
from mastery_app.models import Backfill, Course, Hidden
from mastery_app.models.fields import now_microseconds
from mastery_app.storage import primary

logger = logging.getLogger(__name__)

BACKFILL_LEASE = 3600 * SECOND


@primary.reading()
def tidy_up() -> None:
    for task in _tasks():
        try:
            task()
        except Exception:
            logger.exception("Could not finish interrupted work. The next night will try again.")


def _tasks() -> Iterator[Callable[[], object]]:
    for course in Course.everything.filter(deleted=True).order_by("pk"):
        yield partial(removal.empty, course)
    for pk in Hidden.objects.order_by("pk").values_list("pk", flat=True):
        yield partial(sweeping.sweep_dead, Hidden.objects.filter(pk=pk))
    silent = Backfill.objects.filter(noted_at__lt=now_microseconds() - BACKFILL_LEASE)
    interrupted = set(silent.values_list("adapter", flat=True))
    for adapter in list(adapters.connected.values()):
        if adapter.name in interrupted:
            yield partial(backfill.run, adapter)
        yield partial(recovery.run, adapter)
