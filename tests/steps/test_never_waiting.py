"""A learner's call that finds a lock taken is stored, and carried out by itself once the lock is free."""

from contextlib import nullcontext

import pytest
from django.db import transaction

from mastery_app import api
from mastery_app.models import Answer, Course, Learner, PendingCall
from mastery_app.storage import locks
from tests.support.stored import assert_progress_is_a_replay

either_way = pytest.mark.parametrize(
    "host_block", [transaction.atomic, nullcontext], ids=["atomic", "autocommit"]
)


def answer(learner, key, item="q"):
    return api.record_answer(learner=learner, course="c", item=item, key=key, score=1, components=["sums"])


def lock_everything():
    locks.lock_whole_course(Course.objects.get())


@either_way
def test_answers_of_known_and_new_learners_are_kept_and_then_applied(held, host_block):
    answer("ann", "1")
    with held(lock_everything):
        with host_block():
            outcomes = [answer("ann", "2", "new item"), answer("bob", "3")]
        assert outcomes == ["queued", "queued"]
        assert list(PendingCall.objects.values_list("failures", flat=True)) == [0, 0]
    assert sorted(Answer.objects.values_list("key", flat=True)) == ["1", "2", "3"]
    assert api.get_progress(learner="ann", course="c", component="sums").attempts == 2
    assert_progress_is_a_replay()


def test_a_slow_first_answer_holds_up_nobody_else(held):
    answer("ann", "1")
    with held(lambda: locks.lock_course(Course.objects.get())):
        assert (answer("ann", "2"), answer("bob", "3")) == ("recorded", "queued")
    assert Answer.objects.count() == 3


@either_way
def test_calls_that_waited_keep_their_order(held, host_block):
    answer("ann", "1")
    with held(lock_everything), host_block():
        api.retract_answer(course="c", key="1")
        api.restore_answer(course="c", key="1")
        api.enrol(learner="ann", course="c", enrolled=False)
        api.enrol(learner="ann", course="c", enrolled=True)
    assert (Answer.objects.get().retracted, Learner.objects.get().enrolled) == (False, True)


def test_a_later_call_does_not_overtake_one_whose_process_has_died(transactional_db, monkeypatch):
    answer("ann", "1")
    with monkeypatch.context() as dead:
        dead.setattr("mastery_app.storage.transactions.may_write_at_once", lambda: False)
        dead.setattr("mastery_app.storage.pending.attempt", lambda call: None)
        with transaction.atomic():
            api.retract_answer(course="c", key="1")
            api.enrol(learner="ann", course="c", enrolled=False)
    assert PendingCall.objects.count() == 2
    api.restore_answer(course="c", key="1")
    api.enrol(learner="ann", course="c", enrolled=True)
    assert not PendingCall.objects.exists()
    assert (Answer.objects.get().retracted, Learner.objects.get().enrolled) == (False, True)
