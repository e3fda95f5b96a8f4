import math
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest
from django.contrib.auth.models import AnonymousUser, Group
from django.db import connection
from django.test.utils import CaptureQueriesContext

from mastery_app import api
from mastery_app.models import Answer, Course, Learner
from mastery_app.models.fields import to_microseconds
from tests.recording.pupils import START
from tests.support.stored import assert_progress_is_a_replay


def test_seven_correct_answers_master_by_default_and_mastery_outlives_a_fall(pupil):
    pupil.answer(*[1] * 6)
    almost = pupil.on()
    assert (almost.mastered, almost.attempts, almost.answers_needed) == (False, 6, 1)
    assert almost.fraction == pytest.approx((1 - 0.7**6) / 0.9)
    pupil.answer(1, 0, 0, 0)
    fallen = pupil.on()
    assert (fallen.mastered, fallen.slipped, fallen.fraction) == (True, True, 1)
    assert fallen.estimate == pytest.approx(0.7**3 * (1 - 0.7**7))
    assert to_microseconds(fallen.mastered_at) == to_microseconds(START + timedelta(minutes=6))


def test_reading_progress_creates_nothing(pupil):
    empty = pupil.on()
    assert (empty.attempts, empty.estimate, empty.fraction, empty.level, empty.mastered_at) == (
        0,
        0,
        0,
        None,
        None,
    )
    assert not Course.objects.exists()


def test_resubmitting_one_question_does_not_earn_mastery(pupil):
    for minute in range(0, 50, 5):
        pupil.answer(1, item="known", minute=minute)
    assert (pupil.on().attempts, Answer.objects.count()) == (1, 10)
    pupil.answer(1, item="known", minute=60)
    assert pupil.on().attempts == 2


def test_a_drill_counts_every_try(pupil):
    api.set_rule(course="alg", criterion="ncc", threshold=3, retry_interval=0)
    pupil.answer(1, 1, 1, item="known", minute=0)
    assert pupil.on().mastered


def test_a_repeated_key_changes_nothing_and_the_newest_grade_wins(pupil):
    day = [START + timedelta(days=number) for number in range(4)]
    assert pupil.answer(1, key="k", graded_at=day[0]) == "recorded"
    assert pupil.answer(1, key="k", components=["other"]) == "unchanged"
    assert pupil.answer(0.5, key="k", graded_at=day[2]) == "regraded"
    assert pupil.answer(1, key="k", graded_at=day[0]) == "unchanged"
    assert (pupil.on().attempts, pupil.on().estimate) == (1, pytest.approx(0.15))
    assert pupil.answer(0, key="k") == "regraded"
    assert [p.component for p in api.get_course_progress(user=pupil.user, course="alg")] == ["fractions"]


def test_at_the_same_grading_time_a_correction_wins_and_the_old_grade_cannot_return(pupil):
    outcomes = [pupil.answer(score, key="k", graded_at=START) for score in (0, 1, 0)]
    assert outcomes == ["recorded", "regraded", "unchanged"]


def test_a_retracted_answer_stays_so_until_restored(pupil, other_pupil):
    pupil.answer(*[1] * 7)
    other_pupil.answer(1)
    assert api.retract_answer(course="alg", key="k0", user=pupil.user) == "retracted"
    pupil.answer(1, 0.9, key="k0")
    assert (pupil.on().attempts, pupil.on().mastered, other_pupil.on().attempts) == (6, False, 1)
    assert api.restore_answer(course="alg", key="k0") == "restored"
    assert pupil.on().attempts == 7
    api.retract_answer(course="alg", key="k0")
    assert (pupil.on().attempts, other_pupil.on().attempts) == (6, 0)


def test_an_item_trains_several_components(pupil):
    pupil.answer(1, item="both", components=["fractions", "decimals"])
    pupil.answer(1, item="both", components=None, minute=100)
    assert (pupil.on("fractions").attempts, pupil.on("decimals").attempts) == (2, 2)


def test_an_item_key_used_in_two_components_does_not_mix_them(pupil):
    pupil.answer(1, item="q1", components=["fractions"])
    pupil.answer(0, item="q1", components=["decimals"])
    assert [(p.attempts, round(p.estimate, 9)) for p in (pupil.on(), pupil.on("decimals"))] == [
        (1, 0.3),
        (1, 0),
    ]


