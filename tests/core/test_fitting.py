import json
import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import mannwhitneyu

from benchmarks.accuracy import FIVE_IN_A_ROW, sample_of
from mastery_app.core.advice_words import too_little_to_fit
from mastery_app.core.arrays import sigmoid
from mastery_app.core.criteria import Elo, KnowledgeTracing, PerformanceFactors
from mastery_app.core.fitting import bkt, elo, logistic
from mastery_app.core.fitting.models import fit_models
from mastery_app.core.fitting.optimise import BOUND
from mastery_app.core.fitting.prefixes import Prefixes
from mastery_app.core.fitting.quality import quality
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.simulation import SCENARIOS, BktLearners, simulate

CRITERIA = {"bkt": KnowledgeTracing, "pfa": PerformanceFactors, "elo": Elo}


def from_rows(rows):
    return Sample.of_scores(Sequences([len(row) for row in rows]), np.concatenate(rows).astype(float))


def fitted(sample, **options):
    (fit,) = fit_models(sample.shuffled(), [f"q{item}" for item in range(50)], **options)
    return fit, {model["model"]: model for model in fit.models}


def plain_bkt_likelihood(rows, init, learn, slip, guess, forget=0):
    total = 0
    for row in rows:
        known = init
        for right in row:
            if_known, if_not = (1 - slip, guess) if right else (slip, 1 - guess)
            chance = known * if_known + (1 - known) * if_not
            total += math.log(chance)
            known *= if_known / chance
            known = known * (1 - forget) + (1 - known) * learn
    return total


def test_bkt_reaches_the_maximum_that_a_general_optimiser_finds():
    cohort = simulate(SCENARIOS["B2"], 300, answers=15, dropout=0.05)
    rows = [row[:length].tolist() for row, length in zip(cohort.correct, cohort.lengths, strict=True)]
    ours = bkt.rounded(bkt.fit(Prefixes.of(from_rows(rows))[0], 1).points)[0]
    best = minimize(lambda at: -plain_bkt_likelihood(rows, *at), [0.2] * 4, bounds=[(0.01, 0.49)] * 4)
    assert plain_bkt_likelihood(rows, *ours) > -best.fun - 0.05


def test_the_prefix_tree_predicts_as_a_plain_loop_does():
    rng = np.random.default_rng(1)
    rows = [rng.random(rng.integers(1, 12)) < 0.6 for _ in range(80)]
    sample, parameters = from_rows(rows), [0.3, 0.2, 0.1, 0.25, 0.05]
    tree, nodes = Prefixes.of(sample)
    chances = bkt.predict(tree, np.array([parameters]))[nodes]
    assert len(tree.groups) < len(sample.scores)
    assert np.log(abs(1 - sample.scores - chances)).sum() == pytest.approx(
        plain_bkt_likelihood(rows, *parameters)
    )


@pytest.mark.parametrize("stop_at", [None, FIVE_IN_A_ROW])
@pytest.mark.parametrize("name", ["B2", "B4", "L3", "L5"])
def test_a_scenario_is_recovered_whether_or_not_learners_stop(name, stop_at):
    scenario = SCENARIOS[name]
    fit, _ = fitted(sample_of([simulate(scenario, 3000, stop_at=stop_at)]))
    (population,) = fit.populations
    assert population.learners.params == pytest.approx(scenario.params, abs=0.03, rel=0.1)


def test_forgetting_is_fitted_on_request():
    scenario = BktLearners(init=0.3, learn=0.2, slip=0.08, guess=0.2, forget=0.1)
    sample = sample_of([simulate(scenario, 2000)])
    assert "bkt_forgetting" not in fitted(sample)[1]
    _, models = fitted(sample, forgetting=True)
    assert models["bkt_forgetting"]["params"] == pytest.approx(scenario.params | {"pass_mark": 1}, abs=0.03)
    assert models["bkt_forgetting"]["held_out"]["rmse"] < models["bkt"]["held_out"]["rmse"]


def test_pfa_is_recovered():
    rng, logit, columns = np.random.default_rng(0), np.full(3000, -0.4), []
    for _ in range(12):
        columns.append(rng.random(3000) < sigmoid(logit))
        logit += np.where(columns[-1], 0.3, -0.1)
    params = fitted(from_rows(np.transpose(columns)))[1]["pfa"]["params"]
    assert params == pytest.approx({"beta": -0.4, "gamma": 0.3, "delta": -0.1, "pass_mark": 1}, abs=0.04)


@pytest.mark.parametrize("guess", [0, 0.25])
def test_elo_finds_the_hard_items(guess):
    rng = np.random.default_rng(0)
    hardness, items = np.linspace(-1.5, 1.5, 20), rng.integers(0, 20, 15_000)
    chances = guess + (1 - guess) * sigmoid(np.repeat(rng.normal(0.8, 1, 1000), 15) - hardness[items])
    scores = (rng.random(15_000) < chances).astype(float)
    sample = Sample(Sequences([15] * 1000), np.zeros(1000, int), 1, scores, scores, 0 * scores, items)
    _, models = fitted(sample, guesses=np.array([guess]))
    found = [models["elo"]["difficulties"][f"q{item}"] for item in range(20)]
    assert found == pytest.approx(hardness, abs=0.4)
    assert models["elo"]["params"]["start"] == pytest.approx(0.8, abs=0.25)
    assert models["elo"]["held_out"]["auc"] > models["bkt"]["held_out"]["auc"] + 0.05


