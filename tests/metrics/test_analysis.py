import json

import numpy as np
import pytest
from scipy import stats

from course_metrics.core import statistics
from mastery_app.core.times import DAY, SECOND
from tests.metrics import planted
from tests.metrics.arrays import (
    SIMULATED_END,
    cohort_of,
    event,
    grades,
    outline_of,
    report_of,
    stays_of,
)

SEEDS = range(20)


@pytest.mark.parametrize("plant", planted.FAULTS)
def test_the_first_finding_names_a_planted_fault(plant):
    assert planted.share_named(plant, 200, SEEDS) >= 0.9


def test_a_healthy_course_rarely_gets_a_false_alarm():
    assert planted.share_alarmed(200, SEEDS) <= 0.1


@pytest.fixture(scope="module")
def four_learners():
    """One finishes, one repeats unit 1 and is recent, one leaves at its slide 2, one ignores advice."""
    walks = {1: [101, 201, 301], 2: [101, 201, 201], 3: [101, 202], 4: [101, 101]}
    rows = []
    for learner, slides in walks.items():
        start = 20 * 86_400 if learner == 2 else 0
        for step, slide in enumerate(slides):
            rows.append(event(start + 100 * step, "slide", slide, learner=learner))
            rows.append(event(start + 100 * step + 50, "unit_exit", learner=learner))
    advice = [(1, 1, 0), (1, 2, 60), (1, 3, 160), (2, 2, 20 * 86_400 + 160), (4, 2, 60)]
    return cohort_of(
        outline_of(1, 2, 1),
        stays_of(rows),
        list(walks),
        answers=[(2, 2, 0, 1, (20 * 86_400 + 140) * SECOND), (4, 1, 1, 1, 40 * SECOND)],
        recommendations=[(learner, unit, second * SECOND) for learner, unit, second in advice],
    )


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_drop_off_tells_leavers_from_the_active_and_the_finished(four_learners):
    report = report_of(four_learners, now=30 * DAY)
    assert columns(report["funnel"], "reached", "went_on", "left", "active", "finished", "drop_off") == [
        (4, 3, 1, 0, 0, 0.25),
        (3, 1, 1, 1, 0, 0.25),
        (1, 0, 0, 0, 1, 0),
    ]
    assert columns(report["stops"], "unit", "stop", "quiet", "left") == [
        (0, 0, 1, 1),
        (1, 1, 1, 0),
        (1, 2, 1, 1),
    ]
    assert columns(report["outcomes"], "visits", "sent_on", "sent_back", "own_way", "left", "active")[:2] == [
        (5, 0.4, 0, 0.4, 0.2, 0),
        (4, 0.25, 0.25, 0, 0.25, 0.25),
    ]


def test_transitions_are_shares_of_the_moves_from_each_unit(four_learners):
    rows = report_of(four_learners)["transitions"]
    assert columns(rows, "unit", "other_unit", "actual", "recommended", "difference") == [
        (0, 0, 0.25, 0, 0.25),
        (0, 1, 0.75, 1, -0.25),
        (1, 1, 0.5, 0.5, 0),
        (1, 2, 0.5, 0.5, 0),
    ]


def test_a_recommendation_starts_from_the_unit_where_it_was_made():
    rows = [event(100 * n, "slide", slide) for n, slide in enumerate((101, 201, 301, 301))]
    advice = [(1, 1, 0), (1, 3, 50 * SECOND), (1, 3, 150 * SECOND)]
    moves = report_of(cohort_of(outline_of(1, 1, 1), stays_of(rows), recommendations=advice))["transitions"]
    assert columns(moves, "unit", "other_unit", "moves", "recommendations") == [
        (0, 1, 1, 0),
        (0, 2, 0, 1),
        (1, 2, 1, 1),
    ]


@pytest.mark.parametrize(("slides", "stop"), [(1, -1), (2, 0)])
def test_a_loss_names_no_slide_in_a_unit_that_has_only_one(slides, stop):
    rows = [event(second, "slide", 101, learner=n) for n in range(12) for second in (0, 30)]
    (loss,) = report_of(cohort_of(outline_of(slides, 1), stays_of(rows), range(12)))["findings"]
    assert (loss["kind"], loss["value"], loss["stop"]) == ("loss", 1, stop)


def test_holms_correction():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_box_and_a_cdf():
    box = statistics.box(np.array([1.0, 2, 3, 4, 100]))
    assert columns([box], "low", "q1", "median", "q3", "high", "iqr_to_median") == [(1, 2, 3, 4, 4, 2 / 3)]
    assert columns(statistics.cdf(np.array([1.0, 0, 0, 3])), "value", "share") == [
        (0, 0.5),
        (1, 0.75),
        (3, 1),
    ]


def test_tests_between_units_find_level_and_spread_apart():
    generator = np.random.default_rng(4)
    a, higher, wider = (generator.normal(mean, sd, 80) for mean, sd in ((0.5, 0.05), (0.6, 0.05), (0.5, 0.2)))
    first, second, _ = statistics.unit_tests([[grades(v, unit) for unit, v in enumerate((a, higher, wider))]])
    assert first["p_rank_sum"] < 0.001 < 0.05 < min(first["p_spread"], first["p_f_test"])
    assert max(second["p_spread"], second["p_f_test"]) < 0.001 < 0.05 < second["p_rank_sum"]
    assert first["chance_higher"] == pytest.approx((higher[:, None] > a).mean())
    assert first["p_rank_sum"] == pytest.approx(3 * stats.ranksums(a, higher).pvalue, rel=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_the_p_values_are_scipys_also_with_ties(seed):
    generator = np.random.default_rng(seed)
    a, b = generator.integers(6, size=17) / 5, generator.integers(1, 5, size=30) / 5
    (row,) = statistics.unit_tests([[grades(a), grades(b, 1)]])
    assert row["p_rank_sum"] == pytest.approx(stats.mannwhitneyu(b, a, method="asymptotic").pvalue)
    assert row["p_spread"] == pytest.approx(stats.levene(a, b, center="median").pvalue)


def test_a_correlation_is_over_the_learners_who_have_both_quantities():
    x, y = np.random.default_rng(5).random((2, 30))
    (row,) = statistics.correlations([grades(x[:20]), grades(x[5:] + y[5:], learners=range(5, 30))])
    assert (row["r"], row["p_value"]) == pytest.approx(tuple(stats.pearsonr(x[5:20], x[5:20] + y[5:20])))


def test_equal_values_and_empty_courses_give_no_nan():
    same = [
        event(s, k, slide, learner=n)
        for n in range(9)
        for s, k, slide in ((0, "slide", 101), (9, "slide", 201), (18, "logout", 0))
    ]
    for cohort in (
        cohort_of(outline_of(), stays_of([]), []),
        cohort_of(outline_of(2, 0), stays_of([]), [1]),
        cohort_of(outline_of(), stays_of([]), [1], answers=[(1, 0, 1, 1, 0)]),
        cohort_of(outline_of(1, 1, 1), stays_of(same), range(9), external=[(n, 1, 0) for n in range(9)]),
    ):
        assert json.loads(json.dumps(report_of(cohort, SIMULATED_END), allow_nan=False))["findings"] == []
