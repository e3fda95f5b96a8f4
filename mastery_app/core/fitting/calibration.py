"""The fit behind the `calibrated` criterion, for all the components of a course or a family at once.

It is one logistic regression of the share right on the next five answers. The course has the weights and a
curve, and each component departs from that curve as far as its own answers bear out.

To read a course in batches, keep the `excerpt` of each batch, and `fit` what `joined` makes of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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

# The prior covariance of a component's curve around its course's, in logits: the sum of a shift of the whole
# curve, one that fades with practice, and one at each knot alone.
_FADING = np.array(KNOTS) ** -0.5
COMPONENT_SPREAD = 0.25 + 0.5 * np.outer(_FADING, _FADING) + 0.1 * np.eye(len(KNOTS))
# Likewise for a course around the defaults.
COURSE_SPREAD = COMPONENT_SPREAD / 4
WEIGHT_SPREAD = 0.05
# A curve is lowered by this many standard errors, so that a topic of which little is known asks for more.
CAUTION = 1 / 3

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
    unseen_margin = CAUTION * np.sqrt(np.diag(COMPONENT_SPREAD))
    centre[: len(CURVE)] += unseen_margin  # the defaults are already lowered

    usual_value, full_values = _full_values(sample)
    course, departures, covariances = _maximise(_Rows.of(sample, full_values), centre, sample.group_count)
    curve, weights = np.split(course, [len(CURVE)])
    curves = curve + departures - CAUTION * np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
    return Calibration(
        _params(curve - unseen_margin, weights, usual_value),
        tuple(_params(each, weights, value) for each, value in zip(curves, full_values, strict=True)),
    )


def _params(curve: Floats, weights: Floats, full_value: float) -> Params:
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


def _maximise(rows: _Rows, centre: Floats, group_count: int) -> tuple[Floats, Floats, Floats]:
    """The course's curve and weights, each group's departure from that curve, and the covariance of each.

    In each of Newton's steps the departures are eliminated first, so the work grows as the groups do.
    """
    knots, size = len(CURVE), len(centre)
    precision = np.eye(size) / WEIGHT_SPREAD
    precision[:knots, :knots] = np.linalg.inv(COURSE_SPREAD)
    own_precision = np.linalg.inv(COMPONENT_SPREAD)
    knot_pairs = (CURVE_BASIS[:, :, None] * CURVE_BASIS[:, None, :]).reshape(MEMORY, -1)

    def by_cell(amounts: Floats) -> Floats:
        return np.bincount(rows.cells, amounts, group_count * MEMORY).reshape(-1, MEMORY).astype(np.float64)

    course, departures = centre.copy(), np.zeros((group_count, knots))
    for _ in range(MAX_STEPS):
        curves = (course[:knots] + departures) @ CURVE_BASIS.T
        chances = sigmoid(curves.take(rows.cells) + course[knots:] @ rows.evidence)
        errors, variances = rows.weights * (rows.outcomes - chances), rows.weights * chances * (1 - chances)
        weighted = rows.evidence * variances

        slopes = by_cell(errors) @ CURVE_BASIS
        own = (by_cell(variances) @ knot_pairs).reshape(-1, knots, knots)
        shared = np.concatenate([own, np.stack([by_cell(row) @ CURVE_BASIS for row in weighted], 2)], 2)
        across = shared.sum(axis=0)
        information = precision + np.block([[across], [across[:, knots:].T, weighted @ rows.evidence.T]])
        gradient = np.append(slopes.sum(axis=0), rows.evidence @ errors) - precision @ (course - centre)

        covariances = np.linalg.inv(own + own_precision)
        alone = np.einsum("gij,gj->gi", covariances, slopes - departures @ own_precision)
        pull = covariances @ shared
        information -= np.tensordot(shared, pull, ([0, 1], [0, 1]))
        gradient -= np.tensordot(alone, shared, 2)

        step = _step_within_bounds(information, gradient, course)
        own_steps = alone - pull @ step
        length = max(np.abs(step).max(), np.abs(own_steps).max(initial=0))
        stride = LONGEST_STEP / max(length, LONGEST_STEP)
        course, departures = course + stride * step, departures + stride * own_steps
        if length < SHORTEST_STEP:
            break
    return course, departures, np.asarray(covariances, dtype=np.float64)


def _step_within_bounds(information: Floats, gradient: Floats, course: Floats) -> Floats:
    """A weight stops at 0, for below it a right answer would count against the learner."""
    is_weight, held = np.arange(len(course)) >= len(CURVE), np.zeros(len(course), dtype=bool)
    while True:
        step = np.where(held, -course, 0.0)
        step[~held] = np.linalg.solve(information[~held][:, ~held], (gradient - information @ step)[~held])
        if not (negative := is_weight & (course + step < 0)).any():
            return step
        held |= negative