def test_the_fitted_elo_predicts_as_the_criterion_does():
    sample = from_rows([[1, 0, 1, 1], [0, 0, 1]])
    ratings = elo.Ratings(np.array([0.5]), np.array([0.4]), np.array([0.2]), np.zeros(1))
    after = Trace(Elo(start=0.5, step=0.4, guess=0.2), sample.sequences, sample.scores).estimates
    assert elo.predict(sample, sample.items, ratings)[[1, 2, 3, 5, 6]] == pytest.approx(
        after[[0, 1, 2, 4, 5]]
    )


def test_the_logistic_likelihood_matches_simulation():
    scenario, rows = SCENARIOS["L5"], [[0, 0, 1, 0, 1], [1, 1, 1, 1, 1], [0, 0, 0, 0, 0]]
    sample, parameters = from_rows(rows), np.array([list(scenario.params.values())])
    drawn = simulate(scenario, 400_000, answers=5).correct
    found = np.exp(logistic.log_likelihoods(sample, parameters))
    assert found == pytest.approx([(drawn == row).all(axis=1).mean() for row in rows], rel=0.04)
    tree, nodes = Prefixes.of(sample)
    stepwise = abs(1 - sample.scores - logistic.predict(tree, parameters)[nodes])
    assert stepwise.reshape(3, 5).prod(axis=1) == pytest.approx(found)


def test_no_point_that_the_fit_can_reach_is_degenerate():
    rng = np.random.default_rng(0)
    points = np.where(
        rng.random((150, 5)) < 0.5, rng.choice([-BOUND, BOUND], (150, 5)), rng.normal(size=(150, 5))
    )
    for row in [*bkt.rounded(points[:75]), *bkt.rounded(points[75:, :4])]:
        MasteryRule(KnowledgeTracing(**dict(zip(bkt.NAMES, row, strict=False))), 0.95).ensure_sound()


AWKWARD = {
    "all right": [[1] * 8] * 40,
    "all wrong": [[0] * 8] * 40,
    "getting worse": [[1] * 5 + [0] * 5] * 40,
    "alternating": [[0, 1] * 10] * 40,
    "all at once": [[0] * 4 + [1] * 46] * 400,
    "two camps": [[0] * 50, [1] * 50] * 200,
    "one marathon": [[0, 1, 1]] * 10 + [[1, 1, 0] * 1000],
    "a long run, then collapse": [[0] * 3 + [1] * 200 + [0] * 60] * 3 + [[0] * 3 + [1] * 60] * 100,
    "never full marks": [[0.6, 0.7, 0.9, 0.8]] * 20,
}


@pytest.mark.parametrize("rows", AWKWARD.values(), ids=AWKWARD)
def test_awkward_answers_give_finite_fits_that_can_be_adopted(rows):
    fit, models = fitted(from_rows(rows), forgetting=True)
    json.dumps(fit.models, allow_nan=False)
    assert len(models) == 5
    for model in models.values():
        if model["criterion"]:
            criterion = CRITERIA[model["criterion"]](**model["params"])
            if model["criterion"] == "bkt":
                MasteryRule(criterion, 0.95).ensure_sound()


def test_partial_scores_are_split_at_their_mean():
    assert fitted(from_rows(AWKWARD["never full marks"]))[1]["bkt"]["params"]["pass_mark"] == 0.8


def test_too_little_data_is_said_in_words():
    fit, _ = fitted(from_rows([[1, 0, 1]] * 7 + [[1]] * 100))
    assert (fit.models, fit.populations) == ([], [])
    assert (
        too_little_to_fit(vars(fit)) == "Fitting a model takes 3 more learners with at least 3 answers each."
    )


def test_quality_matches_the_plain_definitions():
    rng = np.random.default_rng(0)
    chances = rng.uniform(0.01, 0.99, 600).round(2)
    right = rng.random(600) < chances
    sample = Sample.of_scores(Sequences([200, 400]), right.astype(float), np.array([0, 2]))
    _, empty, found = quality(sample, chances)
    chances, right = chances[200:], right[200:]
    assert empty is None
    pairs = right.sum() * (~right).sum()
    assert found["auc"] == pytest.approx(
        mannwhitneyu(chances[right], chances[~right]).statistic / pairs, abs=1e-5
    )
    assert found["rmse"] == pytest.approx(np.sqrt(np.mean((right - chances) ** 2)), abs=1e-5)
    assert found["log_likelihood"] == pytest.approx(
        np.log(np.where(right, chances, 1 - chances)).mean(), abs=1e-5
    )
    top = chances >= 0.9
    assert found["calibration"][-1] == pytest.approx(
        {"answers": top.sum(), "predicted": chances[top].mean(), "observed": right[top].mean()}, abs=1e-4
    )
