"""A backfill gives what the live hook would have given."""

import random
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.dispatch import Signal
from django.utils import timezone

from mastery_app import api
from mastery_app.adapters import named
from mastery_app.answers import backfill
from mastery_app.models import Answer, Backfill, Course, Learner, Progress, Regrade
from tests.support.commands import printed
from tests.support.lms import adapters
from tests.support.lms.models import Attempt, Grade, GroupWork, Sitting
from tests.support.stored import attempts, counted


def run(*arguments):
    return printed("mastery_backfill", *arguments)


def unheard(user, number, **fields):
    """Rows that no hook sees, a day apart."""
    start = timezone.now() - timedelta(days=1000)
    rows = [
        Attempt(user=user, question=f"q{n}", at=start + timedelta(days=n), **{"points": 1} | fields)
        for n in range(number)
    ]
    Attempt.objects.bulk_create(rows)


def all_progress():
    columns = "learner__user", "component__course__key", "attempts", "estimate", "mastered_at"
    return {row[:2]: (row[2], round(row[3], 9), row[4]) for row in Progress.objects.values_list(*columns)}


@pytest.fixture
def short_stretches(monkeypatch):
    for name, size in {"ROWS_PER_QUERY": 2, "FIRST_STRETCH": 4, "LONGEST_STRETCH": 4}.items():
        monkeypatch.setattr(backfill, name, size)


@pytest.mark.parametrize("model", [Attempt, Grade])
def test_a_backfill_equals_the_live_result(connect, ann, bob, short_stretches, model):
    connect(model, adapters.attempt if model is Attempt else adapters.grade)
    draw, now, rows = random.Random(1), timezone.now(), []
    for _ in range(40):
        action, at = draw.random(), now - timedelta(minutes=draw.randrange(10_000))
        if action < 0.6 or not rows:
            who, course, question = draw.choice([ann, bob]), draw.choice("aA"), draw.choice("xyz")
            rows.append(row := Attempt(user=who, course=course, question=question, at=at))
        elif action < 0.9:
            row = draw.choice(rows)
        else:
            rows.pop(draw.randrange(len(rows))).delete()
            continue
        row.points = draw.choice([None, 0, 0.5, 1, 1, 1])
        row.save()
        row.grades.create(correctness=row.points, at=at)
    live, regrades = (all_progress(), counted(ann), counted(bob)), Regrade.objects.count()
    assert len(live[0]) == 4

    assert "0 added, 0 regraded, 0 withdrawn, 0 brought back" in run()
    assert Regrade.objects.count() == regrades
    Course.objects.all().delete()
    run()
    assert (all_progress(), counted(ann), counted(bob)) == live


def test_it_catches_up_with_what_no_hook_saw(connect, ann):
    connect(Attempt, adapters.attempt)
    unheard(ann, 5)
    assert "5 rows; answers: 5 added" in run()
    rows = {row.question: Attempt.objects.filter(pk=row.pk) for row in Attempt.objects.all()}
    rows["q0"].update(points=0.5)
    rows["q1"].update(points=None)
    rows["q2"]._raw_delete("default")
    api.retract_answer(course="alg", key=f"lms.attempt:{rows['q3'].get().pk}")
    assert "0 added, 1 regraded, 2 withdrawn, 0 brought back" in run()
    assert (counted(ann), attempts(ann)) == ([("q0", 0.5), ("q4", 1)], 2)
    rows["q1"].update(points=0)
    assert "1 regraded, 0 withdrawn, 1 brought back" in run()
    assert (counted(ann), attempts(ann)) == ([("q0", 0.5), ("q1", 0), ("q4", 1)], 3)


def test_with_nothing_new_it_leaves_the_nightly_job_nothing_to_do(connect, ann):
    connect(Attempt, adapters.attempt)
    unheard(ann, 3)
    run()
    versions = list(Learner.objects.values_list("version", "course__version"))
    run()
    assert list(Learner.objects.values_list("version", "course__version")) == versions


def test_it_goes_on_after_an_interruption(connect, ann, short_stretches):
    read, stop_at = [], []

    def adapter(row):
        if row.question in stop_at:
            raise KeyboardInterrupt
        read.append(row.question)
        return adapters.attempt(row)

    connect(Attempt, adapter)
    unheard(ann, 10)
    run()
    Attempt.objects.filter(question="q1")._raw_delete("default")
    Attempt.objects.update(points=0)
    stop_at.append("q7")
    with pytest.raises(KeyboardInterrupt):
        run()
    assert [score for _, score in counted(ann)] == [0, 1, 0, 0, 0, 1, 1, 1, 1, 1]
    read.clear()
    stop_at.clear()
    assert "9 rows (going on after 4); answers: 0 added, 5 regraded, 1 withdrawn" in run()
    assert (read, attempts(ann), Backfill.objects.count()) == (["q5", "q6", "q7", "q8", "q9"], 9, 0)


