"""The criterion whose estimate is the predicted share right on the next five questions."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mastery_app.core.arrays import Floats, sigmoid
from mastery_app.core.criteria.base import Criterion
from mastery_app.core.i18n import gettext, gettext_noop, percent
from mastery_app.core.parameters import Number

FEWEST_ANSWERS = 3
LARGEST_WEIGHT = 20


def _weight(label: str, default: float) -> Number:
    return Number(label, default, minimum=-LARGEST_WEIGHT, maximum=LARGEST_WEIGHT, fitted=True)


WEIGHTS = {
    "base": _weight(gettext_noop("Ease of the topic"), 0.2),
    "early": _weight(gettext_noop("Ease of its first questions"), 0.1),
    "right": _weight(gettext_noop("Weight of the correct answers"), 0.3),
    "wrong": _weight(gettext_noop("Weight of the wrong answers"), -0.35),
    "recent": _weight(gettext_noop("Weight of the last few answers"), 0.8),
    "steady": _weight(gettext_noop("Weight of the last ten or so answers"), 0.5),
}


def tally(tallies: Floats, credit: Floats) -> Floats:
    answers, right, recent, steady = tallies
    return np.array([answers + 1, right + credit, 0.7 * recent + 0.3 * credit, 0.9 * steady + 0.1 * credit])


def features(tallies: Floats) -> Floats:
    answers, right, recent, steady = tallies
    return np.array(
        [np.ones_like(answers), answers**-0.5, np.log1p(right), np.log1p(answers - right), recent, steady]
    )


class Calibrated(Criterion):
    name = "calibrated"
    label = gettext_noop("Predicted share right on the next five questions")
    parameters = WEIGHTS
    threshold = Number(gettext_noop("Target"), default=0.85, minimum=0.5, maximum=0.99)

    @cached_property
    def weights(self) -> Floats:
        return np.array([self.params[name] for name in WEIGHTS])

    def initial(self) -> Sequence[float]:
        return [0.0] * 5

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        tallies = tally(state[1:], value)
        share = np.maximum(sigmoid(self.weights @ features(tallies)), tallies[3])
        share = np.where(tallies[0] < FEWEST_ANSWERS, np.minimum(share, 0.45), share)
        return np.vstack([np.clip(share, state[0] - (1 - value), state[0] + value), tallies])

    def describe(self, threshold: float) -> str:
        return gettext("The predicted share right on the next five questions must reach %s.") % percent(
            threshold
        )

    def threshold_grid(self) -> Sequence[float]:
        return (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
