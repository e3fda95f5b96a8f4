"""The newest grade wins, whether it comes live, from a file or from a backfill."""

from typing import Any

from mastery_app.core.times import sortable
from mastery_app.models import Answer, Regrade
from mastery_app.storage import bulk


def is_news(score: Any, graded_at: Any, known_score: Any, known_at: Any) -> Any:
    """For one grade or for arrays. At the same time, the later arrival wins."""
    return (graded_at > known_at) | (graded_at == known_at) & (score != known_score)


def regrade(answer_id: int, score: float, graded_at: int | None, *, stated: bool, origin: str = "") -> bool:
    """Say whether the score changed. The caller locks and folds.

    `stated` says that `graded_at` came from the caller, and is not merely the time of the call.
    """
    answer = Answer.everything.filter(pk=answer_id)
    [(old_score, old_graded_at)] = bulk.raw_rows(answer.values_list("score", "graded_at"))
    if not is_news(score, sortable(graded_at), old_score, sortable(old_graded_at)):
        return False
    if score == old_score:
        if stated:
            answer.update(graded_at=graded_at)  # so that a grade from in between cannot win later
        return False
    has_lost_before = Regrade.objects.filter(answer=answer_id, score=score, graded_at=graded_at)
    if stated and graded_at == old_graded_at and has_lost_before.exists():
        return False
    Regrade.objects.create(answer_id=answer_id, score=old_score, graded_at=old_graded_at, origin=origin)
    answer.update(score=score, graded_at=graded_at)
    return True
