"""The one write path for live answers and retractions, safe inside a host's transaction.

Inside one we never wait for a lock: the host holds its locks to the end, in an order that we do not
choose, so waiting could deadlock. What cannot be written at once is kept and follows the commit.
"""

from dataclasses import asdict

from django.db import DatabaseError, IntegrityError, connection, transaction

from mastery_app.inputs import GradedAnswer, Retraction, clean_user
from mastery_app.models import PendingCall
from mastery_app.services import grades, live, locks, pending
from mastery_app.services.live import Outcome

Change = GradedAnswer | Retraction


def submit(change: Change) -> Outcome:
    if not locks.in_transaction():
        return _apply(change)
    # On MySQL a deadlock would roll back the host's whole transaction, savepoint or not.
    if connection.vendor != "mysql":
        try:
            return _apply_at_once(change)
        except DatabaseError as error:
            if not (locks.is_busy(error) or isinstance(error, IntegrityError)):
                raise
    pending.run_after_commit(as_pending(change))
    return Outcome.QUEUED


def _apply(change: Change) -> Outcome:
    if isinstance(change, GradedAnswer):
        try:
            return locks.retrying(lambda: live.write(change, wait=True))
        except live.NotSetUpError:
            pass  # that rolled back, so the course's lock can now come before the learner's
    return locks.retrying(lambda: _apply_with_course(change))


def _apply_at_once(change: Change) -> Outcome:
    if isinstance(change, GradedAnswer):
        try:
            with transaction.atomic():
                return live.write(change, wait=False)
        except live.NotSetUpError:
            pass
    with transaction.atomic(), locks.impatient():
        return _apply_with_course(change)


def _apply_with_course(change: Change) -> Outcome:
    if isinstance(change, GradedAnswer):
        live.set_up(change)
        return live.write(change, wait=True)
    if not grades.retract(change):
        return Outcome.UNCHANGED
    return Outcome.RESTORED if change.restore else Outcome.RETRACTED


def as_pending(change: Change) -> PendingCall:
    payload = asdict(change)
    return PendingCall(
        handler=f"{__name__}.{apply_pending.__name__}",
        course_key=payload.pop("course"),
        user_id=payload.pop("user"),
        outside_id=payload.pop("learner"),
        payload=payload,
    )


def apply_pending(call: PendingCall) -> None:
    user = None if call.user_id is None else clean_user(call.user_id)
    given = call.payload | {"course": call.course_key, "user": user, "learner": call.outside_id}
    if "item" not in given:
        _apply(Retraction(**given))
    else:
        _apply(GradedAnswer(**given | {"components": tuple(given["components"])}))
