"""Fitting the Elo rating: the skill at the start, the step size and each item's difficulty."""

from dataclasses import dataclass

import numpy as np

from mastery_app.core.arrays import Floats, Ints, sigmoid
from mastery_app.core.criteria import Elo
from mastery_app.core.sample import Sample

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
    """With a step size and a guess floor for each column of the state."""

    def __init__(self, steps: Floats, guesses: Floats) -> None:
        self._columns = {"step": steps, "guess": guesses}

    def step(self, state: Floats, value: Floats, difficulty: Floats) -> Floats:
        self.params = {name: column[..., : len(value)] for name, column in self._columns.items()}
        return super().step(state, value, difficulty)


def fit(sample: Sample, pairs: Ints, owners: Ints, guess: Floats, earlier: Ratings | None = None) -> Ratings:
    """Alternate between learners and items.

    `pairs` numbers each answer's item, and `owners` each item's group. An `earlier` fit is the start, and
    its step sizes are kept.
    """
    answers = _Answers(sample, pairs)
    if earlier is None:
        zeros = np.zeros(sample.group_count)
        # While nobody gains, all the answers to an item can be taken together.
        seen = np.bincount(pairs, minlength=len(owners))
        scores = np.bincount(pairs, sample.scores, len(owners)) / np.maximum(seen, 1)
        nothing = Ratings(zeros, zeros, guess, np.zeros(len(owners)))
        level = _place_items(np.arange(len(owners)), scores, seen, 0.0, owners, nothing)
        tried = answers.gains(level, np.tile(np.array(STEPS)[:, None], sample.group_count))
        misses = np.abs(1 - answers.scores - answers.chances(level, tried))
        heights = [np.bincount(answers.groups, row, len(zeros)) for row in np.log(misses + 1e-9)]
        best = np.argmax(heights, axis=0)
        earlier = Ratings(level.start, np.take(STEPS, best), guess, level.difficulties)
        gains = tried[best[answers.groups], np.arange(len(pairs))]
    else:
        [gains] = answers.gains(earlier, earlier.step[None])
    return _place_items(answers.pairs, answers.scores, 1, gains, owners, earlier)


def predict(sample: Sample, pairs: Ints, ratings: Ratings) -> Floats:
    """The chance that each answer is right."""
    answers, chances = _Answers(sample, pairs), np.empty(len(pairs))
    [chances[sample.sequences.step_order]] = answers.chances(
        ratings, answers.gains(ratings, ratings.step[None])
    )
    return chances


class _Answers:
    """In step order."""

    def __init__(self, sample: Sample, pairs: Ints) -> None:
        self.sequences = sequences = sample.sequences
        self.scores, self.pairs = sample.scores[sequences.step_order], pairs[sequences.step_order]
        self.groups = sample.answer_groups[sequences.step_order]

    def _hardness(self, ratings: Ratings) -> Floats:
        return ratings.difficulties.take(self.pairs) - ratings.start.take(self.groups)

    def chances(self, ratings: Ratings, gains: Floats) -> Floats:
        return _with_guesses(ratings.guess.take(self.groups), sigmoid(gains - self._hardness(ratings)))

    def gains(self, ratings: Ratings, steps: Floats) -> Floats:
        """How far the learner's skill has moved before each answer, for each row of step sizes by group."""
        learners, hardness = self.groups[: len(self.sequences)], self._hardness(ratings)
        skill = _Skill(steps.take(learners, axis=1), ratings.guess[learners])
        gains, state = np.empty((len(steps), len(hardness))), np.zeros((len(steps), len(learners)))
        for step in self.sequences.steps:
            gains[:, step] = state = state[:, : step.stop - step.start]
            state = skill.step(state, self.scores[step], hardness[step])
        return gains


def _with_guesses(guess: Floats, earned: Floats) -> Floats:
    return guess + (1 - guess) * earned if guess.any() else earned


def _place_items(
    pairs: Ints, scores: Floats, counts: Ints | int, gains: Floats | float, owners: Ints, ratings: Ratings
) -> Ratings:
    """Newton steps for the starts and difficulties together, with the learners' gains held still.

    Each row stands for `counts` answers with this mean score.
    """
    guess, group_count = ratings.guess[owners].take(pairs), len(ratings.start)
    for _ in range(3):
        earned = sigmoid(gains - (ratings.difficulties - ratings.start[owners]).take(pairs))
        chance = _with_guesses(guess, earned)
        share = counts * earned / (chance + 1e-9)
        surprise = np.bincount(pairs, (scores - chance) * share, len(owners))
        weight = np.bincount(pairs, (chance - guess) * (1 - earned) * share, len(owners))
        pull, room = -surprise - ITEM_PRECISION * ratings.difficulties, 1 / (weight + ITEM_PRECISION)
        rise = np.bincount(owners, surprise + weight * room * pull, group_count)
        stiffness = np.bincount(owners, weight * room * ITEM_PRECISION, group_count)
        shift = ((rise - START_PRECISION * ratings.start) / (stiffness + START_PRECISION)).clip(-2, 2)
        difficulties = ratings.difficulties + ((pull + weight * shift[owners]) * room).clip(-2, 2)
        ratings = Ratings(
            (ratings.start + shift).clip(-LIMIT, LIMIT),
            ratings.step,
            ratings.guess,
            difficulties.clip(-LIMIT, LIMIT),
        )
    return ratings
