"""Whether learners get better at a component as they practise it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.simulation import Learners, Luck

MOST_POINTS = 30
FEWEST_POINTS = 3
FEWEST_LEARNERS = 10  # behind each point
EASY_START = 0.85
LEAST_RISE = 0.05
GOOD_RISE = 0.2
GOOD_SHARE_OF_ROOM = 0.4  # of what a high start leaves to gain
HARD_END = 0.6
_STANDARD_ERRORS = 1.645
_SIMULATED = 400


@dataclass(frozen=True)
class LearningCurve:
    """By the number of the answer. `expected` is what the fitted model gives had everyone stayed."""

    verdict: str
    learners: Ints
    observed: Floats
    expected: Floats | None = None
    margin: float | None = None  # of the rise from the first point to the last


def tally(group: Ints, position: Ints, score: Floats, groups: int) -> tuple[Ints, Floats]:
    """The number of answers and the sum of their scores, by group and position."""
    early = position < MOST_POINTS
    cell = group[early] * MOST_POINTS + position[early]
    counts = np.bincount(cell, minlength=groups * MOST_POINTS)
    totals = np.bincount(cell, score[early], minlength=len(counts)).astype(np.float64)
    return counts.reshape(groups, MOST_POINTS), totals.reshape(groups, MOST_POINTS)


def learning_curve(counts: Ints, totals: Floats, model: Learners | None) -> LearningCurve:
    """The verdict rests on the model: the observed curve sags as those who have mastered move on."""
    points = int((counts >= FEWEST_LEARNERS).sum())
    learners = counts[:points]
    observed = totals[:points] / learners
    if model is None or points < FEWEST_POINTS:
        return LearningCurve("too_little_data", learners, observed)
    expected = model.chances(_luck(points)).mean(axis=1)
    margin = _margin(learners, expected)
    return LearningCurve(_verdict(expected[0], expected[-1], margin), learners, observed, expected, margin)


def _margin(learners: Ints, chances: Floats) -> float:
    """As for a straight line through the points."""
    position = np.arange(len(learners))
    squares = learners * (position - np.average(position, weights=learners)) ** 2
    slope_error = np.sqrt(squares @ (chances * (1 - chances))) / squares.sum()
    return float(_STANDARD_ERRORS * slope_error * position[-1])


def _verdict(first: float, last: float, margin: float) -> str:
    if first >= EASY_START:
        return "too_easy"
    rises = last - first >= max(LEAST_RISE, margin)
    if not rises and last - first + margin < min(GOOD_RISE, GOOD_SHARE_OF_ROOM * (1 - first)):
        return "no_learning"
    if last < HARD_END:
        return "still_hard"
    return "good" if rises else "too_little_data"


@cache
def _luck(answers: int) -> Luck:
    """Evenly spread traits, so that a few simulated learners give a steady mean."""
    evenly = (np.arange(_SIMULATED) + 0.5) / _SIMULATED
    traits = np.array([evenly, np.random.default_rng(0).permutation(evenly)])
    return Luck(traits, np.zeros((answers, _SIMULATED)), seed=0)
