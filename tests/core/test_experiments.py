import numpy as np
import pytest
from scipy.stats import spearmanr

from mastery_app.core.criteria import BUILT_IN, ConsecutiveCorrect, KnowledgeTracing
from mastery_app.core.decisions import BLOCK, declared_moments, grid_search, wmad
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.experiments import Setup, figure1, figure3, sensitivity, table2, table3
from mastery_app.core.sequences import Sequences, Trace
from mastery_app.core.simulation import SCENARIOS, BktLearners, simulate

# Pelánek and Řihák (2017). Table 2: wMAD of NCC and of BKT, and their correlation.
TABLE_2 = {
    "B1": (2.56, 2.42, 0.88),
    "B2": (6.2, 5.76, 0.97),
    "B3": (2.81, 2.48, 0.92),
    "B4": (2.72, 2.13, 0.74),
    "B5": (3.77, 3.62, 0.99),
    "B6": (11.48, 10.33, 0.94),
}
# Table 3: wMAD of NCC, of EMA at 0.95 and of EMA.
TABLE_3 = {
    "B1": (2.48, 2.48, 2.45),
    "B2": (6.45, 6.23, 6.07),
    "B3": (2.66, 2.66, 2.42),
    "B4": (2.82, 3.47, 2.31),
    "B5": (3.76, 3.64, 3.59),
    "B6": (11.04, 10.45, 10.41),
    "L1": (3.92, 3.34, 2.63),
    "L2": (9.02, 8.44, 7.64),
    "L3": (7.39, 6.21, 5.04),
    "L4": (10.28, 10.7, 10.3),
    "L5": (5.13, 4.97, 4.97),
    "L6": (6.67, 7.12, 6.87),
}


def test_table_2_matches_the_paper():
    rows = {row["scenario"]: row for row in table2(Setup())}
    assert rows.keys() == TABLE_2.keys()
    for name, (ncc, bkt, correlation) in TABLE_2.items():
        row = rows[name]
        assert [row["wmad_ncc"], row["wmad_bkt"]] == pytest.approx([ncc, bkt], rel=0.08)
        assert row["correlation_at_paper_thresholds"] == pytest.approx(correlation, abs=0.03)
        # For B3 the paper's Table 2 has N = 2, but its Table 3 and our search find that 3 is better.
        if (name, row["n"]) != ("B3", 3):
            assert row["correlation"] == pytest.approx(correlation, abs=0.03)


def test_table_3_matches_the_paper():
    rows = {row["scenario"]: row for row in table3(Setup())}
    assert rows.keys() == TABLE_3.keys()
    for name, published in TABLE_3.items():
        found = [rows[name][column] for column in ("wmad_ncc", "wmad_ema95", "wmad_ema")]
        assert found == pytest.approx(published, rel=0.08)


def test_the_correlation_is_spearmans():
    setup = Setup({"own": BktLearners(slip=0.3)}, tuning_learners=500, test_learners=500)
    (row,), ((_, scenario, _, test),) = table2(setup), setup.cohorts()
    ncc = declared_moments(ConsecutiveCorrect(), test.correct.T, [row["n"]])
    bkt = declared_moments(KnowledgeTracing(**scenario.params), test.correct.T, [row["threshold_bkt"]])
    assert row["correlation"] == pytest.approx(spearmanr(ncc[0], bkt[0]).statistic)
    assert row["correlation_at_paper_thresholds"] is None


def test_table_2_needs_bkt_learners():
    with pytest.raises(InvalidInputError, match="needs a BKT scenario"):
        list(table2(Setup({"L1": SCENARIOS["L1"]}, tuning_learners=10, test_learners=10)))


def test_the_best_alpha_of_l6_spans_the_papers_range():
    alphas = [row["alpha"] for row in sensitivity(Setup({"L6": SCENARIOS["L6"]}))]
    assert alphas == sorted(alphas)
    assert [alphas[0], alphas[-1]] == pytest.approx([0.52, 0.73], abs=0.02)


def test_figure_1_follows_one_learner():
    rows, average = list(figure1(Setup())), 0
    assert [row["true_chance"] for row in rows] == pytest.approx([0.3] * 7 + [0.88] * 18)
    for row in rows:
        average = 0.8 * average + 0.2 * row["correct"]
        assert row["ema"] == pytest.approx(average)


def test_figure_3_trades_effort_for_score():
    rows = list(figure3(Setup(tuning_learners=2000)))
    assert {row["scenario"] for row in rows} == {"L1", "L2", "L3", "L4", "L5", "L6"}
    for column in ("effort", "score"):
        assert (np.diff([row[column] for row in rows if row["scenario"] == "L3"][:10]) > 0).all()


@pytest.mark.parametrize("kind", BUILT_IN)
def test_equal_lengths_are_decided_as_in_a_replay(kind):
    criterion, rng = kind(), np.random.default_rng(0)
    shape = (BLOCK + 900, 12)
    values, difficulties = rng.choice([0, 0.5, 1, 1, 1], shape), rng.normal(size=shape)
    thresholds = sorted(criterion.threshold_grid())
    replay = Trace(criterion, Sequences([12] * len(values)), values.ravel(), difficulties.ravel())
    found = declared_moments(criterion, values.T, thresholds, difficulties.T)
    assert np.array_equal(found.T, replay.moments(thresholds, never=12))


def test_wmad_weighs_early_decisions():
    true, declared = np.array([5, 5, 5, 50]), np.array([3, 5, 9, 50], dtype=np.int16)
    assert wmad(true, declared) == (5 * 2 + 4) / 4
    assert wmad(true, declared, weight=1.5) == (1.5 * 2 + 4) / 4


def test_a_heavier_weight_picks_a_stricter_rule():
    cohort = simulate(SCENARIOS["B6"], 2000)
    light, heavy = (grid_search(cohort, [ConsecutiveCorrect()], weight)[0] for weight in (1, 20))
    assert light.threshold < heavy.threshold
