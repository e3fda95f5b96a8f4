import pytest

from mastery_app import api
from mastery_app.catalog import groups, outline
from mastery_app.models import Component, Course
from tests.topics.reading import tree

pytestmark = pytest.mark.django_db


def put(**parents):
    for key, parent in parents.items():
        api.set_component(course="alg", component=key, parent=parent)


def test_a_group_comes_before_its_contents():
    put(adding="fractions", ratios="", halving="fractions", fractions="numbers")
    assert tree() == [
        "ratios",
        "numbers",
        "numbers/fractions",
        "numbers/fractions/adding",
        "numbers/fractions/halving",
    ]
    assert [c.key for c in outline.topics(Course.objects.get())] == ["adding", "ratios", "halving"]


def test_repeating_a_parent_takes_one_query(django_assert_num_queries):
    put(adding="fractions", ratios="")
    with django_assert_num_queries(2):
        put(adding="fractions", ratios="")


@pytest.mark.parametrize("parent", ["numbers", "fractions", "adding"])
def test_a_group_cannot_be_inside_itself(parent):
    put(adding="fractions", fractions="numbers")
    with pytest.raises(api.InvalidInputError, match="inside itself"):
        put(numbers=parent)


def test_nesting_has_a_limit():
    put(**{f"c{n + 1}": f"c{n}" for n in range(groups.MAX_DEPTH)})
    with pytest.raises(api.InvalidInputError, match="at most 12 deep"):
        put(c0="top")
    assert not Component.objects.filter(key="top").exists()


def test_a_topic_in_use_cannot_become_a_group():
    api.set_item(course="alg", item="q1", components=["tagged"])
    api.set_prerequisites(course="alg", component="later", requires=["earlier"])
    api.set_component(course="alg", component="granted")
    api.enrol(course="alg", learner="ann")
    api.grant_mastery(course="alg", learner="ann", component="granted", reason="Oral exam")
    for parent in ("tagged", "later", "earlier", "granted"):
        with pytest.raises(api.InvalidInputError, match="cannot be a group"):
            put(adding=parent)
