"""Changes to answers that are already in the log: regrades, retractions and restorations."""

from collections import defaultdict

from mastery_app import catalog
from mastery_app.core.times import sortable
from mastery_app.inputs import Retraction
from mastery_app.models import Answer, EarlyRetraction, Learner, Regrade, Withdrawal
from mastery_app.progress import replay
from mastery_app.storage import bulk, locks


def regrade(answer_id: int, score: float, graded_at: int | None, *, stated: bool, origin: str = "") -> bool:
    """Let the newest grade win, and say whether the score changed. The caller locks and replays.

    `stated` says that `graded_at` came from the caller, and is not merely the time of the call.
    """
    answer = Answer.objects.filter(pk=answer_id)
    [(old_score, old_graded_at)] = bulk.raw_rows(answer.values_list("score", "graded_at"))
    newer_by = sortable(graded_at) - sortable(old_graded_at)
    if score == old_score:
        if stated and newer_by > 0:
            answer.update(graded_at=graded_at)  # so that a grade from in between cannot win later
        return False
    # At the same time, the later arrival wins, unless it is a grade that has lost before.
    replaced = Regrade.objects.filter(answer=answer_id, score=score, graded_at=graded_at)
    if newer_by < 0 or (newer_by == 0 and stated and replaced.exists()):
        return False
    Regrade.objects.create(answer_id=answer_id, score=old_score, graded_at=old_graded_at, origin=origin)
    answer.update(score=score, graded_at=graded_at)
    return True


def retract(retraction: Retraction) -> bool:
    """Retract or restore, inside a transaction, and say whether an answer changed."""
    course = catalog.locked_course(retraction.course)
    learner = catalog.ensure_learner(course, retraction) if retraction.is_named else None
    answers = Answer.objects.filter(learner__in=catalog.find_learners(retraction), key=retraction.key)
    locks.lock_learners(
        Learner.objects.filter(
            pk__in=[learner.pk] if learner else list(answers.values_list("learner", flat=True))
        )
    )
    found = list(answers.values_list("pk", "learner", "item", "retracted"))
    # A retraction or restoration on purpose outranks an adapter's withdrawal.
    Withdrawal.objects.filter(answer__in=[row[0] for row in found]).delete()
    early = EarlyRetraction.objects.filter(course=course, key=retraction.key)
    if retraction.restore:
        (early.filter(learner=learner) if learner else early).delete()
    elif not found:
        early.get_or_create(course=course, key=retraction.key, learner=learner)
    changed = defaultdict(list)
    for pk, learner_id, item_id, retracted in found:
        if retracted == retraction.restore:
            Answer.objects.filter(pk=pk).update(retracted=not retraction.restore)
            changed[learner_id].append(item_id)
    for learner_id, item_ids in changed.items():
        replay.replay_learner(learner_id, item_ids)
    return bool(changed)
