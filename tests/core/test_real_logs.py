import numpy as np
import pytest

from benchmarks import bkt_fit
from benchmarks.accuracy import grades, split_half
from benchmarks.answer_logs import LOGS, read_log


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
        for rule in (advice["best"], advice["offered"]):
            assert rule["seen"] == plainly_seen(log[log["skill_id"] == skill], rule) >= 30


@pytest.mark.parametrize("name", LOGS[:2])
def test_supported_advice_holds_on_the_other_half_of_the_learners(real_data, name):
    wins = split_half(read_log(real_data / "answers", name), seed=0)
    assert len(wins) >= 10
    assert np.mean(wins) >= 0.8


# pyBKT's held-out log-likelihood per answer. The benchmark `bkt_fit` compares with pyBKT itself.
@pytest.mark.parametrize(("name", "pybkt"), [("assistments09", -0.5707), ("statics", -0.4931)])
def test_bkt_predicts_as_well_as_pybkt(real_data, name, pybkt):
    train, test = (read_log(real_data / "answers", name, (part,)) for part in ("train", "test"))
    parameters = bkt_fit.fit(train, 150)
    assert bkt_fit.log_likelihood(test, parameters) >= pybkt - 0.002
    assert not any(map(bkt_fit.is_degenerate, parameters))
