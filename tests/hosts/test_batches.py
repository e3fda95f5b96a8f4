"""An adapter's answers are one batch, and those that have not changed cost no lock."""

from contextlib import nullcontext

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from mastery_app import api
from mastery_app.models import Learner, PendingCall
from mastery_app.storage import transactions
from tests.support.lms import adapters
from tests.support.lms.models import Attempt, Sitting
from tests.support.stored import assert_progress_is_a_replay, attempts, counted


@pytest.mark.parametrize("keep_deleted", [True, False])
@pytest.mark.parametrize("host_block", [transaction.atomic, nullcontext], ids=["atomic", "autocommit"])
def test_a_whole_quiz_costs_the_same_at_question_1_and_100(connect, ann, host_block, keep_deleted):
    connect(Sitting, adapters.sitting, keep_deleted=keep_deleted)
    api.record_answer(user=ann, course="alg", item="earlier", score=1, components=["sums"])
    sitting = Sitting.objects.create(user=ann)

    def save(*numbers):
        sitting.results |= {f"q{number}": 1 for number in numbers}
        with CaptureQueriesContext(connection) as made, host_block():
            sitting.save()
        return [query["sql"] for query in made]

    first = save(1)
    assert save(*range(2, 100)).count("COMMIT") <= 2, "on MySQL, ours follows the host's"
    assert len(save(100)) == len(first)
    assert [sql for sql in save() if sql.startswith(("UPDATE", "INSERT")) and "mastery_app" in sql] == []
    assert attempts(ann) == 101
    assert_progress_is_a_replay()


def test_an_unchanged_row_or_retraction_takes_no_lock(connect, ann):
    connect(Attempt, lambda row: adapters.attempt(row) | {"retract": row.points < 1})
    rows = [Attempt.objects.create(user=ann, question="q", points=points) for points in (1, 1, 0)]
    rows[0].points = 0
    rows[0].save()
    before = Learner.objects.values_list("version", "course__version").get()
    for row in rows:
        row.save()
    assert Learner.objects.values_list("version", "course__version").get() == before
    assert attempts(ann) == 1


def test_a_grade_that_returns_to_the_stored_one_is_not_lost_behind_a_queued_batch(connect, ann, monkeypatch):
    connect(Sitting, adapters.sitting, keep_deleted=True)
    sitting = Sitting.objects.create(user=ann, results={"a": 1, "b": 1})
    monkeypatch.setattr(transactions, "may_write_at_once", lambda: False)
    with transaction.atomic():
        for sitting.results in ({"a": 0, "b": 0}, {"a": 1, "b": 0, "c": 1}):
            sitting.save()
        assert PendingCall.objects.count() == 2
    assert (counted(ann), PendingCall.objects.count()) == ([("a", 1), ("b", 0), ("c", 1)], 0)
    assert_progress_is_a_replay()
