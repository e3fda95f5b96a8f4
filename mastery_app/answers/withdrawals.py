"""Answers whose row in the host is gone. Unlike a retracted one, such an answer returns with its row."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from django.db import transaction

from mastery_app import catalog
from mastery_app.inputs import Change, GradedAnswer, Person
from mastery_app.models import Answer, Learner, PendingCall, Withdrawal
from mastery_app.progress import replay
from mastery_app.storage import bulk, locks, pending, transactions


def withdraw(changes: Iterable[Change]) -> None:
    """After the commit, because the deletion under way may be about to take the learner too."""
    answers = defaultdict(list)
    for change in changes:
        if isinstance(change, GradedAnswer):
            answers[change.course, change.user, change.learner].append(change)
    for theirs in answers.values():
        call = _call(theirs, gone=True)
        pending.run_after_commit(call) if locks.in_transaction() else pending.attempt(call)


def bring_back(answers: Sequence[GradedAnswer]) -> None:
    """Of one person. After the commit too, so that it follows a withdrawal from the same transaction."""

    def check() -> None:
        withdrawn = Withdrawal.objects.filter(answer__learner__in=catalog.find_learners(answers[0]))
        keys = set(withdrawn.values_list("answer__key", flat=True))
        if back := [answer for answer in answers if answer.key in keys]:
            pending.attempt(_call(back, gone=False))

    transaction.on_commit(check, robust=True) if locks.in_transaction() else check()


def _call(answers: Sequence[Change], *, gone: bool) -> PendingCall:
    """About answers of one person."""
    person = Person(course=answers[0].course, user=answers[0].user, learner=answers[0].learner)
    return transactions.pack(apply_pending, person, keys=[answer.key for answer in answers], gone=gone)


@pending.handler("withdrawal")
def apply_pending(call: PendingCall) -> None:
    given = transactions.unpack(call)
    keys, gone = given.pop("keys"), given.pop("gone")
    for learner in catalog.find_learners(Person(**given)):
        locks.lock_learners(Learner.objects.filter(pk=learner.pk))
        items: dict[int, int] = {}
        for batch in bulk.batched(keys, bulk.IDS_PER_QUERY):
            items.update(learner.answers.filter(key__in=batch).values_list("pk", "item"))
        if mark(items, gone=gone):
            replay.replay_learner(learner.pk, set(items.values()))


def mark(answer_ids: Collection[int], *, gone: bool) -> int:
    """Withdraw answers or bring them back, and count those that changed. The caller locks and replays."""
    changed = 0
    for batch in bulk.batched(answer_ids, bulk.IDS_PER_QUERY):
        answers = Answer.objects.filter(pk__in=batch)
        answers = answers.filter(retracted=False) if gone else answers.filter(withdrawal__isnull=False)
        ids = list(answers.values_list("pk", flat=True))
        Withdrawal.objects.filter(answer__in=ids).delete()
        if gone:
            bulk.insert_rows(Withdrawal, ["answer"], [(pk,) for pk in ids])
        changed += Answer.objects.filter(pk__in=ids).update(retracted=gone)
    return changed
