import itertools
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from course_metrics.core.analysis import Choices, analyse
from course_metrics.core.metric import RESULTS_ALONE, course_score, dial, joint_metric, metric
from course_metrics.core.published import published_profile
from course_metrics.core.quantities import Completion, Deviation, Grade, TimeSpent, published_gamma
from course_metrics.core.simulation import IgnoredRecommendations, simulate
from tests.metrics.arrays import grades, simulated_cohort

EXAMPLE = [0.9, 0.9, 0.85, 0.5]


def test_the_worked_example():
    assert joint_metric([grades(EXAMPLE)]) == pytest.approx((0.625, 0.528125))
    score = course_score([grades(EXAMPLE)])
    assert (score.consistency, score.score, score.efficacy) == pytest.approx(
        (0.5, 0.441667, 0.7875), abs=1e-6
    )


def test_bins_are_closed_on_the_left_and_the_last_on_both_sides():
    values = np.array([0, 0.199, 0.2, 0.1 + 0.7 - 0.2, 3 / 5, 0.8, 1])
    assert Grade().bins(values).tolist() == [0, 0, 1, 3, 3, 4, 4]
    assert TimeSpent().bins(np.array([0.2, 0.25, 1, 1.5, 4, 90])).tolist() == [0, 1, 2, 3, 4, 4]


def test_z_peaks_at_the_expected_time_and_at_no_deviation():
    assert TimeSpent().z(np.array([0, 0.5, 1, 2, 1e6])) == pytest.approx([0, np.e / 4, 1, 4 / np.e**2, 0])
    assert Deviation().z(np.array([0, 0.25])).tolist() == [1, 0.75]


def test_the_published_gamma_is_the_density_even_for_huge_values():
    for median in (4, 1e6):
        values = np.array([0.99, 1, 1.01]) * median
        expected = stats.gamma.pdf(values, median**0.5, scale=median**0.5)
        assert published_gamma(np.append(values, 0)) == pytest.approx([*expected, 0])


def test_the_joint_metric_matches_a_plain_one_with_many_series_and_another_h():
    generator = np.random.default_rng(1)
    kinds = generator.random((6, 40))
    kinds[generator.random(kinds.shape) < 0.3] = np.nan
    values = kinds[generator.integers(6, size=60)]
    chosen = [grades(v[~np.isnan(v)], learners=np.flatnonzero(~np.isnan(v))) for v in values.T]
    cells = defaultdict(list)
    for row in values:
        cells[tuple(None if np.isnan(x) else int(5 * x) for x in row)].append(np.nansum(row))
    expected = (
        sum((len(cell) / 60) ** 3 for cell in cells.values()),
        sum((len(cell) / 60) ** 3 * np.mean(cell) for cell in cells.values()),
    )
    assert joint_metric(chosen, lambda shares: shares**3) == pytest.approx(expected)


@pytest.mark.parametrize("h", [np.square, lambda f: f**1.5, np.expm1])
def test_spreading_learners_lowers_consistency(h):
    generator = np.random.default_rng(2)
    for _ in range(50):
        cells = generator.integers(4, size=30)
        spread = cells.copy()
        crowd = np.flatnonzero(cells == np.bincount(cells).argmax())
        spread[crowd[: generator.integers(1, len(crowd))]] = 4
        assert metric(spread, np.ones(30), h)[0] < metric(cells, np.ones(30), h)[0]


def test_the_dial_trades_consistency_for_efficacy():
    """The higher the dial, the better a consistent course must be to beat one spread over all values."""
    levels = np.linspace(0, 1, 101)
    spread = np.array([0, 0.25, 0.5, 0.75, 1])

    def beating(balance):
        rival = metric(np.arange(5), dial(spread, balance))[1]
        return sum(metric(np.zeros(5, dtype=int), dial(np.full(5, x), balance))[1] > rival for x in levels)

    counts = [beating(balance) for balance in (0, 4, 8, 16, 64)]
    assert counts[0] == len(levels)
    assert all(more > fewer for more, fewer in itertools.pairwise(counts))
    score = course_score([grades(EXAMPLE)], balance=0)
    assert score.score == pytest.approx(score.consistency)


