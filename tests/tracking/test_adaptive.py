from datetime import timedelta

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from course_metrics import api
from course_metrics.models import AdaptivePath, Recommendation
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


def test_finishing_is_remembered_until_the_course_grows():
    assert [take("d", 5), finish("end")] == [("end", "advance"), (None, "finished")]
    assert [finish("welcome"), take("a", 0)] == [(None, "finished")] * 2
    assert api.get_recommendation(**WHO) == api.NextUnit(None, "finished")
    api.set_outline(course="alg", units=[*api.get_outline(course="alg"), {"key": "more"}])
    assert api.get_recommendation(**WHO) == api.NextUnit("more", "advance")
    assert finish("more") == (None, "finished")
    api.record_recommendation(**WHO, unit="b")
    assert api.get_recommendation(**WHO) == api.NextUnit("b", "given")


def test_neither_the_closing_page_nor_an_earlier_unit_moves_a_learner():
    assert finish("end") == ("welcome", "start")
    assert take("d", 1) == ("d", "repeat")
    assert [finish("end"), finish("welcome"), take("a", 5)] == [("d", "repeat")] * 3
    assert path() == ["welcome", "d"]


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


def test_a_learner_is_told_why_a_perfect_retake_fails_and_when_one_will_count():
    api.set_adaptive_path(course="alg", basis="mastery")
    mastery.set_rule(course="alg", criterion="ncc", threshold=7, retry_interval=1800)
    start = timezone.now() - timedelta(minutes=40)

    def retake(minutes):
        at = start + timedelta(minutes=minutes)
        for n in range(5):
            mastery.record_answer(**WHO, item=f"a{n}", score=1, components=["a"], at=at)
        return api.finish_unit(**WHO, unit="a", at=at)

    for minutes, wait in ((0, "30 minutes"), (29, "1 minute")):
        step = retake(minutes)
        assert (step.reason, step.retake_at) == ("repeat", start + timedelta(minutes=30))
        assert "takes 2 more correct answers in a row" in step.explanation
        assert step.explanation.endswith(f"A retake counts in {wait}.")
    step = api.get_recommendation(**WHO)
    assert (step.retake_at, step.explanation.endswith("in a row.")) == (None, True)
    assert retake(30) == api.NextUnit("b", "advance")


def test_the_admin_is_warned_of_a_quiz_too_short_for_the_rule(admin_client, caplog):
    for unit, topic in (("a", "first"), ("b", "first"), ("c", "second")):
        for n in range(5):
            mastery.set_item(course="alg", item=f"{unit}{n}", components=[topic])
    mastery.set_rule(course="alg", component="second", criterion="ncc", threshold=5)
    assert api.set_adaptive_path(course="alg") == []
    (warning,) = api.set_adaptive_path(course="alg", basis="mastery")
    assert "“a” is too short" in warning
    assert "needs 7 correct answers, and the quizzes up to here ask for 5" in warning
    assert warning in caplog.text
    assert warning in admin_client.get(reverse("course_metrics:outline", args=["alg"])).text
    form = reverse("admin:course_metrics_adaptivepath_change", args=[AdaptivePath.objects.get().pk])
    assert warning in admin_client.post(form, {"basis": "mastery", "pass_mark": 0.6}, follow=True).text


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
