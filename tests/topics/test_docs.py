import pytest

from tests.support.manual import examples


@pytest.mark.standalone
def test_the_assertions_in_the_manuals_example_hold(db):
    exec(examples("docs/topics.md")[0], {})
