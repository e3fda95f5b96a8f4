import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy import (
    DEFAULT,
    FIVE_IN_A_ROW,
    analyse,
    curve_errors,
    random_scenarios,
    regrets,
    sample_of,
)
from mastery_app.core import advice_words
from mastery_app.core.advice import Preferences
from mastery_app.core.criteria import ConsecutiveCorrect, Criterion, Elo, ExponentialMovingAverage
from mastery_app.core.effort_score import effort_score
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.simulation import SCENARIOS, LogisticLearners, simulate
from mastery_app.core.study import Study


def findings(sample, rule=DEFAULT, **preferences):
    return Study(sample, [rule], ["item"], Preferences(**preferences)).of(0)


def simulated(name, learners=1000, **options):
    return sample_of([simulate(SCENARIOS[name], learners, **options)])


@pytest.mark.parametrize(
    "scenarios", [SCENARIOS.values(), random_scenarios(8, seed=7)], ids=["paper", "random"]
)
def test_the_advice_is_nearly_the_best_rule(scenarios):
    regret = pd.DataFrame([regrets(each, [seed], 10_000) for seed, each in enumerate(scenarios)]).mean()
    assert regret["1,000 learners"] <= 1.05
    assert regret["100 learners"] <= 1.15
    assert regret["1,000 who stop"] <= 1.5
    assert regret["default rule"] > 2


def test_the_corrected_curve_undoes_attrition():
    errors = pd.DataFrame(
        [curve_errors(each, [seed], 20_000) for seed, each in enumerate(SCENARIOS.values())]
    ).mean()
    assert errors["effort, corrected"] <= 0.03 < errors["effort, raw"]
    assert errors["score, corrected"] <= 0.012 < errors["score, raw"]
    assert min(errors["effort, truth in band"], errors["score, truth in band"]) > 0.8


def test_the_bootstrap_band_is_as_wide_as_classes_differ():
    curves = [
        each.curve()
        for each in analyse(
            sample_of([simulate(SCENARIOS["B2"], 300, seed=n, answers=20) for n in range(40)])
        )
    ]
    points = pd.DataFrame(
        [point for curve in curves for point in curve["points"] if point["threshold"] == 0.8]
    )
    for name in ("effort", "score"):
        width = (points[f"{name}_high"] - points[f"{name}_low"]).mean()
        assert width == pytest.approx(2 * 1.96 * points[name].std(), rel=0.3)


def test_the_worked_example_and_where_the_data_thins_out():
    scores = np.array([int(mark) for mark in "1101" + "011111101" + "1010" + "11"], dtype=float)
    found = findings(Sample.of_scores(Sequences([4, 9, 4, 2]), scores), MasteryRule(ConsecutiveCorrect(), 2))
    curve = found.curve()
    point = curve["points"][1]
    assert [point[name] for name in ("reached", "scored", "effort", "score")] == pytest.approx(
        [3, 2, 7 / 3, 5 / 7]
    )
    assert (point["effort_low"], point["score_corrected"], curve["points"][-1]["effort"]) == (
        None,
        None,
        None,
    )
    assert (curve["learners"], curve["model"], curve["thin_from"]) == (4, None, 1)
    stopped = findings(simulated("B3", stop_at=FIVE_IN_A_ROW), MasteryRule(ConsecutiveCorrect(), 5))
    assert stopped.curve()["thin_from"] == 5


def test_results_depend_on_neither_order_nor_ids_nor_company():
    rng = np.random.default_rng(0)
    cohorts = [simulate(SCENARIOS[name], 150, dropout=0.05) for name in ("B1", "L4", "L2")]
    company = sample_of(cohorts)
    company = replace(company, items=rng.integers(0, 9, len(company.scores)) + 9 * company.answer_groups)
    keys = [f"q{number:02}" for number in range(27)]
    alone = company.only(np.array([1])).take(rng.permutation(150))
    one = Study(company, [DEFAULT] * 3, keys, Preferences()).of(1)
    other = Study(replace(alone, items=alone.items - 9), [DEFAULT], keys[9:], Preferences()).of(0)
    assert (one.advice(), one.models(), one.curve()) == (other.advice(), other.models(), other.curve())


class Total(Criterion):
    name = label = "total"

    def step(self, state, value, difficulty):
        return state + value

    def describe(self, threshold):
        return "Collect points."

    def threshold_grid(self):
        return [2, 4, 8]


@pytest.mark.parametrize(
    "rule", [DEFAULT, MasteryRule(Total(), 5), MasteryRule(Elo(), 0.8)], ids=["ema", "own", "elo"]
)
def test_without_attrition_the_corrected_curve_is_the_raw_one(rule):
    """With partial credit, values that differ from the scores, and item difficulties."""
    rng, sample = np.random.default_rng(0), simulated("L3", 4000)
    size = len(sample.scores)
    scores = np.where(sample.scores, rng.choice([0.9, 1], size), rng.choice([0, 0.3], size))
    sample = replace(
        sample,
        scores=scores,
        values=scores * rng.choice([0.8, 1, 1], size),
        difficulties=rng.normal(1, 1, size),
    )
    point = next(
        each for each in findings(sample, rule).curve()["points"] if each["threshold"] == rule.threshold
    )
    assert point["effort_corrected"] == pytest.approx(point["effort"], rel=0.04)
    assert point["score_corrected"] == pytest.approx(point["score"], abs=0.01)
    assert point["reached_corrected"] == pytest.approx(point["reached"] / 4000, abs=0.03)


