"""What followed mastery, against plain calculations."""

import random

import numpy as np
import pytest
from scipy.stats import binomtest

from mastery_app.core import promise
from mastery_app.core.criteria import ConsecutiveCorrect
from mastery_app.core.sequences import Sequences, Trace


def topic(*learners, run=2):
    scores = np.array([float(score) for answers in learners for score in answers])
    sequences = Sequences([len(answers) for answers in learners])
    moments = Trace(ConsecutiveCorrect(), sequences, scores).moments([run])[:, 0]
    return promise.Answered(sequences, np.arange(len(learners)), scores, scores), moments


def test_the_worked_example():
    answered, moments = topic("1101", "011111101", "1010", "11")
    found = promise.outcome([(answered, moments)])
    assert (found["learners"], found["reached"], found["questions"]) == (4, 3, pytest.approx(7 / 3))
    assert [found["after"][name] for name in ("answers", "learners", "right")] == [7, 2, pytest.approx(5 / 7)]
    assert [answered.latest()[name] for name in ("learners", "right")] == [1, 4 / 5]


def test_a_learner_is_one_cluster_however_many_topics_they_mastered():
    one = topic(*["1111111"] * 15, *["1100000"] * 5)
    once, often = (promise.outcome([one] * times)["after"] for times in (1, 10))
    assert often == pytest.approx(once | {"answers": 1000})


def test_single_answers_get_wilsons_interval():
    found = promise.clustered_share(np.arange(2000) < 1700, np.ones(2000))
    assert (found["low"], found["high"]) == pytest.approx(
        binomtest(1700, 2000).proportion_ci(method="wilson"), abs=1e-4
    )


@pytest.mark.parametrize("learners", [8, 25])
def test_the_interval_covers_the_truth_where_one_for_independent_answers_does_not(learners):
    chance, covered, naive = random.Random(1), 0, 0
    for _ in range(400):
        skills = [chance.betavariate(1.6, 0.4) for _ in range(learners)]  # their mean is 0.8
        right = np.array([sum(chance.random() < skill for _ in range(5)) for skill in skills], float)
        found = promise.clustered_share(right, np.full(learners, 5.0))
        low, high = binomtest(int(right.sum()), 5 * learners).proportion_ci(method="wilson")
        covered += found["low"] <= 0.8 <= found["high"]
        naive += low <= 0.8 <= high
    assert naive / 400 < 0.88 < 0.93 < covered / 400


def test_nothing_is_flagged_on_little_evidence():
    assert promise.outcome([])["after"]["right"] is None
    flags = [
        promise.falls_short(promise.outcome([topic(*["1100000"] * n)])["after"], 0.85) for n in (0, 4, 5)
    ]
    assert flags == [False, False, True]
