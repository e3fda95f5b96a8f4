"""The fit behind the `calibrated` criterion, for all the components of a course or a family at once.

It is one logistic regression of the share right on the next five answers. The course has a curve and weights,
and each component departs from them as far as its own answers bear out.

To read a course in batches, keep the `excerpt` of each batch, and `fit` what `joined` makes of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np

from mastery_app.core.arrays import Floats, Ints, sigmoid
from mastery_app.core.criteria.calibrated import (
    CURVE,
    CURVE_BASIS,
    FULL_VALUE,
    KNOTS,
    MEMORY,
    NO_TALLIES,
    WEIGHTS,
    Calibrated,
    credit,
    evidence,
    tally,
)
from mastery_app.core.effort_score import FOLLOW_UP
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences

_FADING = np.array(KNOTS) ** -0.5
# In logits: a shift of the whole curve, one that fades with practice, and one at each knot alone.
_CURVE_SPREAD = 0.25 + 0.5 * np.outer(_FADING, _FADING) + 0.1 * np.eye(len(KNOTS))


def _spread(curve: Floats, weight: float) -> Floats:
    covariance = weight * np.eye(len(CURVE) + len(WEIGHTS))
    covariance[: len(CURVE), : len(CURVE)] = curve
    return covariance


# The prior covariances of a component around its course, and of a course around the defaults.
COMPONENT_SPREAD = _spread(_CURVE_SPREAD, 1 / 30)
COURSE_SPREAD = _spread(_CURVE_SPREAD / 4, 1 / 20)
# A curve is lowered by this many standard errors, so that a topic of which little is known asks for more.
CAUTION = 1 / 3
# Decisions are about learners who earn about this much an answer.
NEAR_MASTERY = 0.9

MOST_PER_GROUP, FEWEST_PER_GROUP, MOST_IN_ALL = 5000, 500, 200_000  # answers
LONGEST_STEP, SHORTEST_STEP, MAX_STEPS = 2.0, 0.01, 30
DIGITS = 2

Params = dict[str, float]


@dataclass(frozen=True)
class Calibration:
    unseen: Params
    groups: tuple[Params, ...]

    def params(self, group: int | None) -> Params:
        """The parameters of a group's criterion, or with None those for a component without answers."""
        return dict(self.unseen if group is None else self.groups[group])

    def as_json(self) -> dict[str, Any]:
        return {"unseen": dict(self.unseen), "groups": [dict(each) for each in self.groups]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Calibration":
        return cls(dict(data["unseen"]), tuple(dict(each) for each in data["groups"]))


def excerpt(sample: Sample, answers: int = MOST_PER_GROUP) -> Sample:
    """As much as the fit needs: the first answers of random learners, until each group has `answers`."""
    sample = sample.cut(MEMORY)
    return sample.shuffled().at_most(answers) if sample.answers.max(initial=0) > answers else sample


def joined(parts: Sequence[tuple[Sample, Ints]], group_count: int) -> Sample:
    """One sample of several. Each comes with the number that each of its groups has in the whole."""
    none = np.zeros(0, dtype=np.int64)
    lengths = np.concatenate([none, *(part.sequences.lengths for part, _ in parts)])
    groups = np.concatenate([none, *(np.asarray(numbers)[part.groups] for part, numbers in parts)])
    scores = np.concatenate([np.zeros(0), *(part.scores for part, _ in parts)])
    values = np.concatenate([np.zeros(0), *(part.values for part, _ in parts)])
    nothing = np.zeros(len(scores))
    return Sample(Sequences(lengths), groups, group_count, scores, values, nothing, nothing.astype(np.int64))


def fit(sample: Sample, defaults: Mapping[str, float] | None = None) -> Calibration:
    """Predict the raw scores from the values. Without answers, the result is the defaults."""
    share = MOST_IN_ALL // max(int(np.count_nonzero(sample.learners)), 1)
    sample = excerpt(sample, min(max(share, FEWEST_PER_GROUP), MOST_PER_GROUP))
    start = Calibrated(**(defaults or {})).params
    centre = np.array([start[name] for name in (*CURVE, *WEIGHTS)])
    centre[: len(CURVE)] += _margin(COMPONENT_SPREAD)  # the defaults are already lowered

    usual_value, full_values = _full_values(sample)
    course, departures, covariances = _maximise(_Rows.of(sample, full_values), centre, sample.group_count)
    return Calibration(
        _params(course, COMPONENT_SPREAD, usual_value),
        tuple(map(_params, course + departures, covariances, full_values)),
    )


@cache
def _near_mastery() -> Floats:
    """What the coefficients multiply for such a learner, with a row for each knot."""
    tallies = list(accumulate([np.array(NEAR_MASTERY)] * MEMORY, tally, initial=np.array(NO_TALLIES)))
    return np.hstack([np.eye(len(KNOTS)), [evidence(tallies[knot]) for knot in KNOTS]])


def _margin(covariance: Floats) -> Floats:
    return np.asarray(CAUTION * np.sqrt((_near_mastery() @ covariance * _near_mastery()).sum(axis=1)))


def _params(coefficients: Floats, covariance: Floats, full_value: float) -> Params:
    curve, weights = coefficients[: len(CURVE)], coefficients[len(CURVE) :]
    # A weight below 0 would count a right answer against the learner, so the curve takes over its effect.
    curve = curve + _near_mastery()[:, len(CURVE) :] @ np.minimum(weights, 0) - _margin(covariance)
    amounts = [*curve.tolist(), *weights.tolist(), float(full_value)]
    # Adding 0.0 turns -0.0, which JSON would keep, into 0.0.
    return {
        name: round(min(max(amount, bounds.minimum), bounds.maximum), DIGITS) + 0.0
        for (name, bounds), amount in zip(Calibrated.parameters.items(), amounts, strict=True)
    }


def _full_values(sample: Sample) -> tuple[float, Floats]:
    """The part of their score that answers keep as their value, if they keep any: in all, and by group."""
    values, scores = sample.total(sample.values), sample.total(sample.scores * (sample.values > 0))
    usual = values.sum() / scores.sum() if scores.any() else FULL_VALUE.default
    by_group = np.divide(values, scores, out=np.full(len(scores), usual), where=scores > 0)
    return usual, by_group.clip(FULL_VALUE.minimum, FULL_VALUE.maximum).round(DIGITS)


@dataclass(frozen=True)
class _Rows:
    """One for each answer that another follows."""

    cells: Ints  # the group times MEMORY, plus the answer's number from 0
    evidence: Floats
    outcomes: Floats
    weights: Floats

    @classmethod
    def of(cls, sample: Sample, full_values: Floats) -> "_Rows":
        sequences = sample.sequences
        earned = credit(sample.values, full_values[sample.answer_groups])[sequences.step_order]
        tallies, state = np.empty((len(NO_TALLIES), len(earned))), np.zeros((len(NO_TALLIES), len(sequences)))
        for step in sequences.steps:
            tallies[:, step] = state = tally(state[:, : step.stop - step.start], earned[step])

        ahead = (sequences.ends[sequences.owner] - 1)[sequences.step_order] - sequences.step_order
        rows, followers = sequences.step_order[ahead > 0], np.minimum(ahead[ahead > 0], FOLLOW_UP)
        running, position = np.cumsum(sample.scores), sequences.position[rows]
        return cls(
            cells=sample.answer_groups[rows] * MEMORY + position,
            evidence=evidence(tallies.compress(ahead > 0, axis=1)),
            outcomes=(running[rows + followers] - running[rows]) / followers,
            # An answer follows up to five rows, and a learner's later rows say ever less that is new.
            weights=followers / FOLLOW_UP / np.sqrt(position + 1),
        )

    def derivatives(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood's gradient and information at each group's row of coefficients."""
        count, knots, groups = len(coefficients), len(CURVE), self.cells // MEMORY
        logits = (coefficients[:, :knots] @ CURVE_BASIS.T).take(self.cells)
        for weight, row in zip(coefficients.T[knots:], self.evidence, strict=True):
            logits += weight.take(groups) * row
        chances = sigmoid(logits)
        errors, variances = self.weights * (self.outcomes - chances), self.weights * chances * (1 - chances)

        def by_cell(amounts: Floats) -> Floats:
            return np.bincount(self.cells, amounts, count * MEMORY).reshape(count, MEMORY).astype(np.float64)

        def by_coefficient(amounts: Floats) -> Floats:
            learners = (np.bincount(groups, amounts * row, count) for row in self.evidence)
            return np.column_stack([by_cell(amounts) @ CURVE_BASIS, *learners])

        across = np.stack([by_coefficient(variances * row) for row in self.evidence], axis=1)
        curve = CURVE_BASIS.T * by_cell(variances)[:, None] @ CURVE_BASIS
        return by_coefficient(errors), np.block([[curve, across[:, :, :knots].transpose(0, 2, 1)], [across]])


def _maximise(rows: _Rows, centre: Floats, group_count: int) -> tuple[Floats, Floats, Floats]:
    """The course's coefficients, each group's departure from them, and the covariance of each departure.

    In each of Newton's steps the departures are eliminated first, so the work grows as the groups do.
    """
    precision, own_precision = np.linalg.inv(COURSE_SPREAD), np.linalg.inv(COMPONENT_SPREAD)
    course, departures = centre.copy(), np.zeros((group_count, len(centre)))
    for _ in range(MAX_STEPS):
        gradients, information = rows.derivatives(course + departures)
        covariances = np.linalg.inv(information + own_precision).astype(np.float64)
        alone = np.einsum("gij,gj->gi", covariances, gradients - departures @ own_precision)
        pull = covariances @ information
        step = np.linalg.solve(
            precision + own_precision @ pull.sum(axis=0),
            own_precision @ (departures + alone).sum(axis=0) - precision @ (course - centre),
        )
        own_steps = alone - pull @ step
        length = max(np.abs(step).max(), np.abs(own_steps).max(initial=0))
        stride = LONGEST_STEP / max(length, LONGEST_STEP)
        course, departures = course + stride * step, departures + stride * own_steps
        if length < SHORTEST_STEP:
            break
    return course, departures, covariances
