"""The command mastery_simulate."""

import pytest
from django.core.management import CommandError

from mastery_app import api
from mastery_app.models import Answer, Course, Progress
from tests.support.commands import simulate_class


def test_simulated_learners_stop_at_their_components_rule(db):
    api.set_rule(course="alg", component="B1", criterion="ncc", threshold=2)
    simulate_class("alg", "B1", learners=40, options=["--stop-at-mastery"])
    assert Progress.objects.filter(mastered=True, estimate=2).count() == 40
    for learner in Course.objects.get().learners.all():
        marks = "".join(
            str(int(score)) for score in learner.answers.order_by("pk").values_list("score", flat=True)
        )
        assert marks.index("11") == len(marks) - 2


def test_simulating_refuses_real_courses_repeats_and_huge_runs(db):
    api.record_answer(learner="a", course="real", item="q", score=1)
    simulate_class("alg", "B1", learners=2)
    for course, learners, message in (
        ("real", 2, "real answers"),
        ("alg", 2, "already"),
        ("new", 200_000, "at most"),
    ):
        with pytest.raises(CommandError, match=message):
            simulate_class(course, "B2", "B3", "B1", learners=learners)
    assert Answer.objects.count() == 41
    assert [course.components.count() for course in Course.objects.order_by("key")] == [1, 0]
