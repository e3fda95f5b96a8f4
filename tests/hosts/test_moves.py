"""A backfill notices answers that the host now gives for another course."""

import pytest

from mastery_app.models import Progress
from tests.hosts.test_backfill import run, unheard
from tests.support.lms import adapters
from tests.support.lms.models import Attempt


def attempts_by_course():
    return dict(Progress.objects.values_list("component__course__key", "attempts"))


@pytest.mark.parametrize("keep_deleted", [False, True])
def test_adding_a_term_to_the_key_moves_the_answers(connect, ann, keep_deleted):
    connect(Attempt, adapters.attempt, keep_deleted=keep_deleted)
    unheard(ann, 150)
    run()
    Attempt.objects.update(course="alg-spring")
    assert "150 moved" in run()
    assert attempts_by_course() == {"alg-spring": 150}
    assert "moved" not in run()
    Attempt.objects.update(course="alg")
    run()
    assert attempts_by_course() == {"alg": 150}


def test_a_key_that_is_used_again_next_term_is_no_move(connect, ann):
    connect(Attempt, lambda row: adapters.attempt(row) | {"key": row.question}, keep_deleted=True)
    for course in ("spring", "autumn"):
        Attempt.objects.all().delete()
        unheard(ann, 3, course=course)
        run()
    assert attempts_by_course() == {"spring": 3, "autumn": 3}
