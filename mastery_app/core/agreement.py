"""How far two rules agree about the same learners."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.preview import RulePreview

FEWEST_TO_RANK = 3


class Verdicts:
    """A rule's decisions on several components: one entry per learner and component."""

    def __init__(self, previews: Sequence[RulePreview]) -> None:
        self.moments = np.concatenate([each.moments for each in previews])
        self.mastered = self.moments >= 0
        # Estimates that differ by rounding alone are ties.
        self.ranks = _ranks(np.concatenate([each.estimates for each in previews]).round(9))


@dataclass(frozen=True)
class Agreement:
    """A figure is None where too few learners, or none that differ, leave it undefined."""

    both: int  # mastered under both rules
    either: int
    jaccard: float | None
    moments: float | None  # Spearman's correlation, among those who mastered under both
    estimates: float | None  # Spearman's correlation of the final estimates


def agreement(one: Verdicts, other: Verdicts) -> Agreement:
    shared = one.mastered & other.mastered
    both, either = int(shared.sum()), int((one.mastered | other.mastered).sum())
    return Agreement(
        both,
        either,
        jaccard=both / either if either else None,
        moments=_correlation(_ranks(one.moments[shared]), _ranks(other.moments[shared])),
        estimates=_correlation(one.ranks, other.ranks),
    )


def _correlation(one: Floats | Ints, other: Floats | Ints) -> float | None:
    if len(one) < FEWEST_TO_RANK or not np.ptp(one) or not np.ptp(other):
        return None
    return float(np.corrcoef(one, other)[0, 1])


def _ranks(values: Floats | Ints) -> Floats:
    """Ties share their mean rank. Importing scipy.stats for this would add 50 MB to a web process."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[places]
