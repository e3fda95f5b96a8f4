from itertools import product

import pytest

from benchmarks.accuracy import analyse, sample_of
from mastery_app.core.criteria import ConsecutiveCorrect, ExponentialMovingAverage
from mastery_app.core.guessing import pass_chance
from mastery_app.core.rule import MasteryRule
from mastery_app.core.simulation import SCENARIOS, simulate
from tests.support import plain


def test_the_chances_within_25_answers_of_four_choices():
    runs = [1, 0, 0]  # the chance of each length of run, among those who have not passed
    for _ in range(25):
        runs = [0.75 * sum(runs), 0.25 * runs[0], 0.25 * runs[1]]
    assert pass_chance(MasteryRule(ConsecutiveCorrect(), 3)) == pytest.approx(1 - sum(runs), abs=0.01)
    assert pass_chance(MasteryRule(ExponentialMovingAverage(alpha=0.85), 0.3)) == pytest.approx(
        0.82, abs=0.02
    )


def test_true_or_false_against_every_possible_run_of_luck():
    passed = [max(plain.estimates("ema", {"alpha": 0.7}, luck)) >= 0.8 for luck in product([0, 1], repeat=10)]
    rule = MasteryRule(ExponentialMovingAverage(alpha=0.7), 0.8)
    assert pass_chance(rule, choices=2, answers=10) == pytest.approx(sum(passed) / 1024, abs=0.01)


def test_no_offer_passes_more_guessers_than_three_in_a_row():
    limit = pass_chance(MasteryRule(ConsecutiveCorrect(), 3))
    for findings in analyse(sample_of([simulate(each, 300) for each in SCENARIOS.values()])):
        offered = findings.advice()["offered"]
        rule = MasteryRule(ExponentialMovingAverage(**offered["params"]), offered["threshold"])
        assert rule.run_length >= 3
        assert pass_chance(rule) <= limit
