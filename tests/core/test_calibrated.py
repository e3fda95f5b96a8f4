import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.optimize import minimize

from benchmarks import held_out
from benchmarks.accuracy import random_scenarios
from mastery_app.core.criteria import Calibrated
from mastery_app.core.criteria.calibrated import CURVE, CURVE_BASIS, WEIGHTS
from mastery_app.core.fitting import calibration
from mastery_app.core.fitting.calibration import Calibration, excerpt, fit, joined
from mastery_app.core.guessing import pass_chance
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.testing import check_criterion
from tests.support import plain

any_params = st.fixed_dictionaries(
    {name: st.floats(bounds.minimum, bounds.maximum) for name, bounds in Calibrated.parameters.items()}
)
any_values = st.lists(st.sampled_from([0, 0, 0.3, 0.8, 1, 1, 1]), max_size=70)
EASIEST, HARDEST = dict.fromkeys(CURVE, 20), dict.fromkeys(CURVE, -20)


def estimates(params, values):
    return Trace(Calibrated(**params), Sequences([len(values)]), np.array(values, dtype=float)).estimates


def classes(chances, learners=25, answers=10, seed=0):
    """A component for each chance of a right answer."""
    groups = np.repeat(np.arange(len(chances)), learners)
    luck = np.random.default_rng(seed).random(len(groups) * answers)
    scores = (luck < np.repeat(chances, learners * answers)).astype(float)
    return Sample.of_scores(Sequences([answers] * len(groups)), scores, groups)


def run_length(params, target=0.85):
    return MasteryRule(Calibrated(**params), target).run_length


def test_it_equals_the_plain_version_also_beyond_its_memory():
    values = np.random.default_rng(0).choice([0, 0.45, 1, 1, 1], 90).tolist() + [1] * 25
    expected = plain.estimates("calibrated", plain.CALIBRATED, values)
    assert estimates(plain.CALIBRATED, values) == pytest.approx(expected, abs=1e-12)


@given(any_params, any_values)
def test_a_wrong_answer_never_raises_the_estimate_and_a_right_one_never_lowers_it(params, values):
    values = np.array([*values, 0, 1])
    changes = np.diff(estimates(params, values), prepend=0)
    assert (changes[values == 0] <= 0).all()
    assert (changes[values == 1] >= 0).all()


@given(any_params, any_values)
def test_a_run_reaches_every_target_from_any_state(params, values):
    after = estimates(params, [*values, *[1] * 34])[len(values) :]
    for target, run in {0.8: 12, 0.85: 14, 0.9: 17, 0.95: 22, Calibrated.threshold.maximum: 34}.items():
        assert after[run - 1] >= target


def test_the_easiest_topic_takes_three_answers_and_holds_guessers_back():
    assert [run_length(EASIEST, target) for target in (0.5, 0.85, 0.9, 0.95)] == [3, 3, 4, 5]
    for target, limit in {0.8: 0.15, 0.85: 0.05}.items():
        assert pass_chance(MasteryRule(Calibrated(**EASIEST), target)) <= limit


@pytest.mark.parametrize("params", [EASIEST, HARDEST, plain.CALIBRATED], ids=["easiest", "hardest", "usual"])
def test_it_keeps_the_contract(params):
    check_criterion(Calibrated, **params)


def test_wrong_answers_soon_change_nothing_so_that_checking_a_rule_is_quick():
    after_50, after_51 = (Trace(Calibrated(), Sequences([n]), np.zeros(n)).states for n in (50, 51))
    assert np.array_equal(after_50, after_51)


@pytest.mark.parametrize("lengths", [[], [1, 1]], ids=["no answers", "no second answers"])
def test_with_nothing_to_learn_from_the_fit_is_the_defaults(lengths):
    found = fit(Sample.of_scores(Sequences(lengths), np.ones(sum(lengths))))
    assert found.params(None) == found.params(0) == Calibrated().params
    assert fit(joined([], 0)) == Calibration(Calibrated().params, ())


