"""Stop counting answers by their keys, or count them again: live and from files alike."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from mastery_app import catalog
from mastery_app.answers.folds import Folds, fold
from mastery_app.inputs import Retraction
from mastery_app.models import Answer, Course, EarlyRetraction, Learner, Withdrawal
from mastery_app.progress import refolding
from mastery_app.storage import bulk


class Marked(NamedTuple):
    id: int
    learner: int
    item: int
    was_withdrawn: bool


def mark(
    course: Course, keys: Collection[str], learner: Learner | None = None, *, restore: bool = False
) -> tuple[list[Marked], int]:
    """Without a learner, everyone's. The caller locks and folds, and gives no more keys than a query takes.

    Returns the answers that changed, and the number of keys now noted for answers that are yet to arrive.
    """
    answers = Answer.objects.filter(
        key__in=keys, **{"learner": learner} if learner else {"learner__course": course}
    )
    found = list(answers.values_list("pk", "learner", "item", "withdrawal", "retracted", "key"))
    # A retraction or restoration on purpose outranks an adapter's withdrawal.
    changed = [Marked(*row[:3], bool(row[3])) for row in found if row[3] or row[4] == restore]
    for batch in bulk.batched((answer.id for answer in changed), bulk.IDS_PER_QUERY):
        Withdrawal.objects.filter(answer__in=batch).delete()
        Answer.objects.filter(pk__in=batch).update(retracted=not restore)
    early = EarlyRetraction.objects.filter(course=course, key__in=keys)
    if restore:
        (early.filter(learner=learner) if learner else early).delete()
        return changed, 0
    known = {row[5] for row in found}.union(early.filter(learner=learner).values_list("key", flat=True))
    awaited = [EarlyRetraction(course=course, learner=learner, key=key) for key in keys if key not in known]
    return changed, len(EarlyRetraction.objects.bulk_create(awaited))


def apply(retraction: Retraction, folds: Folds | None = None) -> bool:
    """Inside a transaction. Says whether an answer now counts that did not, or the reverse."""
    course = catalog.locked_course(retraction.course)
    learner = catalog.ensure_learner(course, retraction) if retraction.is_named else None
    owners = Answer.objects.filter(learner__course=course, key=retraction.key).values_list(
        "learner", flat=True
    )
    learners = Learner.objects.filter(pk__in=[learner.pk] if learner else list(owners))
    refolding.lock_and_catch_up(learners)
    items = defaultdict(list)
    for answer in mark(course, [retraction.key], learner, restore=retraction.restore)[0]:
        if retraction.restore or not answer.was_withdrawn:
            items[answer.learner].append(answer.item)
    for learner_id, item_ids in items.items():
        fold(learner_id, item_ids, folds)
    return bool(items)
