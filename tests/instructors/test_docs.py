"""The example of an instructor's action in docs/reference.md runs as it stands."""

from tests.instructors.classes import progress
from tests.support import manual


def test_the_example_runs(db):
    _answers, example = manual.examples("docs/reference.md")
    exec(example, {})
    assert not progress("s1").mastered
