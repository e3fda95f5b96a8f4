"""Distributions, correlations and tests between units."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from course_metrics.core.measurements import Series
from course_metrics.core.tables import Row, plain, ratio
from mastery_app.core.arrays import Floats

SIGNIFICANCE = 0.05
FEWEST_FOR_A_TEST = 5
# Beyond this many units, each is compared with the next alone.
MOST_UNITS_IN_ALL_PAIRS = 8
CDF_POINTS = 50
SCATTER_BINS = 20


def box(values: Floats) -> Row:
    """Quartiles, with whiskers at the furthest values within 1.5 interquartile ranges of the box."""
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    spread = q3 - q1
    within = values[(values >= q1 - 1.5 * spread) & (values <= q3 + 1.5 * spread)]
    return {
        "count": len(values),
        "mean": float(values.mean()),
        "sd": float(values.std(ddof=1)) if len(values) > 1 else None,
        "low": min(float(within.min()), q1),
        "q1": q1,
        "median": median,
        "q3": q3,
        "high": max(float(within.max()), q3),
        "iqr_to_median": plain(ratio(spread, median)),
    }


def cdf(values: Floats) -> list[Row]:
    """The exact share at or below each of a few observed values, the least and greatest among them."""
    ordered = np.sort(values)
    points = np.unique(ordered[np.linspace(0, len(ordered) - 1, CDF_POINTS + 1).round().astype(np.int64)])
    shares = np.searchsorted(ordered, points, side="right") / len(ordered)
    return [{"value": v, "share": s} for v, s in zip(points.tolist(), shares.tolist(), strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: the chance of any false alarm among the tests stays at the stated level."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()


def _correct(rows: list[Row], *columns: str) -> list[Row]:
    for column in columns:
        tested = [row for row in rows if row[column] is not None]
        for row, p_value in zip(tested, holm([row[column] for row in tested]), strict=True):
            row[column] = p_value
    return rows


def _varies(values: Floats) -> bool:
    return bool(np.ptp(values) > 1e-9 * max(1, np.abs(values).max()))


def unit_tests(by_quantity: Sequence[Sequence[Series]]) -> list[Row]:
    """Compare units in level and in spread. Each kind of test is corrected over the whole table."""
    rows = []
    for units in by_quantity:
        large = [_Sample(series) for series in units if len(series.values) >= FEWEST_FOR_A_TEST]
        pairs = combinations(large, 2) if len(large) <= MOST_UNITS_IN_ALL_PAIRS else pairwise(large)
        rows += [_compare(first, second) for first, second in pairs]
    return _correct(rows, "p_rank_sum", "p_spread", "p_f_test")


class _Sample:
    """What the tests need of one unit, worked out once for all the pairs that it is in."""

    def __init__(self, series: Series) -> None:
        self.series, self.values = series, np.sort(series.values)
        self.median = float(np.median(self.values))
        self.distances = np.abs(self.values - self.median)


def _rank_sum(a: Floats, b: Floats) -> tuple[float, float]:
    """For sorted values: the chance that b's is higher, and p by the normal approximation."""
    from scipy.special import ndtr

    pairs, n = len(a) * len(b), len(a) + len(b)
    u = (np.searchsorted(a, b, "left").sum() + np.searchsorted(a, b, "right").sum()) / 2
    ties = np.unique(np.concatenate([a, b]), return_counts=True)[1].astype(np.float64)
    sd = np.sqrt(pairs / 12 * (n + 1 - (ties**3 - ties).sum() / (n * (n - 1))))
    return u / pairs, min(2 * ndtr((0.5 - abs(u - pairs / 2)) / sd), 1)


def _brown_forsythe(a: Floats, b: Floats) -> float:
    """Of distances from the median. For two groups it is a t test."""
    from scipy.special import stdtr

    freedom = len(a) + len(b) - 2
    variance = (a.var() * len(a) + b.var() * len(b)) / freedom
    return 2 * stdtr(freedom, -abs(a.mean() - b.mean()) / np.sqrt(variance * (1 / len(a) + 1 / len(b))))


def _compare(first: _Sample, second: _Sample) -> Row:
    # Not scipy.stats, whose overhead for each call would be a tenth of the nightly step.
    from scipy.special import fdtr

    a, b = first.values, second.values
    higher, rank_sum, spread, f_test = 0.5, 1.0, None, None
    if _varies(np.concatenate([a, b])):
        higher, rank_sum = _rank_sum(a, b)
    if _varies(first.distances) or _varies(second.distances):
        spread = float(_brown_forsythe(first.distances, second.distances))
    if _varies(a) and _varies(b):
        below = float(fdtr(len(a) - 1, len(b) - 1, a.var(ddof=1) / b.var(ddof=1)))
        f_test = 2 * min(below, 1 - below)
    return {
        "quantity": first.series.quantity.name,
        "unit": first.series.unit,
        "other_unit": second.series.unit,
        "median": first.median,
        "other_median": second.median,
        "chance_higher": float(higher),
        "p_rank_sum": float(rank_sum),
        "p_spread": spread,
        "p_f_test": f_test,
    }


def _pairs(overall: Sequence[Series]) -> Iterator[tuple[Row, Floats, Floats]]:
    for first, second in combinations(overall, 2):
        _, in_first, in_second = np.intersect1d(
            first.learners, second.learners, assume_unique=True, return_indices=True
        )
        x, y = first.values[in_first], second.values[in_second]
        if len(x) >= FEWEST_FOR_A_TEST and _varies(x) and _varies(y):
            yield {"quantity": first.quantity.name, "other_quantity": second.quantity.name}, x, y


def correlations(overall: Sequence[Series]) -> list[Row]:
    """Pearson's r for each pair of quantities, over the learners who have both."""
    from scipy.special import betainc  # scipy.stats takes longer to import than a course of answers to score

    rows = []
    for pair, x, y in _pairs(overall):
        r = np.corrcoef(x, y)[0, 1]
        p_value = betainc(len(x) / 2 - 1, 0.5, 1 - r**2)
        rows.append({**pair, "learners": len(x), "r": float(r), "p_value": float(p_value)})
    return _correct(rows, "p_value")


def scatter(overall: Sequence[Series]) -> Iterator[Row]:
    """Each pair's scatter plot as counts on a grid, which has the same size for any class."""
    for pair, x, y in _pairs(overall):
        counts, *edges = np.histogram2d(x, y, SCATTER_BINS)
        across, up = ((edge[:-1] + edge[1:]) / 2 for edge in edges)
        for i, j in np.argwhere(counts).tolist():
            yield {**pair, "x": float(across[i]), "y": float(up[j]), "learners": int(counts[i, j])}
