from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from mastery_app import api
from mastery_app.catalog import prerequisites
from mastery_app.core import graph
from mastery_app.models import Component, Course, Learner
from mastery_app.progress import foundations

pytestmark = pytest.mark.django_db


def require(component, *required):
    api.set_prerequisites(course="alg", component=component, requires=required)


def test_setting_replaces():
    require("c", "a", "b")
    require("c", "b")
    assert api.get_prerequisites(course="alg") == {"c": ["b"]}
    require("c")
    assert api.get_prerequisites(course="alg") == {}


@pytest.mark.parametrize(("required", "path"), [("c", ": a → c → b → a."), ("a", ": a → a.")])
def test_a_cycle_is_refused_with_its_path(required, path):
    require("b", "a")
    require("c", "b")
    with pytest.raises(api.InvalidInputError) as refusal:
        require("a", "new", required)
    assert str(refusal.value).endswith(path)
    assert api.get_prerequisites(course="alg") == {"b": ["a"], "c": ["b"]}
    assert not Component.objects.filter(key="new").exists()


@pytest.mark.parametrize("required", [[""], [None], list(range(101))])
def test_bad_input_is_refused(required):
    with pytest.raises(api.InvalidInputError, match="requires"):
        require("a", *required)


def test_a_chain_may_be_longer_than_the_call_stack():
    prerequisites.set_by_keys("alg", {f"c{n + 1}": [f"c{n}"] for n in range(1500)})
    assert max(graph.layout(prerequisites.of_course(Course.objects.get())).values()) == (1500, 0)


def test_the_layout_gives_each_its_own_place_after_its_prerequisites():
    builds_on = {3: [1, 2], 4: [1], 5: [1], 6: [3, 1]}
    places = graph.layout(builds_on)
    assert len(set(places.values())) == 6
    assert all(places[other][0] < places[node][0] for node in builds_on for other in builds_on[node])


@pytest.mark.django_db(transaction=True)
def test_concurrent_edits_cannot_close_a_cycle():
    def edit(component, required):
        start.wait()
        try:
            require(component, required)
        except api.InvalidInputError:
            return False
        finally:
            connection.close()
        return True

    for round_ in range(10):
        keys, start = [f"{name}{round_}" for name in "abc"], Barrier(3)
        for key in keys:
            api.set_component(course="alg", component=key)
        with ThreadPoolExecutor(3) as pool:
            assert sorted(pool.map(edit, keys, keys[1:] + keys[:1])) == [False, True, True]


def test_the_gate_opens_on_mastery_and_stays_open(answer, user, three_in_a_row):
    require("c", "a", "b")
    place = {"user": user, "course": "alg", "component": "c"}
    answer("a", "1110")
    assert api.missing_prerequisites(**place) == ["b"]
    assert not api.is_unlocked(**place)
    answer("b", "111")
    assert api.is_unlocked(**place)
    assert api.is_unlocked(user=user, course="unknown", component="c")


def test_the_weakest_prerequisite_of_many_learners(
    answer, make_user, three_in_a_row, django_assert_max_num_queries
):
    require("c", "a", "b")
    histories = {"low": ("11", "1"), "slipped": ("111000", "111"), "solid": ("111", "111"), "new": ("1", "")}
    for name, (on_a, on_b) in histories.items():
        user = make_user(name)
        answer("a", on_a, user=user)
        answer("b", on_b, user=user)
    course, c = Course.objects.get(), Component.objects.get(key="c")
    names = {learner.pk: str(learner) for learner in Learner.objects.all()}
    with django_assert_max_num_queries(4):
        found = foundations.weakest(course, [(c.pk, learner) for learner in names])
    assert {names[pair[1]]: weak.key for pair, weak in found.items()} == {
        "low": "b",
        "slipped": "a",
        "new": "b",
    }