def test_the_fit_is_the_maximum_that_a_general_optimiser_finds(monkeypatch):
    monkeypatch.setattr(calibration, "CAUTION", 0)
    sample, rows = classes([0.5, 0.9], learners=8, answers=14), []
    for group, scores in zip(sample.groups, sample.scores.reshape(-1, 14).tolist(), strict=True):
        recent, steady = (plain.estimates("ema", {"alpha": alpha}, scores) for alpha in (0.7, 0.9))
        for n in range(1, 14):
            right, ahead = sum(scores[:n]), scores[n : n + 5]
            terms = [*CURVE_BASIS[n - 1], np.log((1 + right) / (1 + n - right)), recent[n - 1], steady[n - 1]]
            rows.append([*terms, *np.kron(np.eye(2)[group], terms), np.mean(ahead), len(ahead) / 5 / n**0.5])
    rows, centre = np.array(rows), dict.fromkeys(CURVE, 0) | dict.fromkeys(WEIGHTS, 1)
    spread = block_diag(calibration.COURSE_SPREAD, *[calibration.COMPONENT_SPREAD] * 2)

    def loss(point):
        logits, offset = rows[:, :-2] @ point, point - [*centre.values(), *[0] * 18]
        misfit = rows[:, -1] @ (np.logaddexp(0, logits) - rows[:, -2] * logits)
        return misfit + offset @ np.linalg.solve(spread, offset) / 2

    course, *departures = minimize(loss, np.zeros(27)).x.reshape(3, 9)
    for params, own in zip(fit(sample, centre).groups, departures, strict=True):
        assert list(params.values()) == pytest.approx([*course + own, 1], abs=0.01)


def test_easy_topics_ask_for_less_and_hard_ones_for_more():
    found = fit(classes([0.95, 0.4, 0.8]))
    assert run_length(found.params(0)) == 3 < run_length(found.params(2)) <= run_length(found.params(1)) == 14
    easy, unseen, hard = (estimates(found.params(group), [1] * 4)[-1] for group in (0, None, 1))
    assert easy > unseen > hard


def test_the_same_answers_from_fewer_learners_give_a_lower_curve():
    few = classes([0.7], learners=10, answers=6)
    alike = joined([(few, np.array([0])), *[(few, np.array([1]))] * 50], 2)
    assert fit(alike).params(0)["ease_3"] < fit(alike).params(1)["ease_3"] - 0.05


@pytest.mark.parametrize("chance", [0.3, 0.6, 0.8])
def test_where_answers_are_pure_luck_the_estimate_is_their_chance(chance):
    params = fit(classes([chance] * 20, learners=400, answers=12)).params(0)
    assert estimates(params, [1, 1, 0, 1, 1, 1, 0, 1, 1, 0])[-1] == pytest.approx(chance, abs=0.04)


@pytest.mark.parametrize(
    "row", [[1] * 12, [0] * 12, [0.5] * 12, [1] * 6 + [0] * 6, [0] * 5 + [1] * 5, [1, 0] * 40]
)
def test_awkward_classes_give_sound_rules_and_plain_json(row):
    found = fit(Sample.of_scores(Sequences([len(row)] * 300), np.array(row * 300, dtype=float)))
    assert Calibration.from_json(json.loads(json.dumps(found.as_json(), allow_nan=False))) == found
    check_criterion(Calibrated, **found.params(0))


def test_partial_credit_is_predicted_as_it_is_given():
    sample = classes([1.0] * 5, learners=100)
    sample = replace(sample, scores=0.88 * sample.scores, values=0.88 * sample.scores)
    assert estimates(fit(sample).params(0), [0.88] * 8)[-1] == pytest.approx(0.88, abs=0.02)


def test_values_are_read_on_their_own_scale_and_the_scores_are_predicted():
    sample = classes([0.9, 0.7])
    halved = fit(replace(sample, values=sample.scores / 2))
    assert halved.params(0) == fit(sample).params(0) | {"full_value": 0.5}
    assert halved.params(None)["full_value"] == 0.5
    assert estimates(halved.params(0), [0.5] * 4)[-1] > estimates(halved.params(0), [0.5, 0.5, 0.5, 0.2])[-1]


def test_the_fit_depends_on_neither_order_nor_batches():
    sample = classes([0.5, 0.9, 0.7], learners=120, answers=60)
    mixed = sample.take(np.random.default_rng(0).permutation(360))
    batches = [(excerpt(mixed.only(groups)), groups) for groups in (np.array([1]), np.array([0, 2]))]
    assert joined(batches, 3).answers.tolist() == [5000] * 3
    assert fit(joined(batches, 3)) == fit(sample) == fit(mixed)


def test_targets_hold_in_a_simulated_course():
    found = held_out.measure(held_out.simulated_log(random_scenarios(20, seed=1), seed=1), None, seed=1)
    assert (found["accuracy"] >= found.index - 0.01).all()
    assert (found["reached"] > 0.2).all()


def test_the_measure_on_a_worked_example():
    scores = np.array([int(mark) for mark in "1101" + "011111101" + "1110000001" + "111"], dtype=float)
    sample = Sample.of_scores(Sequences([4, 9, 10, 3]), scores)
    runs = np.concatenate([plain.estimates("ncc", {}, list(own)) for own in np.split(scores, [4, 13, 23])])
    # The first learner's run of two comes before the third answer, and so does not count.
    assert held_out.aftermath(sample, runs, [2]).loc[2].tolist() == pytest.approx(
        [4 / 10, 10, 13 / 26, 3 / 4]
    )
