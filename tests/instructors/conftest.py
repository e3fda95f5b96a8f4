import pytest

from mastery_app import api
from tests.instructors import classes


@pytest.fixture
def instructor(make_user):
    user = make_user("instructor")
    api.add_instructor(user=user, course=classes.COURSE)
    return user


@pytest.fixture
def client(instructor, client_for):
    """Signed in as the instructor."""
    return client_for(instructor)


@pytest.fixture
def stories(db):
    classes.tell_stories()
