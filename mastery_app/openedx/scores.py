"""Turn the platform's score signal into answers, regrades and retractions."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import F, Q
from django.dispatch import Signal
from django.utils import timezone
from django.utils.module_loading import import_string

from mastery_app import hooks
from mastery_app.models import Answer
from mastery_app.models.fields import to_microseconds

_CAUSE = "common.djangoapps.track.event_transaction_utils.get_event_transaction_type"
_REGRADES = {"edx.grades.problem.rescored", "edx.grades.problem.score_overridden"}
_USAGE_ID_IN_KEY = 200  # its end, which names the block

_score_changed = Signal()


def score_changed(sender: Any, signal: Signal, **score: Any) -> None:
    # The cause is known only in this thread and at this moment, so it travels with a call that is retried.
    _score_changed.send(sender, **score, cause=import_string(_CAUSE)(), sent_at=timezone.now())


def answers(
    *,
    user_id: int,
    course_id: str,
    usage_id: str,
    weighted_earned: float | None,
    weighted_possible: float | None,
    modified: datetime,
    cause: str | None,
    sent_at: datetime,
    score_deleted: bool = False,
) -> Iterator[dict[str, Any]]:
    course, item = str(course_id), str(usage_id)
    answer = {"user": user_id, "course": course, "item": item}
    earlier = Answer.objects.filter(
        Q(at__lte=sent_at) | Q(at=None),
        learner__user=user_id,
        learner__course__key=course,
        item__course__key=course,
        item__key=item,
        key__isnull=False,
        retracted=False,
    )
    keys = earlier.order_by(F("at").desc(nulls_last=True), "-pk").values_list("key", flat=True)
    if score_deleted:
        yield from (answer | {"key": key, "retract": True} for key in keys)
    elif weighted_possible and weighted_earned is not None:
        # The signal names no attempt. A rescore is about the latest, which is the one the platform keeps.
        regraded = keys.first() if cause in _REGRADES else None
        yield answer | {
            "key": regraded or f"{to_microseconds(modified)}:{item[-_USAGE_ID_IN_KEY:]}",
            "score": min(max(weighted_earned / weighted_possible, 0), 1),
            "at": modified,
            "graded_at": modified,
        }


hooks.connect(_score_changed, answers, name="openedx")