def test_a_rule_that_is_far_too_strict_gets_supported_advice():
    sample = simulated("B3")
    advice = findings(sample).advice()
    offered = advice["offered"]
    assert (advice["evidence"], advice["method"], advice["direction"]) == (
        "supported",
        "model",
        "more_lenient",
    )
    trace = Trace(ExponentialMovingAverage(**offered["params"]), sample.sequences, sample.scores)
    assert offered["seen"] == effort_score(trace, sample.scores, [offered["threshold"]]).scored.item()
    assert (
        advice_words.headline(advice)
        == "Change to this rule: A running average of 80%, after at least 4 answers."
    )
    assert (
        advice_words.consequence(advice)
        == "Modelled: About 5 fewer questions per learner, with the same accuracy afterwards."
    )


def test_following_the_advice_leads_to_keep():
    offered = findings(simulated("B5")).advice()["offered"]
    advice = findings(
        simulated("B5"), MasteryRule(ExponentialMovingAverage(**offered["params"]), offered["threshold"])
    ).advice()
    assert (advice["evidence"], advice["direction"]) == ("keep", None)
    assert advice_words.headline(advice).startswith("Keep")


def test_a_rule_beyond_the_data_gives_way_to_the_nearest_within_it():
    sample = simulated("L2", stop_at=FIVE_IN_A_ROW)
    advice = findings(sample, MasteryRule(ConsecutiveCorrect(), 2)).advice()
    assert (advice["evidence"], advice["direction"]) == ("extrapolated", "stricter")
    assert advice["best"]["seen"] < 30 <= advice["offered"]["seen"]
    assert "stricter" in advice_words.headline(advice)
    assert "more questions per learner" in advice_words.in_full(advice)


def test_nothing_is_offered_where_every_covered_rule_lies_the_wrong_way():
    advice = findings(simulated("L2", stop_at=FIVE_IN_A_ROW), MasteryRule(ConsecutiveCorrect(), 12)).advice()
    assert (advice["evidence"], advice["direction"], advice["offered"]) == ("extrapolated", "stricter", None)
    assert advice_words.in_full(advice).endswith("30 more learners must meet that rule and answer again.")


@pytest.mark.parametrize(("learners", "method"), [(4, "default"), (22, "model")])
def test_a_small_class_is_told_how_many_more_it_takes(learners, method):
    advice = findings(simulated("B1", learners)).advice()
    assert (advice["evidence"], advice["method"], advice["offered"]) == ("insufficient", method, None)
    assert advice["best"]["criterion"] == "ema"
    assert advice_words.basis(advice).startswith(f"At least {30 - learners} more learners")
    assert advice_words.consequence(advice) == ""


def test_the_floor_holds_for_the_offer_unless_it_is_lowered():
    advice = findings(simulated("B4")).advice()
    assert advice["best"]["run_length"] < 3 <= advice["offered"]["run_length"]
    assert findings(simulated("B4"), fewest_answers=1).advice()["offered"]["run_length"] < 3


def test_where_few_truly_master_the_knee_stays_within_reach_and_follows_the_price():
    sample = sample_of([simulate(LogisticLearners(skill=0, skill_spread=1, gain=0.02), 1000)])
    cheap, dear = (findings(sample, price=price).advice() for price in (0.0001, 0.05))
    assert cheap["method"] == "knee"
    assert cheap["offered"]["questions"] > dear["offered"]["questions"]
    assert cheap["offered"]["reached"] >= 0.5
    assert "of learners would reach mastery" in advice_words.consequence(dear)
    assert findings(sample, target_accuracy=0.6).advice()["method"] == "model"


def test_a_heavier_weight_gives_stricter_advice():
    light, heavy = (findings(simulated("B6"), early_weight=weight).advice() for weight in (1, 20))
    assert light["offered"]["questions"] < heavy["offered"]["questions"]


@pytest.mark.parametrize("row", [[1] * 12, [0] * 12, [1], [0.5] * 12, [1] * 6 + [0] * 6])
@pytest.mark.parametrize(
    "rule", [DEFAULT, MasteryRule(ConsecutiveCorrect(), 100)], ids=["default", "unreachable"]
)
def test_awkward_classes_give_plain_json_and_words(row, rule):
    found = findings(Sample.of_scores(Sequences([len(row)] * 60), np.array(row * 60, dtype=float)), rule)
    stored = json.loads(json.dumps([found.curve(), found.models(), found.advice()], allow_nan=False))
    assert advice_words.headline(stored[2]).endswith(".")
    assert advice_words.basis(stored[2]).endswith(".")
