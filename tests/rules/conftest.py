from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from mastery_app import api
from mastery_app.models import Component, Course
from tests.support.commands import printed, simulate_class
from tests.support.stored import assert_progress_is_a_replay


@pytest.fixture
def answer(db):
    """`answer("ann", "1101")` answers four new items: long ago, or with `now=True` at this moment."""
    numbers = count()

    def give(learner, scores, component="x", *, course="c", now=False, **more):
        for score in scores:
            n = next(numbers)
            at = None if now else datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=n)
            who = {"learner" if isinstance(learner, str) else "user": learner}
            given = {"item": f"q{n}", "components": [component] if component else None, "at": at}
            api.record_answer(**who, course=course, score=int(score), **given | more)

    return give


@pytest.fixture
def masters():
    """Who has mastered the component, once it is checked that all progress equals a replay."""

    def find(component="x"):
        assert_progress_is_a_replay()
        rows = Component.objects.get(course__key="c", key=component).progress.filter(mastered=True)
        return {str(row.learner) for row in rows}

    return find


@pytest.fixture
def simulated(db):
    """A simulated class after its first night. The built-in rule is too strict for "fractions"."""
    simulate_class("c", "fractions=B3", "angles=L5")
    printed("mastery_nightly")
    return Course.objects.get(key="c")
