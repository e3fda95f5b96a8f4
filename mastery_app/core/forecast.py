"""What rules would do if nobody stopped or left: learners simulated from a group's fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Floats
from mastery_app.core.criteria import Criterion
from mastery_app.core.decisions import Moments, declared_moments
from mastery_app.core.effort_score import FOLLOW_UP
from mastery_app.core.fitting.models import REACH, Population
from mastery_app.core.sample import Sample
from mastery_app.core.simulation import HORIZON, Learners, Luck

LEARNERS = 2048
LEARNERS_PER_VARIANT = 512


@dataclass(frozen=True)
class Outcomes:
    """By threshold and scenario. Effort and score are defined as on real answers, and may be NaN."""

    reached: Floats  # a share
    effort: Floats
    score: Floats
    questions: Floats  # the effort of all learners: one who never masters gives every answer
    accuracy: Floats  # the score, or where there is none that of everybody's last answer

    def utility(self, price: float) -> Floats:
        return self.accuracy - price * self.questions


@cache
def _even_luck(learners: int) -> tuple[Luck, Floats]:
    """Random numbers that cover their range evenly, so that few learners stand for many."""
    rng = np.random.default_rng(learners)
    slices = (np.arange(learners) + 0.5) / learners
    rows = rng.permuted(np.tile(slices, (2 * HORIZON, 1)), axis=1)
    golden = (np.arange(learners) + 0.5) * (np.sqrt(5) - 1) / 2 % 1
    return Luck(np.array([slices, golden]), rows[:HORIZON], seed=0), rows[HORIZON:]


class SimulatedClass:
    """The same lucky and unlucky learners under one or more scenarios, side by side.

    The model decides whether an answer is right. Its partial credit, value and difficulty are those of a real
    answer of the same kind.
    """

    def __init__(
        self, scenarios: Sequence[Learners], learners: int, real: Sample, pass_mark: float, target: float
    ) -> None:
        luck, picks = _even_luck(learners)
        paths = [scenario.paths(luck, target) for scenario in scenarios]
        correct = np.hstack([luck.answers < chances for chances, _ in paths])
        self.shape = (-1, len(scenarios), learners)
        self.true_moments = np.concatenate([moments for _, moments in paths])
        self.values, self.difficulties = correct.astype(np.float64), None

        passed = real.scores >= pass_mark - TOLERANCE
        kinds = [np.flatnonzero(~passed), np.flatnonzero(passed)]
        if real.difficulties.any() or not np.array_equal(real.values, passed):
            # Where no real answer was of one kind, it is worth a plain 0 or 1.
            wrong, right = (
                np.tile(
                    rows[(picks * len(rows)).astype(np.int64)] if len(rows) else np.full(picks.shape, plain),
                    len(scenarios),
                )
                for rows, plain in zip(kinds, (-2, -1), strict=True)
            )
            rows = np.where(correct, right, wrong)
            self.values = np.append(real.values, [0, 1])[rows]
            self.difficulties = np.append(real.difficulties, [0, 0])[rows]
        low, high = (real.scores[rows].mean() if len(rows) else plain for plain, rows in enumerate(kinds))
        self._low, self._range = low, high - low

        # Summing chances in place of simulated answers gives the same mean score with less noise.
        chances = np.hstack([chances for chances, _ in paths])
        self._last = chances[-1].reshape(self.shape).mean(axis=2)
        self._ahead = np.zeros((HORIZON + 1, chances.shape[1]))
        for moment in range(HORIZON - 1):
            chances[moment + 1 : moment + 1 + FOLLOW_UP].sum(axis=0, out=self._ahead[moment])

    def moments(self, criterion: Criterion, thresholds: Floats | Sequence[float]) -> Moments:
        return declared_moments(criterion, self.values, thresholds, self.difficulties)

    def outcomes(self, moments: Moments) -> Outcomes:
        def total(amounts: np.typing.NDArray[np.generic]) -> Floats:
            return np.asarray(amounts.reshape(self.shape).sum(axis=2), dtype=np.float64)

        learners, width = self.shape[2], moments.shape[1]
        reached = total(moments < HORIZON)
        answers = total(moments) + reached
        followed = total(np.clip(HORIZON - 1 - moments, 0, FOLLOW_UP))
        right = total(self._ahead.take(moments.astype(np.int64) * width + np.arange(width)))
        score = self._low + self._range * right / np.where(followed > 0, followed, np.nan)
        return Outcomes(
            reached=reached / learners,
            effort=(answers - HORIZON * (learners - reached)) / np.where(reached > 0, reached, np.nan),
            score=score,
            questions=answers / learners,
            accuracy=np.where(followed > 0, score, self._low + self._range * self._last),
        )


class Forecast:
    """`likeliest` follows the fit, and `variants` the edges of its uncertainty."""

    def __init__(self, population: Population, real: Sample, target: float) -> None:
        self.model = population.learners.name
        self.likeliest = SimulatedClass([population.learners], LEARNERS, real, population.pass_mark, target)
        self.variants = SimulatedClass(
            population.variants, LEARNERS_PER_VARIANT, real, population.pass_mark, target
        )

    def expect(self, criterion: Criterion, thresholds: Floats | Sequence[float]) -> tuple[Outcomes, Outcomes]:
        """The outcomes in the likeliest class, and in the variants."""
        return (
            self.likeliest.outcomes(self.likeliest.moments(criterion, thresholds)),
            self.variants.outcomes(self.variants.moments(criterion, thresholds)),
        )


def standard_error(by_variant: Floats) -> Floats:
    """How uncertain the fit leaves a figure, from its values in the variants along the last axis."""
    slopes = (by_variant[..., ::2] - by_variant[..., 1::2]) / (2 * REACH)
    return np.asarray(np.sqrt((slopes**2).sum(axis=-1)))
