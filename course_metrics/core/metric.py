"""The course metric: as the paper defines it, and as a score that does not depend on class size."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from course_metrics.core.measurements import Series
from course_metrics.core.tables import totals
from mastery_app.core.arrays import Floats, Ints

# From the share of learners in each cell to that cell's weight. Strictly convex, with h(0) = 0.
Concentration = Callable[[Floats], Floats]

CONFIDENCE = 0.95
# In place of a balance. No setting of the paper's dial ranks by results, since consistency always multiplies.
RESULTS_ALONE = -1.0


def square(shares: Floats) -> Floats:
    return shares**2


def dial(z: Floats, balance: float) -> Floats:
    """The paper's (1 + x)^a, scaled to a top of 1. At 0 only consistency counts."""
    return np.asarray(((1 + z) / 2) ** balance)


def metric(cells: Ints, z: Floats, h: Concentration = square) -> tuple[float, float]:
    """Mᶜ and Mˢ, from each learner's cell and their sum of z over the quantities."""
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    weights = h(counts / len(cells))
    return float(weights.sum()), float((weights * totals(cell, z, len(counts)) / counts).sum())


def cell_codes(series: Series, seed: int) -> Ints:
    """A random 64-bit code for each value's bin. Their sum over several series names a joint cell.

    Numbering the cells outright would overflow from 25 series on. "Not visited" adds nothing.
    """
    codes = np.random.default_rng(seed).integers(-(2**63), 2**63 - 1, len(series.quantity.edges) + 1)
    return np.asarray(codes[series.bins])


def joint_metric(chosen: Sequence[Series], h: Concentration = square) -> tuple[float, float]:
    """Mᶜ and Mˢ over any set of quantities and units, for the learners who have a value in any of them."""
    learners = np.unique(np.concatenate([series.learners for series in chosen]))
    cells, z = np.zeros(len(learners), dtype=np.int64), np.zeros(len(learners))
    for seed, series in enumerate(chosen):
        rows = np.searchsorted(learners, series.learners)
        cells[rows] += cell_codes(series, seed)
        z[rows] += series.z
    return metric(cells, z, h)


@dataclass(frozen=True)
class Score:
    """Each figure lies in [0, 1]. `learners` is how many it rests on."""

    learners: int
    score: float
    low: float
    high: float
    efficacy: float
    consistency: float


def _mean(z: Floats) -> tuple[float, Floats]:
    return float(z.mean()), (z.sum() - z) / (len(z) - 1)


def _unbiased(bins: Ints, counts: Ints, z: Floats, balance: float | None) -> tuple[float, Floats]:
    """One series' score, and what it would be without each of its learners."""
    worth, n = z if balance is None else dial(z, balance), len(z)
    sums = totals(bins, worth, len(counts))
    pairs = ((counts - 1) * sums).sum()
    return pairs / (n * (n - 1)), (pairs - sums[bins] - (counts[bins] - 2) * worth) / max(
        (n - 1) * (n - 2), 1
    )


def course_score(
    chosen: Sequence[Series], weights: Mapping[str, float] | None = None, balance: float | None = None
) -> Score | None:
    """The weighted mean over quantities of the unbiased Mˢ, or None without two learners to compare.

    A quantity's weight (1 unless given) is shared among its series by their learners. The interval is a
    jackknife over learners, so it allows for the same people standing behind every series.
    """
    from scipy.special import stdtrit

    weights = weights or {}
    usable = [s for s in chosen if len(s.values) > 1 and weights.get(s.quantity.name, 1) > 0]
    if not usable:
        return None
    sharing: Counter[str] = Counter()
    for series in usable:
        sharing[series.quantity.name] += len(series.values)
    shares = np.array(
        [weights.get(s.quantity.name, 1) * len(s.values) / sharing[s.quantity.name] for s in usable]
    )
    shares = shares / shares.sum()

    figures = np.zeros(3)
    learners = np.concatenate([series.learners for series in usable])
    influence = np.zeros(learners.max() + 1)
    unknown = 0.0
    for series, share in zip(usable, shares, strict=True):
        bins, z, n = series.bins, series.z, len(series.values)
        counts = np.bincount(bins)
        score, without = _mean(z) if balance == RESULTS_ALONE else _unbiased(bins, counts, z, balance)
        figures += share * np.array([score, z.mean(), (counts * (counts - 1)).sum() / (n * (n - 1))])
        if n > 2:
            influence[series.learners] += share * np.sqrt((n - 1) / n) * (without - score)
        # The next learner may be unlike all of these, so a few equal values must not look certain.
        unknown += (share / n) ** 2
    count = len(np.unique(learners))
    margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.sqrt((influence**2).sum() + unknown)
    score, efficacy, consistency = figures.tolist()
    return Score(
        count, score, float(max(score - margin, 0)), float(min(score + margin, 1)), efficacy, consistency
    )
