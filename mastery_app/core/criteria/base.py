"""What a mastery criterion is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Bools, Floats
from mastery_app.core.i18n import gettext, gettext_noop
from mastery_app.core.parameters import Backend, Number

PAPER_THRESHOLDS = (0.3, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.92, 0.95, 0.97, 0.98, 0.99)

PASS_MARK = Number(
    gettext_noop("Pass mark"),
    default=1.0,
    minimum=0,
    maximum=1,
    open_minimum=True,
    help=gettext_noop("An answer worth at least this much counts as correct."),
)


class Criterion(Backend, ABC):
    """Turns a learner's answers on one component into an estimate after each answer.

    Subclass it, and list the class in ``MASTERY["CRITERIA"]``. The state of many learners is one array, with
    a row for each remembered number and a column for each learner. A live answer is the case of one column.

    Attributes:
        name: An identifier, under which rules are stored.
        label: What menus call it.
        parameters: A `Number` or a `Choice` for each parameter, by its name.
        params: The values of those parameters, on an instance.
        threshold: A `Number` with the default and the bounds of the threshold.
    """

    threshold = Number(gettext_noop("Threshold"), default=0.9, minimum=0, maximum=1, open_minimum=True)

    # Whether `headline` already tells how many answers it takes.
    headline_counts: ClassVar[bool] = False

    def initial(self) -> Sequence[float]:
        """What is remembered of a learner before any answer."""
        return [0.0]

    @abstractmethod
    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        """Take one more answer of each learner into account, and leave the arguments unchanged.

        Args:
            state: What is remembered of each learner.
            value: The worth of each learner's answer, from 0 to 1.
            difficulty: Each item's difficulty in logits. It is 0 unless the rule holds one.

        Returns:
            The new state, of the same shape.
        """

    def estimate(self, state: Floats) -> Floats:
        """What is compared with the threshold, for each learner. By default it is the state's first row."""
        return np.asarray(state[0])

    @abstractmethod
    def describe(self, threshold: float) -> str:
        """One sentence that tells a learner what it takes."""

    def headline(self, threshold: float) -> str:
        """A few words that name the rule in a list, with no full stop."""
        words = {"label": gettext(self.label), "threshold": self.threshold.in_words(threshold)}
        return gettext("%(label)s with a threshold of %(threshold)s") % words

    def threshold_grid(self) -> Sequence[float]:
        """The thresholds that an effort-score graph shows."""
        return PAPER_THRESHOLDS

    @classmethod
    def level_scale(cls) -> Number:
        """Where a named level may start."""
        return cls.threshold

    def start(self, learners: int) -> Floats:
        return np.repeat(np.array(self.initial(), dtype=np.float64)[:, None], learners, axis=1)

    def uses_difficulty(self) -> bool:
        """Whether an item's difficulty makes a difference, so that a rule should hold the fitted ones."""
        with self.running():
            state, values = self.start(2), np.array([0.0, 1.0])
            easy, hard = (self.step(state, values, np.full(2, level)) for level in (-1.0, 1.0))
        return not np.array_equal(easy, hard)

    def passed(self, value: Floats) -> Bools:
        """Right or wrong, for criteria that declare a `pass_mark`."""
        return np.greater_equal(value, self.params["pass_mark"] - TOLERANCE)


def require_finite(estimate: float) -> None:
    """Or the sum of many."""
    if not math.isfinite(estimate):
        raise ArithmeticError("An estimate is not a finite number.")
