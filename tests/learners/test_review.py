from datetime import timedelta

import pytest
from django.utils import timezone

from mastery_app import api, inputs
from mastery_app.core import review
from mastery_app.presenters.learners.board import Board

HOUR = 3600 * 1_000_000
DAY = 24 * HOUR


def test_intervals_grow_with_good_reviews_and_shrink_after_a_failed_one():
    answers, last, intervals = [], 0, []
    for score in (1, 1, 1):
        due = review.due_at(0, answers)
        intervals.append((due - last) / DAY)
        answers.append((last := due, score))
    assert 1 <= intervals[0] < intervals[1] < intervals[2]
    failed = [*answers[:2], (last, 0)]
    assert review.due_at(0, failed) == last
    assert review.due_at(0, [*failed, (last + DAY, 1)]) - (last + DAY) < intervals[2] * DAY


def test_one_sitting_is_one_review():
    assert review.due_at(0, [(-DAY, 0), (HOUR, 0)]) == review.due_at(0, [])
    assert review.due_at(0, [(3 * DAY + n, 1) for n in range(20)]) == review.due_at(0, [(3 * DAY, 1)])


def test_mastery_without_a_date_gets_no_invented_one():
    assert review.due_at(None, [(-(2**63), 1)]) is None
    assert review.due_at(None, [(DAY, 1)]) > DAY


@pytest.fixture
def due_date(user, settings, three_in_a_row):
    settings.MASTERY = {"REVIEW": True}
    return lambda: Board(inputs.person(user=user, course="alg")).review_dates.get("a")


def test_review_is_off_by_default(answer, user, three_in_a_row):
    answer("a", "111", days=400)
    assert api.next_up(user=user, course="alg") == []


def test_a_review_falls_due_and_is_taken_without_touching_mastery(answer, user, due_date):
    answer("a", "111", days=10)
    mastered_at = api.get_progress(user=user, course="alg", component="a").mastered_at
    assert [one.reason for one in api.next_up(user=user, course="alg")] == ["review"]
    answer("a", "1")
    assert api.next_up(user=user, course="alg") == []
    assert due_date() > timezone.now() + timedelta(days=10)
    assert api.get_progress(user=user, course="alg", component="a").mastered_at == mastered_at


def test_a_wrong_answer_does_not_clear_a_review(answer, render, due_date):
    answer("a", "111", days=10)
    answer("a", "0")
    assert "Review due" in render('{% mastery_bar "alg" "a" %}')
    answer("a", "1")
    assert "Review due" not in render('{% mastery_bar "alg" "a" %}')


def test_late_and_retracted_answers_move_the_date_as_if_they_had_always_been_so(answer, due_date):
    answer("a", "111", days=30)
    answer("a", "1", days=5)
    before = due_date()
    [late] = answer("a", "0", days=15)
    assert due_date() < before
    api.retract_answer(course="alg", key=late)
    assert due_date() == before
