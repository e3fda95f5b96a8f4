"""The example in docs/instructors.md runs as it stands."""

from tests.instructors.classes import progress
from tests.support import manual


def test_the_guides_example_runs(db):
    [example] = manual.examples("docs/instructors.md")
    exec(example, {})
    assert not progress("s1").mastered
