import pytest

from mastery_app import api
from tests.instructors.classes import night, simulated

EASY, MIDDLING, HARD = (3, 0.1), (0.8, 0.15), (-1.2, 0.02)


@pytest.fixture
def course(db):
    """A simulated class of 25 after its first night. "component0" is easy and "component2" is hard."""
    simulated([EASY, MIDDLING, HARD], learners=25, course="c")
    return night("c").course


@pytest.fixture
def client(make_user, client_for):
    api.add_instructor(user=(user := make_user()), course="c", may_change_rules=True)
    return client_for(user)
