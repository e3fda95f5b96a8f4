"""The one write path for live answers and retractions."""

from django.db import transaction

from mastery_app.answers import grades, live
from mastery_app.answers.live import Outcome
from mastery_app.inputs import Change, GradedAnswer, Retraction
from mastery_app.models import PendingCall
from mastery_app.storage import locks, pending, transactions


def submit(change: Change) -> Outcome:
    # Answers and retractions may overtake each other, but a restoration must not overtake its retraction.
    if isinstance(change, Retraction) and _has_queued(change.key):
        pending.run_after_commit(transactions.pack(apply_pending, change))
        return Outcome.QUEUED
    outcome = transactions.write(
        lambda: _apply(change),
        lambda: _apply_at_once(change),
        lambda: transactions.pack(apply_pending, change),
    )
    return outcome or Outcome.QUEUED


def _has_queued(key: str) -> bool:
    return locks.in_transaction() and any(
        call.payload.get("key") == key for call in pending.waiting_for_commit()
    )


def _apply(change: Change) -> Outcome:
    if isinstance(change, GradedAnswer):
        try:
            return locks.retrying(lambda: live.write(change, wait=True))
        except locks.NotSetUpError:
            pass  # that rolled back, so the course's lock can now come before the learner's
    return locks.retrying(lambda: apply_with_course(change))


def _apply_at_once(change: Change) -> Outcome:
    if isinstance(change, GradedAnswer):
        try:
            with transaction.atomic():
                return live.write(change, wait=False)
        except locks.NotSetUpError:
            pass
    with transaction.atomic(), locks.impatient():
        return apply_with_course(change)


def apply_with_course(change: Change) -> Outcome:
    if isinstance(change, GradedAnswer):
        live.set_up(change)
        return live.write(change, wait=True, has_course=True)
    if not grades.retract(change):
        return Outcome.UNCHANGED
    return Outcome.RESTORED if change.restore else Outcome.RETRACTED


def apply_pending(call: PendingCall, *, set_up: bool = False) -> None:
    given = transactions.unpack(call)
    if "item" not in given:
        apply_with_course(Retraction(**given))
        return
    given["components"] = tuple(given["components"])
    if set_up:
        apply_with_course(GradedAnswer(**given))
    else:
        live.write(GradedAnswer(**given), wait=True)
