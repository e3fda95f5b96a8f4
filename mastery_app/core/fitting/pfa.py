"""Fitting performance factor analysis, with no loss from a right answer and no gain from a wrong one."""

import numpy as np

from mastery_app.core.arrays import Floats, Ints, distinct_rows, run_starts, sigmoid
from mastery_app.core.fitting.optimise import Optimum, Space, maximise
from mastery_app.core.sample import Sample

NAMES = ("beta", "gamma", "delta")


def _parameters(points: Floats) -> Floats:
    return np.where([False, True, True], np.exp(points), points) * [1, 1, -1]


SPACE = Space(_parameters, centre=(0, -2, -3), spread=(3, 2, 2))


def rounded(points: Floats) -> Floats:
    return _parameters(points).round(5).clip(-20, 20) + 0.0


def _history(sample: Sample) -> tuple[Ints, Ints]:
    """The numbers of right and of wrong answers before each answer."""
    sequences, correct = sample.sequences, sample.scores.astype(np.int64)
    before = np.cumsum(correct) - correct
    right = before - np.repeat(before[sequences.starts], sequences.lengths)
    return right, sequences.position - right


def fit(sample: Sample) -> Optimum:
    return refit(sample, np.tile(SPACE.centre, (sample.group_count, 1)).astype(np.float64))


def refit(sample: Sample, start: Floats) -> Optimum:
    """Every group must have answers."""
    (owners, *counts), place = distinct_rows([sample.answer_groups, *_history(sample)])
    features = np.array([np.ones(len(owners)), *counts])
    products = (features[:, None] * features).reshape(-1, len(owners))
    seen, right = np.bincount(place), np.bincount(place, sample.scores)
    starts = np.flatnonzero(run_starts(owners))

    def likelihood(parameters: Floats, groups: Ints) -> tuple[Floats, Floats, Floats]:
        every = np.zeros((len(features), sample.group_count))
        every[:, groups] = parameters.T
        logits = (every.take(owners, axis=1) * features).sum(axis=0)
        chance = sigmoid(logits)
        heights = right * logits - seen * np.logaddexp(0, logits)
        terms = [heights[None], (right - seen * chance) * features, seen * chance * (1 - chance) * products]
        totals = np.add.reduceat(np.concatenate(terms), starts, axis=1).T[groups]
        return totals[:, 0], totals[:, 1:4], totals[:, 4:].reshape(-1, 3, 3)

    return maximise(likelihood, SPACE, start)


def predict(sample: Sample, parameters: Floats) -> Floats:
    """The chance that each answer is right."""
    beta, gamma, delta = parameters[sample.answer_groups].T
    right, wrong = _history(sample)
    return sigmoid(beta + gamma * right + delta * wrong)
