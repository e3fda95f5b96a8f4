"""Fitting the Elo rating: the skill at the start, the step size and each item's difficulty."""

from dataclasses import dataclass

import numpy as np

from mastery_app.core.arrays import Floats, Ints, sigmoid
from mastery_app.core.criteria import Elo
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Trace

STEPS = (0.1, 0.2, 0.4, 0.7, 1.2)
# The prior's weight: items lie about one logit from their component's mean, and that is within three of 0.
ITEM_PRECISION = 1.0
START_PRECISION = 0.1
LIMIT = 8.0


@dataclass(frozen=True)
class Ratings:
    start: Floats  # by group, like `step` and `guess`
    step: Floats
    guess: Floats
    difficulties: Floats  # by pair of group and item; an item that nobody answered has 0


class _Skill(Elo):
    def estimate(self, state: Floats) -> Floats:
        return state[0]


def fit(sample: Sample, pairs: Ints, owners: Ints, guess: Floats, earlier: Ratings | None = None) -> Ratings:
    """Alternate between learners and items.

    `pairs` numbers each answer's item, and `owners` each item's group. An `earlier` fit is the start, and
    its step sizes are kept.
    """
    if earlier is None:
        zeros = np.zeros(sample.group_count)
        level = _place_items(sample, pairs, owners, Ratings(zeros, zeros, guess, np.zeros(len(owners))), 0.0)
        tried = [Ratings(level.start, zeros + step, guess, level.difficulties) for step in STEPS]
        misses = [np.abs(1 - sample.scores - predict(sample, pairs, ratings)) for ratings in tried]
        heights = [sample.total(np.log(miss + 1e-9)) for miss in misses]
        earlier = Ratings(level.start, np.take(STEPS, np.argmax(heights, axis=0)), guess, level.difficulties)
    return _place_items(sample, pairs, owners, earlier, _gains(sample, pairs, earlier))


def predict(sample: Sample, pairs: Ints, ratings: Ratings) -> Floats:
    """The chance that each answer is right."""
    return _chance(sample, pairs, ratings, _gains(sample, pairs, ratings))


def _chance(sample: Sample, pairs: Ints, ratings: Ratings, gains: Floats | float) -> Floats:
    guess = ratings.guess[sample.answer_groups]
    return guess + (1 - guess) * sigmoid(gains - _hardness(sample, pairs, ratings))


def _hardness(sample: Sample, pairs: Ints, ratings: Ratings) -> Floats:
    return ratings.difficulties[pairs] - ratings.start[sample.answer_groups]


def _gains(sample: Sample, pairs: Ints, ratings: Ratings) -> Floats:
    """How far the learner's skill has moved from the start before each answer."""
    hardness, gains = _hardness(sample, pairs, ratings), np.zeros(len(pairs) + 1)
    for step, guess in set(zip(ratings.step, ratings.guess, strict=True)):
        alike = (ratings.step == step) & (ratings.guess == guess)
        part, rows = sample.only(np.flatnonzero(alike)), alike[sample.answer_groups]
        gains[1:][rows] = Trace(
            _Skill(step=step, guess=guess), part.sequences, part.scores, hardness[rows]
        ).estimates
    gains[sample.sequences.starts] = 0
    return gains[:-1]


def _place_items(
    sample: Sample, pairs: Ints, owners: Ints, ratings: Ratings, gains: Floats | float
) -> Ratings:
    """Newton steps for the starts and difficulties together, with the learners' gains held still."""
    guess = ratings.guess[sample.answer_groups]
    for _ in range(3):
        chance = _chance(sample, pairs, ratings, gains)
        earned = (chance - guess) / (1 - guess)
        share = earned / (chance + 1e-9)
        surprise = np.bincount(pairs, (sample.scores - chance) * share, len(owners))
        weight = np.bincount(pairs, (chance - guess) * (1 - earned) * share, len(owners))
        pull, room = -surprise - ITEM_PRECISION * ratings.difficulties, 1 / (weight + ITEM_PRECISION)
        rise = np.bincount(owners, surprise + weight * room * pull, sample.group_count)
        stiffness = np.bincount(owners, weight * room * ITEM_PRECISION, sample.group_count)
        shift = ((rise - START_PRECISION * ratings.start) / (stiffness + START_PRECISION)).clip(-2, 2)
        difficulties = ratings.difficulties + ((pull + weight * shift[owners]) * room).clip(-2, 2)
        ratings = Ratings(
            (ratings.start + shift).clip(-LIMIT, LIMIT),
            ratings.step,
            ratings.guess,
            difficulties.clip(-LIMIT, LIMIT),
        )
    return ratings
