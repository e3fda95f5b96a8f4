import pytest
from django.db import transaction

from course_metrics import api
from course_metrics.models import Recommendation
from mastery_app import api as mastery

WHO = {"learner": "ann", "course": "alg"}
QUIZZED = ["diagnostic", "a", "b", "c", "d"]


@pytest.fixture(autouse=True)
def _course(db):
    quizzes = [{"key": key, "items": [f"{key}{n}" for n in range(5)]} for key in QUIZZED]
    api.set_outline(course="alg", units=[{"key": "welcome"}, *quizzes, {"key": "end"}])
    api.set_adaptive_path(course="alg", diagnostic="diagnostic")


def take(unit, right):
    for n in range(5):
        mastery.record_answer(**WHO, item=f"{unit}{n}", score=int(n < right), components=[unit])
    return finish(unit)


def finish(unit):
    step = api.finish_unit(**WHO, unit=unit)
    return step.unit, step.reason


def path():
    return list(Recommendation.objects.order_by("at", "pk").values_list("unit__key", flat=True))


def test_a_whole_journey():
    assert api.get_recommendation(**WHO) == api.NextUnit("welcome", "start")
    assert finish("welcome") == ("diagnostic", "advance")
    assert take("diagnostic", 3) == ("c", "placed")
    assert take("c", 2) == ("c", "repeat")
    assert api.get_recommendation(**WHO) == api.NextUnit("c", "repeat")
    assert take("c", 3) == ("d", "advance")  # 5 of all 10 answers would not have passed
    assert take("d", 5) == ("end", "advance")
    assert finish("end") == (None, "finished")
    assert path() == ["welcome", "diagnostic", "c", "c", "d", "end"]


@pytest.mark.parametrize(
    ("right", "even", "chosen"), [(0, "a", "a"), (1, "a", "a"), (2, "b", "b"), (4, "d", "b"), (5, "d", "c")]
)
def test_placement(right, even, chosen):
    assert take("diagnostic", right)[0] == even
    api.set_adaptive_path(course="alg", diagnostic="diagnostic", placement={"b": 0.4, "c": 0.9})
    assert take("diagnostic", right)[0] == chosen


def test_repeats_are_limited_and_a_second_call_is_no_second_attempt():
    api.set_adaptive_path(course="alg", max_repeats=1)
    assert [take("a", 0), finish("a"), finish("a")] == [("a", "repeat")] * 3
    assert [take("a", 0), finish("a")] == [("b", "advance")] * 2
    assert path() == ["welcome", "a", "b"]


def test_an_unanswered_quiz_is_not_passed():
    assert finish("a") == ("a", "repeat")


def test_advancing_by_mastery():
    mastery.set_rule(course="alg", criterion="ncc", threshold=7, retry_interval=0)
    api.set_adaptive_path(course="alg", basis="mastery", pass_mark=1)
    assert [take("a", 5), take("a", 2)] == [("a", "repeat"), ("b", "advance")]


def test_the_hosts_own_recommendation_is_the_latest():
    api.record_recommendation(**WHO, unit="d")
    assert api.get_recommendation(**WHO) == api.NextUnit("d", "given")


@pytest.mark.django_db(transaction=True)
def test_the_decision_sees_answers_from_the_same_transaction():
    with transaction.atomic():
        assert take("a", 5) in [("b", "advance"), (None, "queued")]
        with pytest.raises(api.InvalidInputError, match="no unit"):
            finish("z")
    assert api.get_recommendation(**WHO) == api.NextUnit("b", "advance")


@pytest.mark.parametrize(
    "options",
    [
        {"diagnostic": "z"},
        {"placement": {"a": 0.5}},
        {"pass_mark": 60},
        {"basis": "luck"},
        {"max_repeats": 1.5},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(api.InvalidInputError) as raised:
        api.set_adaptive_path(course="alg", **options)
    assert list(raised.value.problems) == list(options)
