"""What is done for many at once agrees with doing it for one at a time."""

import numpy as np
import pytest
from scipy.special import expit

from mastery_app.core import forecast, ledger, promise
from mastery_app.core.advice import AVERAGES, Preferences, learners_seen
from mastery_app.core.arrays import product, shares, sigmoid, stable_order
from mastery_app.core.criteria import PAPER_THRESHOLDS, Calibrated
from mastery_app.core.effort_score import _running_totals, effort_score
from mastery_app.core.fitting import models
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.simulation import SCENARIOS, simulate
from mastery_app.core.study import Study


def random_sample(seed, groups=3):
    rng = np.random.default_rng(seed)
    sequences = Sequences(rng.integers(1, 60, 20 * groups))
    scores = rng.choice([0, 0.5, 1, 1, 1], sequences.lengths.sum())
    return Sample.of_scores(sequences, scores, np.repeat(np.arange(groups), 20))


@pytest.mark.parametrize("scale", [1, 2**58])
def test_the_stable_order_is_numpys(scale):
    keys = np.random.default_rng(0).integers(-9, 9, 500) * scale
    assert np.array_equal(stable_order(keys), np.argsort(keys, kind="stable"))


@pytest.mark.parametrize("rows", [0, 3, 50])
def test_a_product_in_shares_is_the_whole_product(rows):
    rng = np.random.default_rng(0)
    left, right = rng.random((rows, 50)), rng.random((50, 256))
    np.testing.assert_allclose(product(left, right), left @ right)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_sigmoid_is_scipys_and_never_overflows(kind):
    logits = np.array([-np.inf, -1e30, -100, -20, -1, 0, 2, 20, 100, 1e30, np.inf], kind)
    assert sigmoid(logits).dtype == kind
    np.testing.assert_allclose(sigmoid(logits), expit(logits), rtol=1e-6, atol=1e-25)


@pytest.mark.parametrize("answers", [0, 1, 7, 8, 9, 1000])
def test_running_totals_of_right_answers_wrap_at_a_byte(answers):
    scores = (np.random.default_rng(0).random(answers) < 0.8).astype(float)
    assert np.array_equal(_running_totals(scores)[: answers + 1], np.append(0, np.cumsum(scores)) % 256)


def test_answers_are_ordered_by_pair_then_time_then_arrival():
    rng = np.random.default_rng(0)
    keys, at, ids = rng.integers(0, 200, 500), rng.integers(0, 3, 500), rng.permutation(500)
    assert np.array_equal(ledger._in_order(keys, at, ids), np.lexsort((ids, at, keys)))


def test_shares_hold_every_place_once():
    assert [each.tolist() for each in shares([4, 4, 30, 0, 1], 10)] == [[0, 1, 2], [3, 4]]
    assert shares([], 10) == []


def test_learners_seen_are_those_scored_on_each_curve():
    sample = random_sample(0)
    traces = [Trace(average, sample.sequences, sample.values) for average in AVERAGES]
    scored = [effort_score(each, sample.scores, PAPER_THRESHOLDS, sample.groups, 3).scored for each in traces]
    assert np.array_equal(learners_seen(sample, sample.groups, 3), np.hstack(scored))


@pytest.mark.parametrize("at_once", [700, 10**6])
def test_each_topic_meets_targets_under_its_own_fit(monkeypatch, at_once):
    monkeypatch.setattr(promise, "ANSWERS_AT_ONCE", at_once)
    samples = [random_sample(seed, 1) for seed in range(3)]
    topics = [promise.Answered(each.sequences, np.arange(20), each.scores, each.values) for each in samples]
    criteria = [Calibrated(), Calibrated(ease_6=1.5, recent=0.1), Calibrated(full_value=0.6, overall=1)]
    targets = [0.75, 0.85, 0.9]
    together = promise.moments_under(criteria, topics, targets)
    for criterion, topic, found in zip(criteria, topics, together, strict=True):
        assert np.array_equal(found, Trace(criterion, topic.sequences, topic.values).moments(targets))


def test_fits_do_not_depend_on_how_many_are_made_at_once(monkeypatch):
    sample = random_sample(0).shuffled()
    together = [fit.models for fit in models.fit_models(sample, ["q"], np.array([0, 0.25, 0]))]
    monkeypatch.setattr(models, "ANSWERS_AT_ONCE", 1)
    assert [fit.models for fit in models.fit_models(sample, ["q"], np.array([0, 0.25, 0]))] == together


@pytest.mark.parametrize("name", ["B2", "L4"])
def test_a_small_class_loses_little_by_its_small_simulation(monkeypatch, name):
    def points():
        sample = Sample.of_scores(*simulate(SCENARIOS[name], 25, answers=15).observed())
        return Study(sample, [MasteryRule(AVERAGES[0], 0.9)], ["q"], Preferences()).of(0).curve()["points"]

    small = points()
    monkeypatch.setattr(forecast, "SMALL_CLASS", 0)
    for ours, full in zip(small, points(), strict=True):
        for figure in ("effort_corrected", "score_corrected"):
            assert abs(ours[figure] - full[figure]) < (full[f"{figure}_high"] - full[f"{figure}_low"]) / 5
