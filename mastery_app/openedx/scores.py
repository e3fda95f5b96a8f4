"""Turn the platform's score signals into answers, regrades and retractions.

A problem's grade is not its attempt's result: Reset publishes a 0, and a grading method may publish the
highest, first or average score. So problems are read from their block, and other blocks from their grade.
"""

import logging
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import F, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone
from django.utils.module_loading import import_string

from mastery_app import hooks
from mastery_app.core import capa
from mastery_app.core.times import SECOND
from mastery_app.models import Answer, Import
from mastery_app.models.fields import now_microseconds, to_microseconds
from mastery_app.storage import bulk

logger = logging.getLogger(__name__)

_CAUSE = "common.djangoapps.track.event_transaction_utils.get_event_transaction_type"
_RESCORED, _OVERRIDDEN = "edx.grades.problem.rescored", "edx.grades.problem.score_overridden"
_TOO_NEW_FOR_A_LOG = 2 * SECOND

_score_changed, _problem_graded = Signal(), Signal()


def score_changed(sender: Any, signal: Signal, **score: Any) -> None:
    if score.get("score_deleted") or not capa.is_problem(str(score["usage_id"])):
        _score_changed.send(sender, **score, **_circumstances())


def score_published(sender: Any, block: Any, user: Any, **grade: Any) -> None:
    try:
        facts = _facts(block, user, grade) if capa.is_problem(str(block.location)) else None
    except Exception:  # the submission must go on
        logger.exception("Could not read a problem's result. Importing the tracking log will recover it.")
        return
    if facts:
        _problem_graded.send(sender, **facts)


def _circumstances() -> dict[str, Any]:
    """They are known only in this thread and at this moment, so they travel with a call that is retried."""
    return {"cause": import_string(_CAUSE)(), "sent_at": timezone.now()}


def _facts(block: Any, user: Any, grade: dict[str, Any]) -> dict[str, Any] | None:
    """Plain values, which a failed call can keep. `scores` has the latest attempt first."""
    if not (most := grade["raw_possible"]):
        return None
    circumstances = _circumstances()
    if circumstances["cause"] == _OVERRIDDEN:
        earned = [grade["raw_earned"]]
    else:
        maps = _rescored(block) if circumstances["cause"] == _RESCORED else [block.correct_map]
        earned = list(map(capa.points, maps))
    return circumstances | {
        "user_id": user.pk,
        "course_id": str(block.location.course_key),
        "usage_id": str(block.location),
        "name": block.display_name,
        "scores": [None if points is None else capa.share(points, most) for points in earned],
        "number": block.attempts,
        "submitted_at": block.last_submission_time or circumstances["sent_at"],
        "only_if_higher": bool(grade.get("only_if_higher")),
    }


def _rescored(block: Any) -> list[Any]:
    """The new results, the latest attempt's first.

    Reset empties the block's history of results but not that of answers, and a rescore pairs the two from
    the start. It then says something about the latest attempt only if that repeated an early one.
    """
    answers, results = (getattr(block, f"{name}_history", []) for name in ("student_answers", "correct_map"))
    if not results:
        return [block.correct_map]
    if len(answers) == len(results):
        return results[::-1]
    return [result for given, result in zip(answers, results, strict=False) if given == answers[-1]][:1]


def _earlier(user_id: int, course: str, item: str) -> QuerySet[Answer]:
    """The latest first."""
    return Answer.objects.filter(
        learner__user=user_id,
        learner__course__key=course,
        item__course__key=course,
        item__key=item,
        key__isnull=False,
    ).order_by(F("at").desc(nulls_last=True), "-pk")


def _counting(earlier: QuerySet[Answer], until: datetime) -> QuerySet[Answer]:
    return earlier.filter(Q(at__lte=until) | Q(at=None), retracted=False)


def attempts(
    *,
    user_id: int,
    course_id: str,
    usage_id: str,
    name: str | None,
    scores: list[float | None],
    number: int,
    submitted_at: datetime,
    only_if_higher: bool,
    cause: str | None,
    sent_at: datetime,
) -> Iterator[dict[str, Any]]:
    answer = {"user": user_id, "course": course_id, "item": usage_id, "item_name": name, "graded_at": sent_at}
    earlier = _earlier(user_id, course_id, usage_id)
    is_regrade = cause in (_RESCORED, _OVERRIDDEN)
    if is_regrade and (stored := _counting(earlier, sent_at).values_list("key", "score")):
        for (key, old), new in zip(stored, scores, strict=False):
            if new is not None and not (only_if_higher and new <= old):
                yield answer | {"key": key, "score": new}
    elif scores and scores[0] is not None:
        key = _key(earlier, usage_id, to_microseconds(submitted_at), number)
        yield answer | {"key": key, "score": scores[0], "at": submitted_at}


def _key(earlier: QuerySet[Answer], item: str, at: int, number: int) -> str:
    """A call that was kept, or an external grade, may come after a log that has the attempt."""
    if now_microseconds() - at > _TOO_NEW_FOR_A_LOG:
        rows = bulk.raw_rows(earlier.exclude(at=None).values_list("key", "at", "origin"))
        stored = [capa.Stored(key, time, origin.startswith(Import.ORIGIN)) for key, time, origin in rows]
        if same := capa.same_attempt(stored, at, number, is_logged=False):
            return same.key
    return capa.key(item, at, number)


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
    keys = _counting(_earlier(user_id, course, item), sent_at).values_list("key", flat=True)
    if score_deleted:
        yield from (answer | {"key": key, "retract": True} for key in keys)
    elif weighted_possible and weighted_earned is not None:
        # The signal names no attempt. A rescore is about the latest, which is the one the platform keeps.
        regraded = keys.first() if cause in (_RESCORED, _OVERRIDDEN) else None
        yield answer | {
            "key": regraded or capa.key(item, to_microseconds(modified)),
            "score": capa.share(weighted_earned, weighted_possible),
            "at": modified,
            "graded_at": modified,
        }


hooks.connect(_score_changed, answers, name="openedx")
hooks.connect(_problem_graded, attempts, name="openedx-problems")