def test_results_alone_ranks_by_results_where_no_setting_of_the_dial_does():
    better, alike = [grades([0.75] * 20 + [1] * 20)], [grades([0.5] * 40)]
    for balance in (None, 0.5, 3):
        assert course_score(better, balance=balance).score < course_score(alike, balance=balance).score
    high, low = (course_score(each, balance=RESULTS_ALONE) for each in (better, alike))
    assert (high.score, low.score) == pytest.approx((0.875, 0.5))
    # The usual interval of a mean, widened by 1/n.
    margin = stats.t.ppf(0.975, 39) * np.hypot(stats.sem(better[0].values), 1 / 40)
    assert high.high - high.score == pytest.approx(margin)


def test_a_quantitys_weight_is_shared_among_its_units_by_their_learners():
    same = [grades([1, 1, 1]), grades([0.5, 0.5], unit=1), grades([0.1] * 3, quantity=Completion())]
    assert course_score(same, {"grade": 3}).score == pytest.approx((3 * (3 * 1 + 2 * 0.5) / 5 + 0.1) / 4)
    assert course_score(same, {"grade": 0}).score == pytest.approx(0.1)
    assert course_score([grades([1])]) is None


def test_published_samples_pool_non_zero_draws_with_the_observed_rows():
    # Every draw is 1, so the pool is six learners at 1 and two at 0.
    joint, (single,) = published_profile([grades([0, 0, 1, 1])])
    assert (single.consistency, single.metric) == (0.5, 0.25)
    for found in (joint["all"], joint["performance"], single):
        assert found.samples == pytest.approx([(6 / 8) ** 2] * 100)
    varied = [grades(np.linspace(0, 1, 30))]
    first, again = (published_profile(varied)[0]["all"].samples for _ in range(2))
    assert first.tolist() == again.tolist()
    assert len(set(first)) > 50


def test_the_course_score_does_not_depend_on_class_size_and_its_interval_covers_the_truth():
    cohort = simulated_cohort(simulate(8000, seed=3))
    population = [series for quantity in cohort.quantities for series in cohort.finest(quantity)]
    # The truth by its definition: each bin's share squared, times its mean z.
    by_quantity = defaultdict(list)
    for series in population:
        bins, z = series.bins, series.z
        by_quantity[series.quantity].append(
            (sum((bins == b).mean() ** 2 * z[bins == b].mean() for b in set(bins)), len(z))
        )
    truth = np.mean(
        [sum(s * n for s, n in units) / sum(n for _, n in units) for units in by_quantity.values()]
    )
    full = np.full((len(population), len(cohort)), np.nan)
    for row, series in zip(full, population, strict=True):
        row[series.learners] = series.values

    def a_class(size, seed):
        drawn = full[:, np.random.default_rng(seed).integers(len(cohort), size=size)]
        return course_score(
            [
                replace(series, learners=np.flatnonzero(~np.isnan(row)), values=row[~np.isnan(row)])
                for series, row in zip(population, drawn, strict=True)
            ]
        )

    means = []
    for size, runs in ((50, 400), (5000, 100)):
        scores = [a_class(size, seed) for seed in range(runs)]
        means.append(np.mean([score.score for score in scores]))
        covered = np.mean([score.low <= truth <= score.high for score in scores])
        print(f"{size} learners: mean {means[-1]:.4f}, truth {truth:.4f}, covered {covered:.1%}")
        assert covered >= 0.9
    assert means[0] == pytest.approx(means[1], rel=0.02)


def test_a_few_equal_values_do_not_look_certain():
    few, many = (course_score([grades([1] * learners)]) for learners in (4, 400))
    assert few.low < 0.5 < 0.99 < many.low < 1


def test_the_published_profile_counts_every_sitting_and_every_unfinished_unit():
    """The figures are those of the version before visits and unfinished units were told apart."""
    running = simulated_cohort(simulate(60, seed=2, days=10, fault=IgnoredRecommendations()))
    found = {row["set"]: (row["metric"], row["median"]) for row in analyse(running, Choices())["published"]}
    assert found["all"] == pytest.approx((24.137250679839653, 10.991295424796835))
    assert found["behavioural"] == pytest.approx((0.13323392867140155, 0.09272887122327786))
