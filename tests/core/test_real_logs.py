from statistics import geometric_mean

import pandas as pd
import pytest

from benchmarks import bkt_fit, held_out
from benchmarks.accuracy import grades
from benchmarks.answer_logs import LOGS, read_log
from mastery_app.core.criteria import Calibrated, ExponentialMovingAverage
from mastery_app.core.guessing import pass_chance
from mastery_app.core.rule import MasteryRule


def plainly_seen(answers, rule):
    """Learners who meet a running average and answer again."""
    seen = 0
    for _, marks in answers.groupby("user_id")["correct"]:
        average, alpha = 0, rule["params"]["alpha"]
        seen += any(
            (average := alpha * average + (1 - alpha) * mark) >= rule["threshold"] - 1e-9
            for mark in marks.tolist()[:-1]
        )
    return seen


@pytest.mark.parametrize("name", LOGS)
def test_supported_advice_rests_on_thirty_learners(real_data, name):
    log = read_log(real_data / "answers", name)
    supported = {
        skill: advice for skill, advice in enumerate(grades(log)) if advice["evidence"] == "supported"
    }
    assert supported or log["skill_id"].nunique() == 2
    for skill, advice in supported.items():
        assert advice["offered"]["run_length"] >= 3
        average = ExponentialMovingAverage(**advice["offered"]["params"])
        assert pass_chance(MasteryRule(average, advice["offered"]["threshold"])) <= 0.25
        for rule in (advice["best"], advice["offered"]):
            assert rule["seen"] == plainly_seen(log[log["skill_id"] == skill], rule) >= 30


def test_targets_hold_on_held_out_learners(real_data):
    logs = {name: held_out.Log.read(real_data / "answers", name) for name in LOGS[:2]}
    ratios = []
    for name, log in logs.items():
        defaults = held_out.defaults_of(logs[held_out.DEFAULTS_FROM[name]])
        splits = pd.concat(held_out.measure(log, defaults, seed) for seed in range(5))
        found = splits.groupby("target").median()
        assert (found["accuracy"] >= found.index - 0.01).all()
        assert found["guessers"][0.8] <= 0.15
        assert found["guessers"][0.85] <= 0.05
        ratios.append(found["over_yardstick"][0.8])
        small = held_out.share_close(held_out.small_courses(log, defaults, seed=0, draws=50))
        assert small["mean"][0.8] >= 0.9
    assert geometric_mean(ratios) >= 1.8


def test_the_shipped_defaults_are_what_the_logs_give(real_data):
    assert Calibrated().params == pytest.approx(held_out.shipped_defaults(real_data / "answers"), abs=0.011)


# pyBKT's held-out log-likelihood per answer. The benchmark `bkt_fit` compares with pyBKT itself.
@pytest.mark.parametrize(("name", "pybkt"), [("assistments09", -0.5707), ("statics", -0.4931)])
def test_bkt_predicts_as_well_as_pybkt(real_data, name, pybkt):
    train, test = (read_log(real_data / "answers", name, (part,)) for part in ("train", "test"))
    parameters = bkt_fit.fit(train, 150)
    assert bkt_fit.log_likelihood(test, parameters) >= pybkt - 0.002
    assert not any(map(bkt_fit.is_degenerate, parameters))
