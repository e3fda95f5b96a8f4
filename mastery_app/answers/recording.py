"""The one way in for a live answer or retraction: choose the transaction, and write."""

from contextlib import nullcontext
from functools import partial

from django.db import transaction

from mastery_app import catalog
from mastery_app.answers import live, retractions
from mastery_app.answers.folds import Folds
from mastery_app.answers.live import Outcome
from mastery_app.inputs import Change, GradedAnswer, Retraction
from mastery_app.models import PendingCall
from mastery_app.storage import handlers, locks, pending, transactions


def submit(change: Change) -> Outcome:
    later = partial(transactions.pack, _resume, change)
    if not locks.in_transaction():
        return transactions.now_or_soon(partial(_write, change, hurried=True), later) or Outcome.QUEUED
    # Inside a host's transaction we wait for no lock. What cannot be written at once follows the commit.
    if transactions.may_write_at_once() and not _must_follow_the_queue(change):
        with transactions.giving_way():
            return _write(change, wait=False)
    pending.run_after_commit(later())
    return Outcome.QUEUED


def _must_follow_the_queue(change: Change) -> bool:
    """Answers and retractions may overtake each other, but a restoration must not overtake its retraction."""
    return isinstance(change, Retraction) and any(
        call.payload.get("key") == change.key for call in pending.waiting_for_commit()
    )


@handlers.named("answer")
def _resume(call: PendingCall) -> None:
    _write(_unpacked(call), hurried=call.is_hurried, call=call)


def _unpacked(call: PendingCall) -> Change:
    given = transactions.unpack(call)
    if "item" not in given:
        return Retraction(**given)
    given["components"] = tuple(given["components"])
    return GradedAnswer(**given)


def _write(
    change: Change, *, wait: bool = True, hurried: bool = False, call: PendingCall | None = None
) -> Outcome:
    """Nearly every answer needs only its learner's lock. The rest start again with the course's."""
    if isinstance(change, GradedAnswer):
        usual = partial(_with_learner, change, wait, call)
        if outcome := locks.briefly(usual, sets_timeout=True) if hurried else locks.retrying(usual):
            return outcome
    return (locks.briefly if hurried else locks.retrying)(partial(_with_course, change, wait, call))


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
        if isinstance(change, Retraction):
            _apply_those_ahead(change, call)
        return write_with_course(change)


def _apply_those_ahead(change: Retraction, call: PendingCall | None) -> None:
    """Retractions and restorations of the same key that found a lock taken, and still wait."""
    waiting = PendingCall.objects.filter(
        course_key=change.course, handler=handlers.name_of(_resume), failures=0, payload__has_key="restore"
    )
    catalog.locked_course(change.course)
    for earlier in (waiting.filter(pk__lt=call.pk) if call and call.pk else waiting).order_by("pk"):
        if earlier.payload["key"] == change.key and pending.claim(earlier):
            write_with_course(_unpacked(earlier))


def write_with_course(change: Change, folds: Folds | None = None) -> Outcome:
    """Inside a transaction. It takes the course's lock, and creates what the change names."""
    if isinstance(change, Retraction):
        done = Outcome.RESTORED if change.restore else Outcome.RETRACTED
        return done if retractions.apply(change, folds) else Outcome.UNCHANGED
    live.set_up(change)
    outcome = live.write(change, wait=True, has_course=True, folds=folds)
    assert outcome
    return outcome
