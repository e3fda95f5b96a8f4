"""What every rule says of itself, and how its bar moves."""

from itertools import product

import numpy as np
import pytest

from mastery_app import api
from mastery_app.core.criteria import BUILT_IN
from mastery_app.presenters import rule_pages
from mastery_app.rules import backends
from tests.instructors.classes import answer, read, url, words


def rule(criterion, threshold=None, **params):
    return backends.build_rule({"criterion": criterion, "threshold": threshold, "params": params})


AWKWARD = [
    rule("bkt", init=0.0, learn=0.3, guess=0.2),  # wrong answers raise the estimate at first
    rule("bkt", 0.8, target="correct", forget=0.02),
    rule("canvas_weighted_average", weight=0.1),  # a wrong answer moves the one before into the heavy part
]


@pytest.mark.parametrize(
    "each", [*(rule(kind.name) for kind in BUILT_IN), *AWKWARD], ids=lambda r: repr(r.criterion)
)
def test_a_wrong_answer_never_lengthens_a_bar(each):
    seen = set()
    for values in product([0.0, 0.5, 1.0], repeat=5):
        state, before = each.criterion.start(1), 0.0
        for value in values:
            state = each.criterion.step(state, np.array([value]), np.zeros(1))
            filled = each.filled(float(each.criterion.estimate(state)[0]), state)
            assert 0 <= filled <= (before + 1e-9 if value == 0 else 1), values
            seen.add(before := filled)
    assert len(seen) > 1


def test_the_bar_of_knowledge_tracing_runs_from_the_first_estimate_to_the_threshold(db):
    api.set_rule(course="alg", criterion="bkt")
    answer("wrong", "x", "0")
    answer("right", "x", "1")
    fractions = [
        api.get_progress(learner=who, course="alg", component="x").fraction for who in ("wrong", "right")
    ]
    assert fractions == [0, pytest.approx((0.534831 - 0.25) / (0.95 - 0.25), abs=1e-6)]


@pytest.mark.parametrize(
    ("each", "summary"),
    [
        (rule("ncc"), "3 correct answers in a row"),
        (rule("m_of_n"), "3 correct of the last 5"),
        (rule("ema", 0.3, alpha=0.85), "A running average of 30%, after at least 3 answers"),
        (rule("moving_average"), "An average of 80% over the last 10, after at least 8 answers"),
        (rule("bkt"), "An estimated 95% chance of knowing the topic, after at least 4 answers"),
        (rule("canvas_highest"), "3 of 5 points (Canvas: highest score)"),
    ],
)
def test_a_rule_says_what_it_is(each, summary):
    assert each.summary() == summary


def test_only_a_streak_is_called_one():
    assert [kind.name for kind in BUILT_IN if "in a row" in rule(kind.name).summary()] == ["ncc"]


def test_the_guessers_chance_stands_beside_a_rule(db, admin_client):
    assert rule_pages.guessers(rule("ema")) == "Fewer than 1 in 100 guessers would pass."
    api.set_rule(course="alg", component="x", criterion="ncc", threshold=3)
    for address in (url("thresholds"), url("rule_details"), url("component_thresholds", component="x")):
        text = words(read(admin_client, address))
        # Exactly, it is 24.5.
        assert any(f"About {n} in 100 guessers would pass" in text for n in (23, 24, 25)), address


def test_too_few_questions_are_named_on_the_overview_and_in_the_preview_before_any_night(db, admin_client):
    def overview():
        return words(read(admin_client, url("course_report")))

    answer("ann", "quiz", "11111")
    assert "only 5 questions so far, and the rule needs 7" in overview()
    preview = admin_client.post(
        url("change_rule"), {"step": "preview", "criterion": "ncc", "criterion.ncc": 6}
    )
    assert "only 5 questions so far, and the rule needs 6" in preview.text

    api.set_rule(course="alg", criterion="ncc", threshold=5)
    assert "the rule needs" not in overview()
    api.void_item(course="alg", item="quiz0", reason="Unclear")
    assert "only 4 questions so far" in overview()
    api.set_rule(course="alg", criterion="ncc", threshold=5, retry_interval=0)
    assert "the rule needs" not in overview()


def test_levels_keep_their_places_on_another_scale():
    levels = {"Started": 0.09, "Half": 0.45, "Also half": 0.46, "Master": 0.9, "Expert": 0.95}
    old = backends.build_rule({"criterion": "ema", "threshold": 0.9, "levels": levels})
    assert rule("calibrated", 0.8).with_levels_of(old).levels == pytest.approx(
        {"Started": 0.08, "Half": 0.4, "Also half": 0.4089, "Master": 0.8, "Expert": 0.9}
    )
    assert rule("bkt").with_levels_of(old).levels["Half"] == pytest.approx((0.25 + 0.95) / 2)
    assert rule("ncc", 4).with_levels_of(old).levels == {"Half": 2, "Master": 4, "Expert": 6}
