"""The metric exactly as Chen et al. evaluate it: their z functions, and their hundred samples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from course_metrics.core.measurements import Series
from course_metrics.core.metric import Concentration, cell_codes, metric, square
from course_metrics.core.quantities import BEHAVIOURAL, PERFORMANCE
from mastery_app.core.arrays import Floats, Ints

SAMPLES = 100
ALL = "all"


@dataclass(frozen=True)
class Distribution:
    """Mᶜ and Mˢ of the observed learners alone, and Mˢ of each sample."""

    consistency: float
    metric: float
    samples: Floats


class _Pool:
    """One series, with the non-zero values that samples draw from."""

    def __init__(self, series: Series, seed: int, learners: Ints) -> None:
        self.rows = np.searchsorted(learners, series.learners)
        self.codes = cell_codes(series, seed)
        self.z = series.quantity.published_z(series.values)
        self.bins = series.bins
        self.counts = np.bincount(self.bins)
        self.sums = np.bincount(self.bins, self.z)
        # Where every value is 0, that is all there is to draw.
        drawable = np.flatnonzero(series.values) if series.values.any() else np.zeros(1, dtype=np.int64)
        self.drawable = self.codes[drawable], self.bins[drawable], self.z[drawable]
        self.sets = [ALL, *({series.quantity.category} & {BEHAVIOURAL, PERFORMANCE})]

    def draw(self, size: int, generator: np.random.Generator) -> tuple[Ints, Ints, Floats]:
        """The codes and z of so many values, and the bins of those that `alone` takes."""
        codes, bins, z = self.drawable
        drawn = generator.integers(len(z), size=size)
        return codes[drawn], bins[drawn[: len(self.z)]], z[drawn]

    def alone(self, bins: Ints, z: Floats, h: Concentration) -> float:
        """Mˢ of this series by itself, pooled with as many draws as it has values."""
        counts = self.counts + np.bincount(bins, minlength=len(self.counts))
        sums = self.sums + np.bincount(bins, z[: len(bins)], len(self.counts))
        return float((h(counts / (2 * len(self.z))) * sums / counts.clip(min=1)).sum())


def published_profile(
    chosen: Sequence[Series], h: Concentration = square, seed: int = 0
) -> tuple[dict[str, Distribution], list[Distribution]]:
    """The joint metric of all, behavioural and performance quantities; and that of each series alone."""
    if not chosen:
        return {}, []
    learners = np.unique(np.concatenate([series.learners for series in chosen]))
    n = len(learners)
    pools = [_Pool(series, number, learners) for number, series in enumerate(chosen)]

    # The first half of each array holds the observed learners, and the second half one sample's.
    cells: dict[str, Ints] = defaultdict(lambda: np.zeros(2 * n, dtype=np.int64))
    z: dict[str, Floats] = defaultdict(lambda: np.zeros(2 * n))
    for pool in pools:
        for name in pool.sets:
            cells[name][pool.rows] += pool.codes
            z[name][pool.rows] += pool.z

    generator = np.random.default_rng(seed)
    joint = {name: np.empty(SAMPLES) for name in cells}
    single = np.empty((len(pools), SAMPLES))
    for sample in range(SAMPLES):
        for name in joint:
            cells[name][n:], z[name][n:] = 0, 0
        for number, pool in enumerate(pools):
            codes, bins, worth = pool.draw(n, generator)
            single[number, sample] = pool.alone(bins, worth, h)
            for name in pool.sets:
                cells[name][n:] += codes
                z[name][n:] += worth
        for name, samples in joint.items():
            samples[sample] = metric(cells[name], z[name], h)[1]
    return (
        {name: Distribution(*metric(cells[name][:n], z[name][:n], h), joint[name]) for name in joint},
        [Distribution(*metric(p.bins, p.z, h), samples) for p, samples in zip(pools, single, strict=True)],
    )
