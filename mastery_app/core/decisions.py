"""How close a rule's decisions come to the true moments of simulated learners."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mastery_app.core.arrays import TOLERANCE, Bools, Floats, Ints
from mastery_app.core.criteria import Criterion
from mastery_app.core.criteria.base import require_finite
from mastery_app.core.simulation import Cohort

EARLY_WEIGHT = 5.0
PAPER_ALPHAS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
# This many learners' estimates stay in the processor's cache while every threshold is compared with them.
BLOCK = 8192

Moments = NDArray[np.int16]


def declared_moments(
    criterion: Criterion,
    values: Floats | Bools,
    thresholds: Floats | Sequence[float],
    difficulties: Floats | None = None,
) -> Moments:
    """The number, from 0, of the answer that declares mastery, by threshold and learner.

    `values` has a row per answer and a column per learner; where no answer declares mastery the moment is the
    number of rows. Equal lengths make this several times faster than a `Trace`. A criterion that stands for
    several gives a row of estimates for each, and gets the thresholds of one after those of another.
    """
    answers, learners = values.shape
    with criterion.running():
        several = criterion.estimate(criterion.start(1)).size
    moments = np.empty((several, len(thresholds), learners), dtype=np.int16)
    counter, width = np.min_scalar_type(answers), BLOCK // several
    for first in range(0, learners, width):
        columns = slice(first, first + width)
        block = values[:, columns].astype(np.float64, copy=False)
        hardness = np.broadcast_to(0.0, block.shape) if difficulties is None else difficulties[:, columns]
        with criterion.running():
            state = criterion.start(block.shape[1])
            # Single precision halves the work of comparing. Rounding both sides never puts a peak below.
            peaks = np.empty((answers, several, block.shape[1]), dtype=np.float32)
            peak = peaks[0]
            for value, difficulty, row in zip(block, hardness, peaks, strict=True):
                state = criterion.step(state, value, difficulty)
                row[:] = criterion.estimate(state)
                peak = np.maximum(peak, row, out=row)
            require_finite(peak.sum(dtype=np.float64))
        for place, threshold in enumerate(thresholds):
            below = (peaks < np.float32(threshold - TOLERANCE)).view(np.uint8)
            moments[:, place, columns] = np.add.reduce(below, dtype=counter)
    return moments.reshape(several * len(thresholds), learners)


def wmad(true_moments: Ints, declared: Moments, weight: float = EARLY_WEIGHT) -> Floats:
    """Weighted mean absolute deviation over the last axis: an answer too early costs `weight` late ones."""
    lag = declared - true_moments.astype(np.int16)
    late = np.maximum(lag, 0).sum(axis=-1, dtype=np.int32)
    early = late - lag.sum(axis=-1, dtype=np.int32)
    return np.asarray((late + weight * early) / len(true_moments))


@dataclass(frozen=True)
class Tuning:
    """A criterion and threshold, and their wMAD on the cohort that they were tried on."""

    criterion: Criterion
    threshold: float
    wmad: float

    def moments(self, cohort: Cohort) -> Moments:
        return declared_moments(self.criterion, cohort.correct.T, [self.threshold])[0]


def grid_search(
    cohort: Cohort,
    criteria: Iterable[Criterion],
    weight: float = EARLY_WEIGHT,
) -> list[Tuning]:
    """Try each criterion at each threshold of its grid. The best comes first."""
    tunings = []
    values = cohort.correct.T.astype(np.float64)
    for criterion in criteria:
        grid = criterion.threshold_grid()
        errors = wmad(cohort.true_moments, declared_moments(criterion, values, grid), weight)
        tunings += [Tuning(criterion, *pair) for pair in zip(grid, errors.tolist(), strict=True)]
    return sorted(tunings, key=lambda tuned: tuned.wmad)
