import pytest

from mastery_app import api

STUCK = "0100100100"


@pytest.fixture
def next_up(user, three_in_a_row):
    for component, required in {"a": [], "b": ["a"], "c": ["b"], "x": []}.items():
        api.set_prerequisites(course="alg", component=component, requires=required)
    return lambda: [(one.component, one.reason) for one in api.next_up(user=user, course="alg", limit=9)]


def test_it_follows_the_prerequisites_to_the_end(answer, next_up):
    assert next_up() == [("a", "start"), ("x", "start")]
    answer("x", "1")
    assert next_up() == [("x", "continue"), ("a", "start")]
    answer("a", "111000")
    assert next_up() == [("x", "continue"), ("a", "slipped"), ("b", "start")]
    for component in "abcx":
        answer(component, "111")
    assert next_up() == []


def test_a_stuck_learner_is_steered_to_the_weak_prerequisite_and_back(answer, next_up, user):
    answer("a", "111000")
    answer("b", STUCK)
    assert next_up() == [("a", "prerequisite"), ("x", "start"), ("b", "stuck")]
    assert api.next_up(user=user, course="alg")[0].helps_with == "b"
    answer("a", "111")
    assert next_up() == [("x", "start"), ("b", "stuck")]
    answer("b", "111")
    assert next_up() == [("c", "start"), ("x", "start")]


def test_steering_goes_down_to_what_is_open(answer, next_up):
    answer("c", STUCK)
    assert next_up()[0] == ("a", "prerequisite")


@pytest.mark.parametrize("limit", [0, 101, "3", None])
def test_a_bad_limit_is_refused(user, limit):
    with pytest.raises(api.InvalidInputError, match="limit"):
        api.next_up(user=user, course="alg", limit=limit)
