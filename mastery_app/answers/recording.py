"""The one way in for a live answer or retraction: choose the transaction, and write."""

from contextlib import nullcontext

from django.db import transaction

from mastery_app.answers import live, retractions
from mastery_app.answers.folds import Folds
from mastery_app.answers.live import Outcome
from mastery_app.inputs import Change, GradedAnswer, Retraction
from mastery_app.models import PendingCall
from mastery_app.storage import handlers, locks, pending, transactions


def submit(change: Change) -> Outcome:
    if not locks.in_transaction():
        return _write(change, wait=True)
    # Inside a host's transaction we wait for no lock. What cannot be written at once follows the commit.
    if transactions.may_write_at_once() and not _must_follow_the_queue(change):
        with transactions.giving_way():
            return _write(change, wait=False)
    pending.run_after_commit(transactions.pack(_resume, change))
    return Outcome.QUEUED


def _must_follow_the_queue(change: Change) -> bool:
    """Answers and retractions may overtake each other, but a restoration must not overtake its retraction."""
    return isinstance(change, Retraction) and any(
        call.payload.get("key") == change.key for call in pending.waiting_for_commit()
    )


@handlers.named("answer")
def _resume(call: PendingCall) -> None:
    given = transactions.unpack(call)
    if "item" in given:
        given["components"] = tuple(given["components"])
        _write(GradedAnswer(**given), wait=True, call=call)
    else:
        _write(Retraction(**given), wait=True, call=call)


def _write(change: Change, *, wait: bool, call: PendingCall | None = None) -> Outcome:
    """Nearly every answer needs only its learner's lock. The rest start again with the course's."""
    outcome = locks.retrying(_with_learner, change, wait, call) if isinstance(change, GradedAnswer) else None
    return outcome or locks.retrying(_with_course, change, wait, call)


def _with_learner(answer: GradedAnswer, wait: bool, call: PendingCall | None) -> Outcome | None:
    if call and not pending.claim(call):
        return Outcome.UNCHANGED
    if (outcome := live.write(answer, wait=wait)) is None:
        transaction.set_rollback(True)  # frees the learner, because the course's lock has to come first
    return outcome


def _with_course(change: Change, wait: bool, call: PendingCall | None) -> Outcome:
    if call and not pending.claim(call):
        return Outcome.UNCHANGED
    with nullcontext() if wait else locks.impatient():
        return write_with_course(change)


def write_with_course(change: Change, folds: Folds | None = None) -> Outcome:
    """Inside a transaction. It takes the course's lock, and creates what the change names."""
    if isinstance(change, Retraction):
        done = Outcome.RESTORED if change.restore else Outcome.RETRACTED
        return done if retractions.apply(change, folds) else Outcome.UNCHANGED
    live.set_up(change)
    outcome = live.write(change, wait=True, has_course=True, folds=folds)
    assert outcome
    return outcome
