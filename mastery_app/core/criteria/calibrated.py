"""The criterion whose estimate is the predicted share right on the next five questions."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mastery_app.core.arrays import Floats, Ints, sigmoid
from mastery_app.core.criteria.base import Criterion
from mastery_app.core.i18n import gettext, gettext_noop, percent
from mastery_app.core.parameters import Number

# Beyond this many answers the older ones fade, so that a prediction stays within what the fit has seen.
MEMORY = 50
# A topic's curve is given after these numbers of answers, and is straight between them on a log scale.
KNOTS = (1, 3, 6, 12, 24, 48)
FEWEST_ANSWERS = 3
# Until then each answer allows this much of the estimate, which keeps it below the lowest target.
OPENING = 0.24
# The ceiling starts here, and goes a step up with a right answer and down with a wrong one. Among four
# choices, a guesser ever gets k steps up with a chance of about 1 in 3 ** k.
FIRST_CEILING, CEILING_STEP, LOWEST_CEILING = 0.7, 0.05, 0.5
# After k right answers in a row, the floor is 1 - DOUBT ** k.
DOUBT = 0.87


def _ease(label: str, default: float) -> Number:
    return Number(label, default, minimum=-20, maximum=20, fitted=True)


def _weight(label: str, default: float) -> Number:
    return Number(label, default, minimum=0, maximum=20, fitted=True)


# `python -m benchmarks.accuracy --logs FOLDER --only defaults` prints these defaults. They are fitted to the
# logs of ASSISTments 2009 (WPI; Feng, Heffernan and Koedinger 2009) and Statics (Open Learning Initiative,
# CMU), as prepared by Gervet, Koedinger, Schneider and Mitchell (2020).
CURVE = {
    "ease_1": _ease(gettext_noop("Ease of the topic after 1 answer"), 0.51),
    "ease_3": _ease(gettext_noop("Ease after 3 answers"), 0.28),
    "ease_6": _ease(gettext_noop("Ease after 6 answers"), 0.08),
    "ease_12": _ease(gettext_noop("Ease after 12 answers"), -0.06),
    "ease_24": _ease(gettext_noop("Ease after 24 answers"), -0.17),
    "ease_48": _ease(gettext_noop("Ease after 48 answers"), -0.27),
}
WEIGHTS = {
    "overall": _weight(gettext_noop("Weight of all the answers"), 0.35),
    "recent": _weight(gettext_noop("Weight of the last three or so"), 0.85),
    "steady": _weight(gettext_noop("Weight of the last ten or so"), 0.45),
}
FULL_VALUE = Number(
    gettext_noop("Value of a typical correct answer"),
    default=1.0,
    minimum=0.05,
    maximum=1,
    help=gettext_noop("Below 1 where hints or speed count. An answer worth this much is fully correct."),
    fitted=True,
)

# A row for each number of answers from 1, with the part that each knot plays in the curve there.
CURVE_BASIS = np.column_stack(
    [np.interp(np.log(np.arange(1, MEMORY + 1)), np.log(KNOTS), unit) for unit in np.eye(len(KNOTS))]
)
NO_TALLIES = (0.0, 0.0, 0.0, 0.0)


def credit(value: Floats, full_value: Floats | float) -> Floats:
    return np.minimum(value / full_value, 1.0)


def tally(tallies: Floats, earned: Floats) -> Floats:
    """Count one more answer into the answers, their credit, and two running averages."""
    answers, right, recent, steady = tallies
    kept = np.minimum(answers, MEMORY - 1)
    right = right * (kept / np.maximum(answers, 1)) + earned
    return np.array([kept + 1, right, 0.7 * recent + 0.3 * earned, 0.9 * steady + 0.1 * earned])


def next_ceiling(ceiling: Floats, earned: Floats) -> Floats:
    return _within(ceiling + CEILING_STEP * (2 * earned - 1), LOWEST_CEILING, 1.0)


def evidence(tallies: Floats) -> Floats:
    """What the `WEIGHTS` multiply, a row for each."""
    answers, right, recent, steady = tallies
    return np.array([np.log((1 + right) / (1 + answers - right)), recent, steady])


class Calibrated(Criterion):
    """The state is the estimate, its floor, its ceiling, and the tallies."""

    name = "calibrated"
    label = gettext_noop("Predicted share right on the next five questions")
    parameters = {**CURVE, **WEIGHTS, "full_value": FULL_VALUE}
    threshold = Number(gettext_noop("Target"), default=0.85, minimum=0.5, maximum=0.99)

    @cached_property
    def _curve(self) -> Floats:
        return np.asarray(CURVE_BASIS @ [self.params[name] for name in CURVE])

    @cached_property
    def _weights(self) -> Floats:
        return np.array([self.params[name] for name in WEIGHTS])

    def _full_value(self, learners: int) -> Floats | float:
        return float(self.params["full_value"])

    def _logit(self, tallies: Floats) -> Floats:
        return np.asarray(self._curve[tallies[0].astype(np.int64) - 1] + self._weights @ evidence(tallies))

    def initial(self) -> Sequence[float]:
        return [0.0, 0.0, FIRST_CEILING, *NO_TALLIES]

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        before, floor, ceiling = state[:3]
        earned = credit(value, self._full_value(len(value)))
        tallies = tally(state[3:], earned)
        answers = tallies[0]
        share = sigmoid(self._logit(tallies))

        floor = earned * (DOUBT * floor + (1 - DOUBT))
        ceiling = next_ceiling(ceiling, earned)
        share = _within(share, floor, np.where(answers < FEWEST_ANSWERS, OPENING * answers, ceiling))
        # A wrong answer never raises the estimate, and a right one never lowers it.
        share = _within(share, before - (1 - earned), before + earned)
        return np.array([share, floor, ceiling, *tallies])

    def describe(self, threshold: float) -> str:
        return gettext("The predicted share right on the next five questions must reach %s.") % percent(
            threshold
        )

    @classmethod
    def level_scale(cls) -> Number:
        return Criterion.threshold  # a level may lie below the lowest target

    def headline(self, threshold: float) -> str:
        return gettext("%s expected right on the next five questions") % percent(threshold)

    def threshold_grid(self) -> Sequence[float]:
        return (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)


class SeveralCalibrated(Calibrated):
    """Steps through several topics at once. `chosen` says whose each column of the state is."""

    def __init__(self, criteria: Sequence[Calibrated], chosen: Ints) -> None:
        self._curves = np.array([each._curve for each in criteria])
        self._own_weights = np.array([each._weights for each in criteria]).T.take(chosen, axis=1)
        self._full_values = np.array([each.params["full_value"] for each in criteria])[chosen]
        self._before_first = chosen * MEMORY - 1

    def _full_value(self, learners: int) -> Floats:
        return self._full_values[:learners]

    def _logit(self, tallies: Floats) -> Floats:
        going = slice(tallies.shape[1])
        ease = self._curves.take(self._before_first[going] + tallies[0].astype(np.int64))
        return np.asarray(ease + (self._own_weights[:, going] * evidence(tallies)).sum(axis=0))


def _within(amount: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """`np.clip` takes several times as long on a live answer."""
    return np.minimum(np.maximum(amount, low), high)
