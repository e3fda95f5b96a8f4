"""Fitting the logistic learner model: how skill at the start and gain per answer vary among learners."""

import numpy as np

from mastery_app.core.arrays import Floats, Ints, product, sigmoid
from mastery_app.core.fitting.optimise import Optimum, Space, maximise
from mastery_app.core.fitting.prefixes import Prefixes
from mastery_app.core.sample import Sample, distinct, distinct_rows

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
# Single precision takes half the time, and errs far less than integrating on these nodes does.
NODES, LOG_WEIGHTS = NODES.astype(np.float32), np.log(WEIGHTS).astype(np.float32)
# How skill and gain move with their mean and with their spread, by node
_MOVES = np.column_stack([np.ones_like(LOG_WEIGHTS), NODES[0], np.ones_like(LOG_WEIGHTS), NODES[1]])
_RANGE = np.float32(-30), np.float32(30)  # exp(-30) is as good as 0, and much smaller numbers are slow


def _parameters(points: Floats) -> Floats:
    return np.where([False, True, False, True], np.exp(points), points) * [1, 1, GAIN_UNIT, GAIN_UNIT]


SPACE = Space(_parameters, centre=(0, 0, 0.5, -1), spread=(3, 1, 2, 1.5))


def rounded(points: Floats) -> Floats:
    return _parameters(points).round(5).clip(max=20)


def _traits(parameters: Floats) -> Floats:
    """Each node's skill, and in a second row its gain."""
    means, spreads = parameters.astype(np.float32).reshape(2, 2, 1).transpose(1, 0, 2)
    traits = means + spreads * NODES
    np.maximum(traits[1], 0, out=traits[1])
    return np.asarray(traits)


def _practice(answers: int) -> Floats:
    """Its product with the traits is the logit by answer and node."""
    return np.column_stack([np.ones(answers), np.arange(answers)]).astype(np.float32)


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
    return np.concatenate([each.heights(row) for each, row in zip(tallies, parameters, strict=True)])[place]


class _Tallies:
    """All that the model needs of one group's sequences, and how many share each tally."""

    def __init__(self, table: Floats) -> None:
        self.learners = table[3]
        self.sums = table[[1, 1, 2, 2]].T.astype(np.float32)  # right answers, and the sum of their positions
        lengths, self.length = distinct(table[0].astype(np.int64))
        self.practice = _practice(lengths[-1])
        # Products with these sum over the answers that each length has: plainly, and by position.
        self.given = (self.practice[:, 1] < lengths[:, None]).astype(np.float32)
        self.given_when = self.given * self.practice[:, 1]
        self.row_starts = len(WEIGHTS) * np.arange(len(self.learners))

    def _joint(self, traits: Floats) -> tuple[Floats, Floats, Floats]:
        """By tally and node, as a share of each tally's peak; the peaks' logs; the chances by answer."""
        logits = self.practice @ traits
        odds = np.exp(logits.clip(*_RANGE))
        whole = 1 + odds
        softplus = np.maximum(np.log(whole), logits)
        joint = (LOG_WEIGHTS - product(self.given, softplus)).take(self.length, axis=0)
        joint += product(self.sums[:, 1:3], traits)
        peak = joint.take(self.row_starts + joint.argmax(axis=1))  # three times as fast as `max`
        joint -= peak[:, None]
        np.exp(joint.clip(*_RANGE, out=joint), out=joint)
        return joint, peak, odds / whole

    def heights(self, parameters: Floats) -> Floats:
        """Each tally's log-likelihood."""
        joint, peak, _ = self._joint(_traits(parameters))
        return np.asarray(peak + np.log(joint.sum(axis=1, dtype=np.float64)))

    def likelihood(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        traits = _traits(parameters)
        joint, peak, chances = self._joint(traits)
        moves = _MOVES.copy()
        moves[traits[1] == 0, 2:] = 0
        # A slope is how a trait moves, times (observed − expected).
        means = product(joint, moves).astype(np.float64)
        slopes = self.sums * means
        for given, own in ((self.given, slice(2)), (self.given_when, slice(2, 4))):
            weighted = product(given, chances).take(self.length, axis=0)
            weighted *= joint
            slopes[:, own] -= product(weighted, moves[:, own])
        slopes /= means[:, :1]
        heights = peak + np.log(means[:, 0])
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
    practice = _practice(len(tree.levels))
    logits = np.array([practice @ _traits(row) for row in parameters]).clip(-20, 20)
    outcomes = sigmoid(np.stack([-logits, logits]))
    chances = outcomes[1]
    predicted = np.empty(len(tree.groups))
    belief = np.tile(WEIGHTS, (tree.levels[0].stop, 1))
    for depth, level in enumerate(tree.levels):
        groups = tree.groups[level]
        if depth:
            belief = belief[tree.parents[level] - tree.levels[depth - 1].start]
            belief *= outcomes[tree.last[level], groups, depth - 1]
        predicted[level] = np.einsum("ij,ij->i", belief, chances[groups, depth]) / belief.sum(axis=1)
    return predicted
