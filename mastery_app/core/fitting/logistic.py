"""Fitting the logistic learner model: how skill at the start and gain per answer vary among learners."""

import numpy as np

from mastery_app.core.arrays import Floats, Ints, sigmoid
from mastery_app.core.fitting.optimise import Optimum, Space, maximise
from mastery_app.core.fitting.prefixes import Prefixes
from mastery_app.core.sample import Sample, distinct

NAMES = ("skill", "skill_spread", "gain", "gain_spread")
GAIN_UNIT = 0.2
START = (0.0, 0.2, 0.5, -0.7)


def _sunflower(count: int, width: float) -> tuple[Floats, Floats]:
    """Nodes and weights for integrating over two standard normals.

    A grid repeats the same few values along each axis, which is too coarse where only one of the two spreads
    matters. On a golden-angle spiral, here drawn from a wider normal, every node has values of its own.
    """
    turns = np.arange(count) + 0.5
    radius, angle = width * np.sqrt(-2 * np.log1p(-turns / count)), turns * np.pi * (3 - np.sqrt(5))
    weights = np.exp(-0.5 * radius**2 * (1 - width**-2))
    return radius * np.array([np.cos(angle), np.sin(angle)]), weights / weights.sum()


NODES, WEIGHTS = _sunflower(256, 1.3)


def _parameters(points: Floats) -> Floats:
    return np.where([False, True, False, True], np.exp(points), points) * [1, 1, GAIN_UNIT, GAIN_UNIT]


SPACE = Space(_parameters, centre=(0, 0, 0.5, -1), spread=(3, 1, 2, 1.5))


def rounded(points: Floats) -> Floats:
    return _parameters(points).round(5).clip(max=20)


def _logits(parameters: Floats, answers: int) -> tuple[Floats, Floats, Floats]:
    """Each node's skill and gain, and its logit by answer."""
    skill = parameters[0] + parameters[1] * NODES[0]
    gain = np.maximum(0, parameters[2] + parameters[3] * NODES[1])
    return skill, gain, skill + np.arange(answers)[:, None] * gain


def fit(sample: Sample) -> Optimum:
    return refit(sample, np.tile(START, (sample.group_count, 1)))


def refit(sample: Sample, start: Floats) -> Optimum:
    """Climb from an earlier fit. The sequences must be short: some hundred answers at most."""
    tallies, _ = _tallies(sample)

    def likelihood(parameters: Floats, groups: Ints) -> tuple[Floats, Floats, Floats]:
        found = [
            _Posterior(row, tallies[group]).likelihood()
            for row, group in zip(parameters, groups, strict=True)
        ]
        heights, gradients, informations = zip(*found, strict=True)
        return np.array(heights), np.array(gradients), np.array(informations)

    return maximise(likelihood, SPACE, start)


def log_likelihoods(sample: Sample, parameters: Floats) -> Floats:
    """By sequence."""
    tallies, place = _tallies(sample)
    return np.concatenate([_Posterior(*pair).heights for pair in zip(parameters, tallies, strict=True)])[
        place
    ]


def _tallies(sample: Sample) -> tuple[list[Floats], Ints]:
    """All that the model needs of a sequence, with how many share it, as four rows for each group.

    That is its length, its number of right answers and the sum of their positions. Also gives each
    sequence's column.
    """
    sequences = sample.sequences
    columns = [
        sample.groups,
        sequences.lengths,
        np.add.reduceat(sample.scores, sequences.starts).astype(np.int64),
        np.add.reduceat(sample.scores * sequences.position, sequences.starts).astype(np.int64),
    ]
    shape = [column.max() + 1 for column in columns]
    keys, place = distinct(np.ravel_multi_index(columns, shape))
    groups, *rest = np.unravel_index(keys, shape)
    table = np.array([*rest, np.bincount(place)], dtype=np.float64)
    return np.split(table, np.searchsorted(groups, np.arange(1, sample.group_count)), axis=1), place


class _Posterior:
    """How well each node explains each tally of one group."""

    def __init__(self, parameters: Floats, tallies: Floats) -> None:
        self.last, self.sums, self.learners = tallies[0].astype(np.int64) - 1, tallies[1:3], tallies[3]
        skill, self.gain, logits = _logits(parameters, self.last.max(initial=0) + 1)
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        self.chances = np.exp(logits - softplus)
        joint = self.sums.T @ np.array([skill, self.gain])
        joint += (np.log(WEIGHTS) - np.cumsum(softplus, axis=0))[self.last]
        peak = joint.max(axis=1)
        joint -= peak[:, None]
        self.joint = np.exp(np.maximum(joint, -60, out=joint), out=joint)
        self.evidence = joint.sum(axis=1)
        self.heights: Floats = peak + np.log(self.evidence)

    def likelihood(self) -> tuple[float, Floats, Floats]:
        """A learner's slope is the posterior mean of the tally's sums less their expected values."""
        ones, positions = np.ones(len(WEIGHTS)), np.arange(len(self.chances))[:, None]
        bases = (
            np.column_stack([ones, NODES[0]]),
            np.column_stack([ones, NODES[1]]) * (self.gain > 0)[:, None],
        )
        expected = np.cumsum(self.chances, axis=0), np.cumsum(self.chances * positions, axis=0)
        slopes = np.hstack(
            [
                observed[:, None] * (self.joint @ basis) - (self.joint * mean[self.last]) @ basis
                for observed, mean, basis in zip(self.sums, expected, bases, strict=True)
            ]
        )
        slopes /= self.evidence[:, None]
        return (
            float(self.learners @ self.heights),
            self.learners @ slopes,
            (slopes.T * self.learners) @ slopes,
        )


def predict(tree: Prefixes, parameters: Floats) -> Floats:
    """The chance of a right answer at each node of the tree, given the answers that led there."""
    chances = np.array([sigmoid(_logits(row, len(tree.levels))[2]) for row in parameters]).clip(
        1e-9, 1 - 1e-9
    )
    outcomes = np.stack([1 - chances, chances])
    predicted = np.empty(len(tree.groups))
    belief = np.tile(WEIGHTS, (tree.levels[0].stop, 1))
    for depth, level in enumerate(tree.levels):
        groups = tree.groups[level]
        if depth:
            belief = belief[tree.parents[level] - tree.levels[depth - 1].start]
            belief *= outcomes[tree.last[level], groups, depth - 1]
        predicted[level] = np.einsum("ij,ij->i", belief, chances[groups, depth]) / belief.sum(axis=1)
    return predicted