def test_answers_without_a_component_count_once_the_item_is_tagged(pupil, other_pupil):
    pupil.answer(1, item="loose", components=None)
    other_pupil.answer(1, item="loose", components=["fractions"])
    assert pupil.on().attempts == 1
    api.set_item(course="alg", item="loose", components=["decimals"])
    other_pupil.answer(1, item="loose", components=["fractions"], minute=100)
    assert [pupil.on().attempts, other_pupil.on().attempts, other_pupil.on("decimals").attempts] == [0, 0, 2]


def test_keys_are_compared_exactly(pupil):
    keys = ["key", "KEY", "kéy", "key ", "ключ/1+2:3", "🙂", "x" * 255]
    for key in keys:
        pupil.answer(1, key=key, item=key, components=[key])
        api.record_answer(learner=key, course=key, item="q", score=1)
    assert [pupil.on(key).attempts for key in keys] == [1] * len(keys)
    assert Course.objects.count() == len(keys) + 1


@pytest.mark.parametrize("score", [True, 1, Decimal("1.0"), np.float32(1), np.bool_(True)])
def test_any_kind_of_number_is_a_score(pupil, score):
    pupil.answer(score, item=17, key=812, response_time=timedelta(seconds=4), user=str(pupil.user.pk))
    assert pupil.on().estimate == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("score", score) for score in (math.nan, math.inf, -0.1, 1.01, None, "1", 10**400)),
        *(("response_time", seconds) for seconds in (-1, math.nan, math.inf, timedelta(seconds=-1))),
        *(("key", key) for key in ("k" * 256, "", "a\0b", "\ud800", 1.5)),
        *(("at", at) for at in ("2025-01-01", datetime(1969, 1, 1, tzinfo=UTC))),
        *(("user", user) for user in (None, AnonymousUser(), Group(pk=1), "nobody", 987654)),
        ("hints", -1),
        ("hints", 0.5),
        ("item", "i" * 256),
        ("course", None),
        ("components", ["fine", ""]),
        ("components", [f"c{number}" for number in range(101)]),
    ],
    ids=lambda value: ascii(value)[:20].split(" object")[0].split(".")[-1],
)
def test_bad_input_gets_a_clear_error_and_writes_nothing(pupil, field, value):
    with pytest.raises(api.InvalidInputError) as caught:
        api.record_answer(**{"user": pupil.user, "course": "alg", "item": "q", "score": 1, field: value})
    assert list(caught.value.problems) == [field]
    assert not Course.objects.exists()


def test_a_user_and_an_outside_id_are_linked_when_given_together(pupil, other_pupil):
    pupil.answer(1, user=None, learner="s-17")
    pupil.answer(1, learner="s-17")
    assert (pupil.on().attempts, Learner.objects.count()) == (2, 1)
    with pytest.raises(api.InvalidInputError, match="different learners"):
        other_pupil.answer(1, learner="s-17")


@pytest.mark.django_db(transaction=True)
def test_an_answer_takes_six_queries_with_its_transaction(pupil):
    pupil.answer(1, item="q", components=["a", "b", "c"])
    with CaptureQueriesContext(connection) as queries:
        pupil.answer(1, item="q", components=["a", "b", "c"], minute=100)
    assert len(queries) <= 6
    assert pupil.on("c").attempts == 2


def test_after_a_restart_the_same_questions_count_again_at_once(pupil):
    pupil.answer(0, item="known", at=None)
    api.restart_component(user=pupil.user, course="alg", component="fractions", reason="A fresh start")
    pupil.answer(1, item="another", at=None)
    pupil.answer(1, 1, item="known", at=None)
    assert pupil.on().attempts == 2
    assert_progress_is_a_replay()


def test_repeating_the_set_up_takes_no_lock(pupil):
    def set_up():
        api.set_course(course="alg", name="Algebra")
        api.set_component(course="alg", component="fractions", name="Fractions")
        api.set_item(course="alg", item="q", name="A half", components=["fractions"])
        api.enrol(user=pupil.user, learner="s1", course="alg", cohort="A")
        return Course.objects.get().version

    assert set_up() == set_up()
    api.set_course(course="alg", name="ALGEBRA")
    assert Course.objects.get().name == "ALGEBRA"
