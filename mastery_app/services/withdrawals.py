"""Answers whose row in the host is gone. Unlike a retracted one, such an answer returns with its row."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from mastery_app.adapters import Change
from mastery_app.inputs import GradedAnswer, Person
from mastery_app.models import Answer, Learner, PendingCall
from mastery_app.models.backfill import Withdrawal
from mastery_app.services import bulk, catalog, locks, pending, replay, transactions

_IDS_PER_QUERY = 900


def withdraw(change: Change) -> None:
    """After the commit, because the deletion under way may be about to take the learner too."""
    if isinstance(change, GradedAnswer):
        call = _as_pending(change, gone=True)
        pending.run_after_commit(call) if locks.in_transaction() else pending.attempt(call)


def bring_back(change: Change) -> None:
    """After the commit too, so that it follows a withdrawal from the same transaction."""

    def check() -> None:
        if _answers(change, change.key).filter(withdrawal__isnull=False).exists():
            pending.attempt(_as_pending(change, gone=False))

    if isinstance(change, GradedAnswer):
        transaction.on_commit(check, robust=True) if locks.in_transaction() else check()


def _answers(person: Person, key: str | None) -> QuerySet[Answer]:
    return Answer.objects.filter(learner__in=catalog.find_learners(person), key=key)


def _as_pending(change: Change, *, gone: bool) -> PendingCall:
    person = Person(course=change.course, user=change.user, learner=change.learner)
    return transactions.pack(apply_pending, person, key=change.key, gone=gone)


def apply_pending(call: PendingCall) -> None:
    given = transactions.unpack(call)
    key, gone = given.pop("key"), given.pop("gone")
    person = Person(**given)
    learner_ids = list(catalog.find_learners(person).values_list("pk", flat=True))
    locks.lock_learners(Learner.objects.filter(pk__in=learner_ids))
    for pk, learner, item in _answers(person, key).values_list("pk", "learner", "item"):
        if mark([pk], gone=gone):
            replay.replay_learner(learner, [item])


def mark(answer_ids: Collection[int], *, gone: bool) -> int:
    """Withdraw answers or bring them back, and count those that changed. The caller locks and replays."""
    changed = 0
    for batch in bulk.batched(answer_ids, _IDS_PER_QUERY):
        answers = Answer.objects.filter(pk__in=batch)
        answers = answers.filter(retracted=False) if gone else answers.filter(withdrawal__isnull=False)
        ids = list(answers.values_list("pk", flat=True))
        Withdrawal.objects.filter(answer__in=ids).delete()
        if gone:
            bulk.insert_rows(Withdrawal, ["answer"], [(pk,) for pk in ids])
        changed += Answer.objects.filter(pk__in=ids).update(retracted=gone)
    return changed
