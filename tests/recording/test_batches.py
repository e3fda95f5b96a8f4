"""A batch gives what its answers would give one by one, at one cost in any order."""

import random
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from mastery_app import inputs, signals
from mastery_app.answers import batches, recording
from mastery_app.models import Answer, Course, Learner, Progress
from tests.recording.pupils import START
from tests.support.stored import assert_progress_is_a_replay


def answer(course, minute, learner="ann", **given):
    usual = {"item": f"q{minute % 5}", "key": f"k{minute}", "score": 1, "components": ["sums"]}
    at = START + timedelta(minutes=minute)
    return inputs.graded_answer(course=course, learner=learner, at=at, **usual | given)


def queries(course, changes):
    with CaptureQueriesContext(connection) as made:
        batches.apply(course, changes, "answers")
    return len(made)


def versions():
    return list(Learner.objects.order_by("pk").values_list("version", "course__version"))


def test_it_costs_the_same_in_any_order_and_no_more_when_late_regraded_or_retracted(db):
    def batch(course, minutes, **given):
        return [answer(course, minute, **given) for minute in minutes]

    queries("warm", batch("warm", [0]))
    minutes = range(100, 160)
    oldest_first = queries("a", batch("a", minutes))
    assert queries("b", batch("b", reversed(minutes))) == oldest_first
    assert queries("c", batch("c", random.Random(1).sample(minutes, 60))) == oldest_first
    assert queries("a", batch("a", range(60))) <= oldest_first
    assert queries("b", batch("b", minutes, score=0)) <= 2 * oldest_first
    retractions = [inputs.retraction(course="c", learner="ann", key=f"k{minute}") for minute in minutes]
    assert queries("c", retractions) <= 3 * oldest_first
    assert_progress_is_a_replay()


def test_each_answer_signals_in_the_order_of_the_times(db, django_capture_on_commit_callbacks):
    heard = []

    def listen(progress, **_):
        heard.append(progress.attempts)

    signals.progress_changed.connect(listen)
    for minutes in ([13, 11, 12], [1, 2, 14]):
        with django_capture_on_commit_callbacks(execute=True):
            batches.apply("alg", [answer("alg", minute, item=minute) for minute in minutes], "answers")
    assert heard == [1, 2, 3, 6]


def test_known_learners_leave_the_course_unlocked_and_a_repeat_locks_nobody(db):
    people = ["ann"] if connection.vendor == "mysql" else ["ann", "bob"]
    batches.apply("alg", [answer("alg", 0, who) for who in people], "answers")
    batch, before = [answer("alg", 5, who) for who in people], Course.objects.get().version
    assert set(batches.apply("alg", batch, "answers")) == {"recorded"}
    assert Course.objects.get().version == before
    before = versions()
    assert set(batches.apply("alg", batch, "answers")) == {"unchanged"}
    assert versions() == before


@pytest.mark.parametrize("seed", range(4))
def test_outcomes_and_progress_are_those_of_the_answers_one_by_one(make_user, seed):
    draw, user = random.Random(seed), make_user()
    people = [
        {"learner": "x", "user": user},
        {"learner": "x"},
        {"learner": None, "user": user},
        {"learner": "y"},
    ]
    for round_ in range(3):
        drawn = [
            {"minute": draw.randrange(30), "key": f"k{draw.randrange(12)}", "score": draw.choice([0, 1, 1])}
            | {"components": draw.choice([["a"], ["a"], ["b"], []])}
            | (draw.choice(people) if number or round_ else people[0])
            for number in range(10)
        ]
        one_by_one = [recording.submit(answer("single", **given)) for given in drawn]
        assert batches.apply("batch", [answer("batch", **given) for given in drawn], "answers") == one_by_one

    def state(course):
        answers = Answer.objects.filter(learner__course__key=course)
        rows = Progress.objects.filter(learner__course__key=course)
        return (
            set(answers.values_list("learner__outside_id", "key", "item__key", "score", "at")),
            set(
                rows.values_list(
                    "learner__outside_id", "component__key", "attempts", "estimate", "mastered_at"
                )
            ),
        )

    assert state("batch") == state("single")
    assert_progress_is_a_replay()
