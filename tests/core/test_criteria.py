import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mastery_app.core import criteria, values
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.testing import check_answer_value, check_criterion

CRITERIA = {kind.name: kind for kind in criteria.BUILT_IN}
VALUES = {kind.name: kind for kind in values.BUILT_IN}


def rule(criterion, threshold=None, **spec):
    return MasteryRule.from_spec({"criterion": criterion, "threshold": threshold, **spec}, CRITERIA, VALUES)


def trace(criterion, answers):
    return Trace(criterion, Sequences([len(answers)]), np.array(answers, dtype=float))


@pytest.mark.parametrize(
    ("name", "params", "expected"),
    [
        ("ncc", {}, [1, 0, 1, 2, 3]),
        ("moving_average", {"window": 4}, [0.25, 0.25, 0.5, 0.75, 0.75]),
        ("weighted_average", {"window": 3}, [3 / 6, 2 / 6, 4 / 6, 5 / 6, 1]),
        ("ema", {"alpha": 0.7}, [0.3, 0.21, 0.447, 0.6129, 0.72903]),
        (
            "bkt",
            {"init": 0.25, "learn": 0.08, "slip": 0.12, "guess": 0.3},
            [0.534831, 0.231477, 0.511551, 0.774071, 0.916743],
        ),
        (
            "pfa",
            {"beta": -1, "gamma": 1, "delta": -0.5},
            [1 / (1 + math.exp(-x)) for x in (0, -0.5, 0.5, 1.5, 2.5)],
        ),
    ],
)
def test_worked_example(name, params, expected):
    assert trace(CRITERIA[name](**params), [1, 0, 1, 1, 1]).estimates == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("alpha", "answers"), [(0.7, 9), (0.75, 11), (0.8, 14), (0.85, 19), (0.9, 29), (0.95, 59)]
)
def test_run_lengths_of_the_paper(alpha, answers):
    assert rule("ema", 0.95, params={"alpha": alpha}).run_length == answers


def test_the_default_rule_in_words():
    assert rule("ema").summary() == "A running average of 90%, after at least 7 answers"
    assert (
        rule("moving_average", 0.6, params={"window": 5}).details()[0]
        == "3 of the last 5 answers must be correct."
    )


@given(st.lists(st.sampled_from([0, 1, 1, 1, 1]), min_size=1, max_size=60), st.integers(1, 15))
def test_ema_with_a_half_decides_as_a_run_does(answers, run):
    halves = trace(criteria.ExponentialMovingAverage(alpha=0.5), answers).moments([1 - 0.5**run])
    assert halves == trace(criteria.ConsecutiveCorrect(), answers).moments([run])


def test_a_rule_that_wrong_answers_meet_is_refused():
    lenient = rule("bkt", 0.95, params={"init": 0.4, "learn": 0.5, "slip": 0.35, "guess": 0.4})
    with pytest.raises(InvalidInputError, match="after 9 answers"):
        lenient.ensure_sound()


def test_wrong_answers_lower_bkt_after_a_very_long_run():
    assert trace(criteria.KnowledgeTracing(), [1] * 500 + [0] * 30).estimates[-1] < 0.2


def test_every_bad_part_of_a_rule_is_reported_at_once():
    with pytest.raises(InvalidInputError) as caught:
        rule(
            "ema",
            math.nan,
            params={"alpha": 1, "beta": 2},
            retry_interval=-1,
            levels={"": 0.5},
            values={"luck": {}},
        )
    assert set(caught.value.problems) == {"threshold", "alpha", "beta", "retry_interval", "levels", "values"}


def test_answer_values():
    timed = rule("ema", values={"response_time": {"median": 7}, "hint_penalty": {"penalty": 0.25}})
    score, seconds, hints = np.array([[1, 7, 0], [1, 20, 0], [0, 1, 0], [0.8, np.nan, 1], [1, 0, 9]]).T
    assert timed.value(score, seconds, hints) == pytest.approx([0.5, 0, 0, 0.6, 0])
    scores = np.array([0.4, 0.5, 1])
    assert rule("ema", values={"binary": {"pass_mark": 0.5}}).value(scores, scores, scores).tolist() == [
        0,
        1,
        1,
    ]
    assert rule("ema", values={"partial_credit": {"minimum": 0.5}}).value(
        scores, scores, scores
    ).tolist() == [0, 0.5, 1]


def test_rules_that_are_out_of_reach_say_so():
    assert rule("ema").warnings() == []
    assert "typical learner never" in rule("ema", values={"response_time": {}}).warnings()[0]
    assert "59 correct" in rule("ema", 0.95, params={"alpha": 0.95}).warnings()[0]
    assert "Nobody" in rule("bkt", 0.95, params={"forget": 0.2}).warnings()[0]


@pytest.mark.parametrize("kind", criteria.BUILT_IN, ids=lambda kind: kind.name)
def test_criteria_keep_the_contract(kind):
    check_criterion(kind)


@pytest.mark.parametrize("kind", values.BUILT_IN, ids=lambda kind: kind.name)
def test_answer_values_keep_the_contract(kind):
    check_answer_value(kind)


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        (lambda state, value: np.add(state, value, out=state), "unchanged"),
        (lambda state, value: 0.5 * state + 0.5 * value.mean(), "own state"),
        (lambda state, value: 0.5 * state + 0.5 * (1 - value), "right answer"),
        (lambda state, value: state + 0.01 + value, "Wrong answers alone"),
        (lambda state, value: state * np.nan, "finite"),
        (lambda state, value: state[0] + value, "shape"),
        (lambda state, value: 0 * state + 0.5 * value, "Enough correct"),
    ],
)
def test_the_contract_catches_a_faulty_criterion(step, complaint):
    class Faulty(criteria.ExponentialMovingAverage):
        def step(self, state, value, difficulty):
            return step(state, value)

    with pytest.raises(AssertionError, match=complaint):
        check_criterion(Faulty)
