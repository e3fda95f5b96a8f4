"""Item statistics against a plain loop, and the flag for wrong keys in simulation."""

import math
import statistics

import numpy as np
import pytest

from benchmarks import answer_keys
from mastery_app.core.item_statistics import item_statistics
from mastery_app.core.practice import AnswerLog
from mastery_app.core.simulation import SCENARIOS, LogisticLearners


def test_item_statistics_equal_a_plain_calculation():
    rng = np.random.default_rng(3)
    log = [
        (component, learner, int(rng.integers(5)), float(rng.random() < 0.3 + learner / 120), time)
        for component in (4, 9)
        for learner in range(60)
        for time in rng.choice([math.nan, 2, 3.5, 10, 41], rng.integers(1, 12))
    ]
    component, learner, item, score, time = map(np.array, zip(*log, strict=True))
    order = np.arange(len(log))
    found = item_statistics(
        AnswerLog(component, learner, order, order, item, score, time, 0 * score, order >= 0)
    )

    tries = {}
    for number, (c, who, question, mark, seconds) in enumerate(log):
        stage = min(7, sum(row[:2] == (c, who) for row in log[:number]))
        tries.setdefault((c, who, question), (mark, seconds, stage))
    pairs = sorted({(c, question) for c, _who, question in tries})
    keys = {pair: [key for key in tries if key[::2] == pair] for pair in pairs}
    mean = {pair: statistics.mean(tries[key][0] for key in keys[pair]) for pair in pairs}

    def expected(key):
        others = {k: v[0] - mean[k[::2]] for k, v in tries.items() if k[0] == key[0] and k != key}
        own = [value for k, value in others.items() if k[1] == key[1]]
        stage = [value for k, value in others.items() if tries[k][2] == tries[key][2]]
        return sum(own) / (len(own) + 2) + sum(stage) / (len(stage) + 30) if own else None

    assert list(zip(found.component, found.item, strict=True)) == pairs
    for row, pair in enumerate(pairs):
        times = [tries[key][1] for key in keys[pair] if not math.isnan(tries[key][1])]
        points = [(x, tries[key][0]) for key in keys[pair] if (x := expected(key)) is not None]
        assert found.learners[row] == len(keys[pair])
        assert found.correct[row] == pytest.approx(mean[pair])
        assert found.median_time[row] == pytest.approx(statistics.median(times))
        assert found.discrimination[row] == pytest.approx(statistics.correlation(*zip(*points, strict=True)))


@pytest.mark.parametrize(
    "scenarios",
    [SCENARIOS.values(), answer_keys.random_scenarios(12, np.random.default_rng(11))],
    ids=["the paper's", "random"],
)
def test_flipped_keys_are_flagged_and_sound_ones_are_not(scenarios):
    flipped, sound = answer_keys.flagged(scenarios, learners=100, seed=5)
    assert flipped >= 0.9
    assert sound <= 0.02


def test_a_key_that_names_one_wrong_option_of_four_is_flagged_in_an_easy_component():
    easy = LogisticLearners(skill=1.2, skill_spread=0.7, gain=0.1)
    wrong, sound = answer_keys.flagged([easy] * 3, learners=100, seed=5, options=4)
    assert wrong >= 0.9
    assert sound <= 0.02
