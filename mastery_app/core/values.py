"""What an answer is worth: steps that run, in order, before any criterion."""

from abc import ABC, abstractmethod

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Floats
from mastery_app.core.criteria import PASS_MARK
from mastery_app.core.i18n import gettext, gettext_noop, number, percent
from mastery_app.core.parameters import Backend, Number


class AnswerValue(Backend, ABC):
    """Changes what an answer is worth before any criterion sees it. Without one, it is worth its score.

    Subclass it, and list the class in ``MASTERY["ANSWER_VALUES"]``. It has a `name`, a `label` and
    `parameters`, as a `Criterion` does.
    """

    @abstractmethod
    def apply(self, value: Floats, response_time: Floats, hints: Floats) -> Floats:
        """Work out the worth of many answers, and leave the arguments unchanged.

        Args:
            value: Each answer's worth so far, from 0 to 1.
            response_time: Its time in seconds, or NaN where that is unknown.
            hints: How many hints were used for it.

        Returns:
            The new values, from 0 to 1.
        """

    @abstractmethod
    def describe(self) -> str:
        """One sentence that tells a learner how answers are valued."""


class PartialCredit(AnswerValue):
    name = "partial_credit"
    label = gettext_noop("Partial credit from a minimum score")
    parameters = {"minimum": Number(gettext_noop("Minimum score"), default=0.0, minimum=0, maximum=1)}

    def apply(self, value: Floats, response_time: Floats, hints: Floats) -> Floats:
        return np.where(value >= self.params["minimum"] - TOLERANCE, value, 0.0)

    def describe(self) -> str:
        return gettext("A partly correct answer earns its share if that is at least %s.") % percent(
            self.params["minimum"]
        )


class RightOrWrong(AnswerValue):
    name = "binary"
    label = gettext_noop("Right or wrong, with no partial credit")
    parameters = {"pass_mark": PASS_MARK}

    def apply(self, value: Floats, response_time: Floats, hints: Floats) -> Floats:
        return np.where(value >= self.params["pass_mark"] - TOLERANCE, 1.0, 0.0)

    def describe(self) -> str:
        return gettext("An answer is correct from %s, and otherwise wrong.") % percent(
            self.params["pass_mark"]
        )


class HintPenalty(AnswerValue):
    name = "hint_penalty"
    label = gettext_noop("Hints cost credit")
    parameters = {"penalty": Number(gettext_noop("Share lost per hint"), default=0.25, minimum=0, maximum=1)}

    def apply(self, value: Floats, response_time: Floats, hints: Floats) -> Floats:
        return np.asarray(value * np.maximum(0, 1 - self.params["penalty"] * hints))

    def describe(self) -> str:
        return gettext("Each hint costs %s of an answer's worth.") % percent(self.params["penalty"])


class ResponseTime(AnswerValue):
    name = "response_time"
    label = gettext_noop("Speed counts")
    parameters = {
        "median": Number(
            gettext_noop("Typical time in seconds"),
            default=10.0,
            minimum=0,
            maximum=86_400,
            open_minimum=True,
            help=gettext_noop("A correct answer that takes this long is worth one half."),
        )
    }

    def apply(self, value: Floats, response_time: Floats, hints: Floats) -> Floats:
        spent = np.where(np.isnan(response_time), 0.0, response_time)
        return np.asarray(value * np.maximum(0, 1 - spent / (2 * self.params["median"])))

    def describe(self) -> str:
        median = self.params["median"]
        return gettext(
            "Speed counts: a correct answer is worth half after %(half)s seconds and nothing after %(none)s."
        ) % {"half": number(median), "none": number(2 * median)}


BUILT_IN: tuple[type[AnswerValue], ...] = (PartialCredit, RightOrWrong, HintPenalty, ResponseTime)
