"""Logins and logouts, which end a learner's visits in all their courses."""

import logging
import secrets
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from course_metrics.core.event_types import EventType
from course_metrics.models import Clickstream, Unit
from course_metrics.services import event_log
from mastery_app.models import Learner
from mastery_app.models.fields import now_microseconds
from mastery_app.storage import locks

logger = logging.getLogger(__name__)


def record(user: Any, kind: EventType) -> None:
    """Never raises, and stays out of the host's transaction."""
    at = now_microseconds()

    def write() -> None:
        try:
            _write(user.pk, kind, at)
        except Exception:
            logger.exception("Could not record a %s.", kind.name.lower())

    if locks.in_transaction():
        transaction.on_commit(write)
    else:
        write()


def _write(user_id: Any, kind: EventType, at: int) -> None:
    has_units = Exists(Unit.objects.filter(course=OuterRef("course")))
    learners = Learner.objects.filter(has_units, user=user_id, enrolled=True)
    if not (ids := list(learners.values_list("pk", flat=True))):
        return
    with transaction.atomic():
        event_log.append([(pk, secrets.randbits(63), at, kind.value, 0, *[None] * 4, "") for pk in ids])
        # Whoever holds a lock is raising the version anyway. Last year's courses stay unchanged.
        stirring = Clickstream.objects.filter(pk__in=ids, at_rest=False).select_for_update(skip_locked=True)
        if free := list(stirring.values_list("pk", flat=True)):
            Clickstream.objects.filter(pk__in=free).update(version=F("version") + 1, at_rest=True)
