import pytest

from tests.recording.pupils import Pupil


@pytest.fixture
def pupil(make_user):
    return Pupil(make_user())


@pytest.fixture
def other_pupil(make_user):
    return Pupil(make_user())
