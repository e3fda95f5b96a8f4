"""Each shape of host fits one adapter."""

from datetime import timedelta
from itertools import product
from unittest import mock

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import transaction
from django.db.models import F
from django.dispatch import Signal

from mastery_app import api
from mastery_app.changes import removal
from mastery_app.models import Answer, Course, Learner, PendingCall
from mastery_app.progress import replay
from mastery_app.signals import answer_graded
from tests.support.lms import adapters
from tests.support.lms.models import Appeal, Attempt, Grade, GroupWork, PracticeAttempt, Sitting
from tests.support.stored import attempts, counted


def test_our_signal_records_and_retracts(ann):
    answer = {"user": ann, "course": "alg", "item": "q1", "score": 1, "components": ["sums"], "key": "a"}
    answer_graded.send(sender=None, **answer)
    assert attempts(ann) == 1
    answer_graded.send(sender=None, retract=True, **answer)
    assert attempts(ann) == 0


def test_a_hosts_signal_gives_the_adapter_the_arguments_that_it_names(connect, ann):
    def scored(who, points):
        return {"user": who, "course": "alg", "item": "q1", "score": points / 4}

    connect(signal := Signal(), scored, sender=Attempt)
    signal.send(Attempt, who=ann, points=3, request=object())
    signal.send(Grade, who=ann, points=1)
    assert counted(ann) == [("q1", 0.75)]


def test_a_row_is_followed_through_grading_and_deletion(connect, ann):
    connect(Attempt, adapters.attempt)
    row = PracticeAttempt.objects.create(user=ann, question="q1", out_of=4)
    assert counted(ann) == []
    for points, expected in [(1, [("q1", 0.25)]), (4, [("q1", 1)]), (None, []), (2, [("q1", 0.5)])]:
        row.points = points
        row.save()
        assert (counted(ann), attempts(ann)) == (expected, len(expected))
    row.delete()
    assert (counted(ann), attempts(ann), PendingCall.objects.count()) == ([], 0, 0)


def test_what_is_stored_counts_and_not_a_stale_instance(connect, ann):
    connect(Attempt, adapters.attempt)
    stale = Attempt.objects.create(user=ann, question="q1", out_of=4)
    fresh = Attempt.objects.get()
    fresh.points = F("out_of") - 1
    fresh.save()
    stale.save(update_fields=["question"])
    assert counted(ann) == [("q1", 0.75)]
    stale.delete()
    assert counted(ann) == []


def test_rows_deleted_together_cost_one_replay_for_each_learner(connect, ann, bob):
    connect(Attempt, adapters.attempt)
    for user, question in product([ann, bob], "abcd"):
        Attempt.objects.create(user=user, question=question, points=1)
    with mock.patch.object(replay, "replay", wraps=replay.replay) as replays:
        Attempt.objects.exclude(question="d").delete()
    assert (attempts(ann), attempts(bob), replays.call_count) == (1, 1, 2)


def test_a_save_does_not_undo_a_retraction(connect, ann):
    connect(Attempt, adapters.attempt)
    row = Attempt.objects.create(user=ann, question="q1", points=1)
    api.retract_answer(course="alg", key=f"lms.attempt:{row.pk}")
    row.save()
    assert counted(ann) == []


def test_a_row_replaced_in_one_transaction_still_counts(connect, ann):
    connect(Attempt, lambda row: adapters.attempt(row) | {"key": row.question})
    row = Attempt.objects.create(user=ann, question="q1", points=0)
    with transaction.atomic():
        row.delete()
        Attempt.objects.create(user=ann, question="q1", points=1)
    assert (counted(ann), attempts(ann)) == ([("q1", 1)], 1)


def test_regrades_as_new_rows(connect, ann):
    connect(Grade, adapters.grade)
    visit = Attempt.objects.create(user=ann, question="q1")
    for delay, correctness in [(1, 0), (3, 1.2), (2, 0.5), (4, None)]:
        visit.grades.create(correctness=correctness, at=visit.at + timedelta(microseconds=delay))
    assert counted(ann) == [("q1", 1)]


def test_group_members_come_and_go_from_either_side(connect, ann, bob):
    connect(GroupWork, adapters.group_work)
    work = GroupWork.objects.create(exercise="e1", score=0.5)
    for change, expected in [
        (lambda: work.members.add(ann, bob), (1, 1)),
        (lambda: work.members.remove(bob), (1, 0)),
        (lambda: bob.group_work.add(work), (1, 1)),
        (ann.group_work.clear, (0, 1)),
        (work.delete, (0, 0)),
    ]:
        change()
        assert (attempts(ann), attempts(bob)) == expected


def test_a_sitting_that_is_saved_often_and_then_deleted(connect, ann):
    connect(Sitting, adapters.sitting, keep_deleted=True)
    sitting = Sitting.objects.create(user=ann)
    for question, score in [("q1", 1), ("q2", 0)]:
        sitting.results[question] = score
        sitting.save()
        sitting.save()
    sitting.delete()
    assert counted(ann) == [("q1", 1), ("q2", 0)]


def test_deleting_a_user_with_answers_leaves_nothing(connect, ann):
    connect(Attempt, adapters.attempt)
    for question in "abc":
        Attempt.objects.create(user=ann, question=question, points=1)
    ann.delete()
    assert [model.objects.count() for model in (Answer, Learner, PendingCall)] == [0, 0, 0]


def test_loaddata_fires_no_hook(connect, ann, tmp_path):
    Attempt.objects.create(user=ann, question="q1", points=1)
    GroupWork.objects.create(exercise="e1", score=1).members.add(ann)
    call_command("dumpdata", "lms", output=(dump := tmp_path / "lms.json"), verbosity=0)
    GroupWork.objects.all().delete()
    connect(Attempt, adapters.attempt)
    connect(GroupWork, adapters.group_work)
    call_command("loaddata", dump, verbosity=0)
    assert (ann.group_work.count(), Answer.objects.count(), PendingCall.objects.count()) == (1, 0, 0)


def test_connecting_twice_is_harmless_and_mistakes_are_named(connect, ann):
    connect(Attempt, adapters.attempt)
    connect(Attempt, adapters.attempt)
    with pytest.raises(ImproperlyConfigured, match="name="):
        connect(Attempt, adapters.grade)
    with pytest.raises(ImproperlyConfigured, match="model class or a signal"):
        connect("lms.Attempt", adapters.attempt)
    with pytest.raises(ImproperlyConfigured, match="history"):
        connect(Grade, adapters.grade, history=Grade.objects.all())


def test_a_hosts_row_that_points_at_an_answer_is_treated_as_it_asks(db):
    for item in "ab":
        api.record_answer(learner="ann", course="c", item=item, score=1)
    Appeal.objects.create(answer=Answer.objects.first())
    removal.delete(Course.objects.all())
    assert (Answer.objects.count(), Appeal.objects.get().answer) == (0, None)
