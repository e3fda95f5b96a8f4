"""The night finds the answer of a request that died after the host's commit, and nothing else."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.dispatch import Signal
from django.utils import timezone

from mastery_app import api
from mastery_app.changes import removal
from mastery_app.models import Course, Learner
from mastery_app.nightly import runner
from tests.support.lms import adapters
from tests.support.lms.models import Attempt, Grade
from tests.support.stored import attempts, counted


def timeless(row):
    return adapters.attempt(row) | {"at": None}


either_kind = pytest.mark.parametrize("adapter", [adapters.attempt, timeless])


def unheard(user, question, **fields):
    """`bulk_create` commits the row and calls no hook."""
    Attempt.objects.bulk_create([Attempt(user=user, question=question, points=1, **fields)])


@either_kind
def test_an_answer_is_recovered_but_the_history_is_not_backfilled(connect, make_user, adapter):
    ann, bob = make_user(), make_user()
    unheard(ann, "last year", at=timezone.now() - timedelta(days=365))
    connect(Attempt, adapter)
    Attempt.objects.create(user=ann, question="q1", points=1)
    unheard(ann, "q2")
    runner.tidy_up()
    assert counted(ann) == [("q1", 1), ("q2", 1)]
    unheard(bob, "q3")
    runner.tidy_up()
    assert (attempts(ann), attempts(bob)) == (2, 1)


@either_kind
def test_what_was_erased_retracted_or_deleted_stays_out(connect, make_user, adapter):
    ann, bob, eve = make_user(), make_user(), make_user()
    connect(Attempt, adapter)
    first = Attempt.objects.create(user=ann, question="q1", points=1)
    Attempt.objects.create(user=bob, question="q1", points=1)
    Attempt.objects.create(user=ann, question="q1", points=1, course="gone")
    Attempt.objects.create(user=eve, question="q1", points=1)
    removal.delete(Learner.objects.filter(user=eve))
    api.retract_answer(course="alg", key=f"lms.attempt:{first.pk}")
    api.erase_learner(user=bob)
    removal.delete(Course.objects.filter(key="gone"))
    runner.tidy_up()
    assert (counted(ann), counted(bob), counted(eve), Course.objects.count()) == ([], [], [], 1)
    call_command("mastery_backfill", "lms.attempt", verbosity=0, skip_checks=True)
    assert (counted(bob), counted(eve), Course.objects.count()) == ([], [("q1", 1)], 2)


def test_the_very_first_answer_and_one_that_was_synced_late_are_recovered(connect, make_user):
    ann = make_user()
    connect(Attempt, adapters.attempt)
    unheard(ann, "first")
    runner.tidy_up()
    unheard(ann, "offline", at=timezone.now() - timedelta(days=9))
    runner.tidy_up()
    assert sorted(counted(ann)) == [("first", 1), ("offline", 1)]


def test_a_signals_answer_is_recovered_from_its_history(connect, make_user):
    ann, now = make_user(), timezone.now()
    past = [{"item": "old", "at": now - timedelta(days=9)}, {"item": "lost", "at": now}]

    def adapter(item, at):
        return {"user": ann, "course": "alg", "item": item, "key": item, "score": 1, "at": at}

    connect(Signal(), adapter, history=lambda: past)
    runner.tidy_up()
    assert counted(ann) == [("lost", 1)]


def test_a_regrade_with_its_time_is_recovered(connect, make_user):
    visit = Attempt.objects.create(user=make_user(), question="q1")
    connect(Grade, adapters.grade)
    Grade.objects.create(attempt=visit, correctness=0)
    Grade.objects.bulk_create([Grade(attempt=visit, correctness=1)])
    runner.tidy_up()
    assert counted(visit.user) == [("q1", 1)]