def test_a_live_regrade_outranks_the_row_as_the_backfill_read_it(connect, ann):
    connect(Attempt, adapters.attempt)
    row = Attempt.objects.create(user=ann, question="q1", points=0)
    row.points = 1
    backfill.run(named("lms.attempt"), progress=lambda rows: row.save())
    assert counted(ann) == [("q1", 1)]


def test_of_two_runs_at_once_one_stops(connect, ann):
    connect(Attempt, adapters.attempt)
    unheard(ann, 3)
    with pytest.raises(api.MasteryError, match="under way"):
        backfill.run(named("lms.attempt"), progress=lambda rows: run())
    assert attempts(ann) == 3


def test_bad_rows_are_named_and_cost_no_answer(connect, ann, bob):
    connect(Attempt, adapters.attempt)
    unheard(ann, 3)
    run()
    unheard(bob, 2)
    Attempt.objects.filter(pk=(bad := Attempt.objects.earliest("pk").pk)).update(out_of=0)
    with pytest.raises(CommandError, match=f"Row {bad}: ZeroDivisionError"):
        run()
    assert (attempts(ann), attempts(bob)) == (3, 2)


def test_a_narrowed_history_withdraws_nothing_unasked(connect, ann):
    only = {}
    connect(Attempt, adapters.attempt, history=lambda: Attempt.objects.filter(**only))
    unheard(ann, 150)
    run()
    only["question"] = "q1"
    with pytest.raises(CommandError, match="lacks 149 answers"):
        run()
    assert attempts(ann) == 150
    run("--withdraw-many")
    assert attempts(ann) == 1


def test_groups_and_rows_that_the_host_deletes(connect, ann, bob):
    GroupWork.objects.create(exercise="e1", score=1).members.add(ann, bob)
    sitting = Sitting.objects.create(user=ann, results={"q1": 0})
    connect(GroupWork, adapters.group_work)
    connect(Sitting, adapters.sitting, keep_deleted=True)
    run()
    sitting.delete()
    run()
    assert (attempts(ann), attempts(bob)) == (2, 1)
    assert set(Answer.objects.values_list("at", flat=True)) == {None}, "no date is invented"


def test_a_signal_with_a_history(connect, ann, make_user):
    def scored(who, key, **more):
        return {"course": "alg", "item": "q1", "score": 1, "key": key, **who, **more}

    missing = (gone := make_user()).pk
    gone.delete()
    events = [
        {"who": {"user": ann, "learner": "s1"}, "key": "a"},
        {"who": {"learner": "s1"}, "key": "b"},
        {"who": {"learner": "s2"}, "key": "b"},
        {"who": {"learner": "s2"}, "key": "b", "retract": True},
        {"who": {"user": missing}, "key": "c"},
        {"who": {"user": ann}, "key": None},
    ]
    connect(Signal(), scored, name="scores", history=lambda: events)
    for _ in range(2):
        with pytest.raises(CommandError, match=r"(?s)2 could not.*Row 6.*add the answer again.*no user"):
            run("scores")
        assert (len(counted(ann)), Answer.objects.filter(retracted=True).count()) == (2, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "No adapter has a history"),
        (["x"], "connected: answer_graded"),
        (["answer_graded"], "no `history`"),
    ],
)
def test_mistakes_are_named(db, arguments, message):
    with pytest.raises(CommandError, match=message):
        run(*arguments)


@pytest.mark.parametrize("is_timed", [True, False], ids=["timed", "untimed"])
@pytest.mark.parametrize("course", [None, "alg"])
def test_a_backfill_does_not_undo_an_erasure(connect, ann, bob, course, is_timed):
    connect(Attempt, lambda row: adapters.attempt(row) | ({} if is_timed else {"at": None}))
    unheard(ann, 3)
    unheard(bob, 2)
    run()
    api.erase_learner(user=ann, course=course)
    assert "3 left erased" in run()
    assert api.export_learner(user=ann) == {}
    Attempt.objects.create(user=ann, question="since", points=1)
    run()
    assert list(Answer.objects.filter(learner__user=ann).values_list("item__key", "retracted")) == [
        ("since", False)
    ]
    assert Answer.objects.filter(learner__user=bob, retracted=False).count() == 2


def test_a_few_rows_are_found_among_a_long_history(connect, ann, short_stretches):
    connect(Attempt, adapters.attempt)
    unheard(ann, 60)
    assert "60 added" in run()
    Attempt.objects.filter(question="q50").update(points=0)
    assert "0 added, 1 regraded, 0 withdrawn" in run()


def test_erasing_someone_of_whom_we_hold_nothing_holds_nothing_back(connect, ann):
    connect(Attempt, adapters.attempt)
    unheard(ann, 3)
    assert api.erase_learner(user=ann) == 0
    assert "3 added" in run()


def test_a_retraction_in_the_history_does_not_bring_an_erased_learner_back(connect, ann):
    connect(Attempt, lambda row: adapters.attempt(row) | {"retract": row.question == "q1"})
    unheard(ann, 2)
    run()
    api.erase_learner(user=ann)
    run()
    assert not Learner.objects.exists()
