import pytest

from course_metrics import api
from mastery_app import api as mastery

UNITS = [
    {"key": "u1", "slides": ["s1", {"key": "s2", "kind": "video"}, "s3"], "items": ["q1", "q2"]},
    {"key": "u2", "title": "Second", "slides": [{"key": "s4", "expected_seconds": 30}]},
]


@pytest.fixture
def outline(db):
    api.set_outline(course="alg", units=UNITS)
    return UNITS


@pytest.fixture
def learner(outline, make_user):
    mastery.enrol(user=(user := make_user("learner")), course="alg")
    return user
