"""Fitting the logistic learner model: how skill at the start and gain per answer vary among learners."""

from itertools import pairwise

import numpy as np

from mastery_app.core.arrays import Floats, Ints, sigmoid
from mastery_app.core.fitting.optimise import Optimum, Space, maximise
from mastery_app.core.fitting.prefixes import Prefixes
from mastery_app.core.sample import Sample, distinct_rows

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
LOG_WEIGHTS = np.log(WEIGHTS)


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
        found = [tallies[group].likelihood(row) for row, group in zip(parameters, groups, strict=True)]
        heights, gradients, informations = zip(*found, strict=True)
        return np.array(heights), np.array(gradients), np.array(informations)

    return maximise(likelihood, SPACE, start)


def log_likelihoods(sample: Sample, parameters: Floats) -> Floats:
    """By sequence."""
    tallies, place = _tallies(sample)
    return np.concatenate([each.posterior(row)[0] for each, row in zip(tallies, parameters, strict=True)])[
        place
    ]


class _Tallies:
    """All that the model needs of one group's sequences, and how many share each tally. Shortest first."""

    def __init__(self, table: Floats) -> None:
        lengths, self.learners = table[0].astype(np.int64), table[3]
        # The number of right answers, the sum of their positions, and a constant
        self.sums = np.column_stack([table[1], table[2], np.ones(len(lengths))])
        edges = np.searchsorted(lengths, np.arange(lengths.max(initial=1) + 1), side="right").tolist()
        self.longest = len(edges) - 1
        self.by_last_answer = [
            (last, slice(*rows)) for last, rows in enumerate(pairwise(edges)) if rows[0] < rows[1]
        ]

    def posterior(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Each tally's log-likelihood, and its slope in each parameter."""
        skill, gain, logits = _logits(parameters, self.longest)
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        chances = np.exp(logits - softplus)
        totals = np.stack([softplus, chances, chances * np.arange(self.longest)[:, None]], axis=1)
        for before, row in pairwise(totals):  # several times faster than cumsum along this axis
            row += before

        # How skill and gain move with their two parameters; a slope is that times (observed − expected).
        moves = np.array([np.ones(len(skill)), NODES[0], gain > 0, (gain > 0) * NODES[1]])
        terms, figures = np.array([skill, gain, skill]), np.concatenate([moves, moves])
        peak, means = np.empty(len(self.sums)), np.empty((len(self.sums), 8))
        for last, rows in self.by_last_answer:
            np.subtract(LOG_WEIGHTS, totals[last, 0], out=terms[2])
            np.multiply(moves.reshape(2, 2, -1), totals[last, 1:, None], out=figures[4:].reshape(2, 2, -1))
            joint = self.sums[rows] @ terms
            joint -= joint.max(axis=1, out=peak[rows])[:, None]
            np.matmul(np.exp(np.maximum(joint, -60, out=joint), out=joint), figures.T, out=means[rows])
        slopes = (self.sums[:, [0, 0, 1, 1]] * means[:, :4] - means[:, 4:]) / means[:, :1]
        return peak + np.log(means[:, 0]), slopes

    def likelihood(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        heights, slopes = self.posterior(parameters)
        return float(self.learners @ heights), self.learners @ slopes, (slopes.T * self.learners) @ slopes


def _tallies(sample: Sample) -> tuple[list[_Tallies], Ints]:
    """By group, and each sequence's place among all the tallies."""
    sequences = sample.sequences
    columns = [
        sample.groups,
        sequences.lengths,
        np.add.reduceat(sample.scores, sequences.starts).astype(np.int64),
        np.add.reduceat(sample.scores * sequences.position, sequences.starts).astype(np.int64),
    ]
    (groups, *rest), place = distinct_rows(columns)
    table = np.array([*rest, np.bincount(place)], dtype=np.float64)
    parts = np.split(table, np.searchsorted(groups, np.arange(1, sample.group_count)), axis=1)
    return [_Tallies(part) for part in parts], place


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
