"""Fitting performance factor analysis, with no loss from a right answer and no gain from a wrong one."""

import numpy as np

from mastery_app.core.arrays import Floats, Ints, sigmoid
from mastery_app.core.fitting.optimise import Optimum, Space, maximise
from mastery_app.core.sample import Sample, distinct_rows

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
    (owners, *counts), place = distinct_rows([sample.answer_groups, *_history(sample)])
    table = np.array([np.bincount(place), np.bincount(place, sample.scores), np.ones(len(owners)), *counts])

    def likelihood(parameters: Floats, groups: Ints) -> tuple[Floats, Floats, Floats]:
        wanted = np.isin(owners, groups)
        rows, (seen, right, *features) = np.searchsorted(groups, owners[wanted]), table[:, wanted]

        def total(amounts: Floats) -> Floats:
            return np.bincount(rows, amounts, len(groups)).astype(np.float64)

        logits = (parameters[rows].T * features).sum(axis=0)
        chance = sigmoid(logits)
        surprise, variance = right - seen * chance, seen * chance * (1 - chance)
        return (
            total(right * logits - seen * np.logaddexp(0, logits)),
            np.transpose([total(surprise * feature) for feature in features]),
            np.transpose([[total(variance * one * other) for one in features] for other in features]),
        )

    return maximise(likelihood, SPACE, start)


def predict(sample: Sample, parameters: Floats) -> Floats:
    """The chance that each answer is right."""
    beta, gamma, delta = parameters[sample.answer_groups].T
    right, wrong = _history(sample)
    return sigmoid(beta + gamma * right + delta * wrong)
