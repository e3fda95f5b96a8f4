"""Fitting the logistic learner model: how skill at the start and gain per answer vary among learners."""

import numpy as np

from mastery_app.core.arrays import Floats, Ints, distinct, distinct_rows, product, sigmoid
from mastery_app.core.fitting.optimise import Optimum, Space, maximise
from mastery_app.core.fitting.prefixes import Prefixes
from mastery_app.core.sample import Sample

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
_ONES = np.ones_like(LOG_WEIGHTS)
_FAR = 30  # exp(-_FAR) is as good as 0, and much smaller numbers are slow to work with


def _parameters(points: Floats) -> Floats:
    return np.where([False, True, False, True], np.exp(points), points) * [1, 1, GAIN_UNIT, GAIN_UNIT]


SPACE = Space(_parameters, centre=(0, 0, 0.5, -1), spread=(3, 1, 2, 1.5))


def rounded(points: Floats) -> Floats:
    return _parameters(points).round(5).clip(max=20)


def _logits(parameters: Floats, answers: int) -> tuple[Floats, Floats, Floats]:
    """Each node's skill and gain, and its logit by answer."""
    mean_skill, skill_spread, mean_gain, gain_spread = parameters.tolist()
    skill, gain = mean_skill + skill_spread * NODES[0], np.maximum(0, mean_gain + gain_spread * NODES[1])
    return skill, gain, skill + np.arange(answers, dtype=np.float32)[:, None] * gain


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
        positions = np.arange(lengths[-1], dtype=np.float32)
        # Products with these sum over the answers that each length has: plainly, and by position.
        self.given = (positions < lengths[:, None]).astype(np.float32)
        self.given_when = self.given * positions

    def _joint(self, parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """By tally and node, as a share of each tally's peak; the peaks' logs; the gains; the chances."""
        skill, gain, logits = _logits(parameters, self.given.shape[1])
        odds = np.exp(logits.clip(-_FAR, _FAR))
        whole = 1 + odds
        softplus = np.maximum(np.log(whole), logits)
        joint = (LOG_WEIGHTS - product(self.given, softplus)).take(self.length, axis=0)
        joint += product(self.sums[:, 1:3], np.array([skill, gain]))
        peak = joint[np.arange(len(joint)), joint.argmax(axis=1)]  # three times as fast as `max`
        joint -= peak[:, None]
        np.exp(joint.clip(-_FAR, 0, out=joint), out=joint)
        return joint, peak, gain, odds / whole

    def heights(self, parameters: Floats) -> Floats:
        """Each tally's log-likelihood."""
        joint, peak, _, _ = self._joint(parameters)
        return np.asarray(peak + np.log(joint.sum(axis=1, dtype=np.float64)))

    def likelihood(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        joint, peak, gain, chances = self._joint(parameters)
        # How skill and gain move with their two parameters; a slope is that times (observed − expected).
        moves = np.array([_ONES, NODES[0], gain > 0, (gain > 0) * NODES[1]])
        means, expected = product(joint, moves.T).astype(np.float64), []
        for given, own in ((self.given, moves[:2]), (self.given_when, moves[2:])):
            weighted = product(given, chances).take(self.length, axis=0)
            weighted *= joint
            expected += [product(weighted, move) for move in own]
        slopes = (self.sums * means - np.transpose(expected)) / means[:, :1]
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
    logits = np.array([_logits(row, len(tree.levels))[2] for row in parameters], dtype=np.float64)
    chances = sigmoid(logits).clip(1e-9, 1 - 1e-9)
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
