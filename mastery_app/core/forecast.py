"""What rules would do if nobody stopped or left: learners simulated from a group's fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mastery_app.core.arrays import TOLERANCE, Bools, Floats, Ints
from mastery_app.core.criteria import Criterion
from mastery_app.core.decisions import Moments, declared_moments
from mastery_app.core.effort_score import FOLLOW_UP
from mastery_app.core.fitting.models import REACH, Population
from mastery_app.core.sample import Sample
from mastery_app.core.simulation import HORIZON, Learners, Luck

LEARNERS = 2048
# No offer rests on fewer real learners than this, and their fit is far less sure than a small simulation.
SMALL_CLASS = 30
SMALL_LEARNERS, SMALL_LIKELIEST = 256, 1024
VARIANTS_SHARE = 4  # a variant is simulated with one learner in so many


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

    def __getitem__(self, cells: tuple[slice | list[int], slice]) -> "Outcomes":
        return Outcomes(*(figure[cells] for figure in vars(self).values()))


@cache
def _even_luck(learners: int) -> tuple[Luck, Floats]:
    """Random numbers that cover their range evenly, so that few learners stand for many."""
    rng = np.random.default_rng(learners)
    slices = (np.arange(learners) + 0.5) / learners
    rows = rng.permuted(np.tile(slices, (2 * HORIZON, 1)), axis=1)
    golden = (np.arange(learners) + 0.5) * (np.sqrt(5) - 1) / 2 % 1
    traits = np.array([slices, golden])
    return Luck(traits, rows[:HORIZON].astype(np.float32), seed=0), rows[HORIZON:]


class SimulatedClass:
    """Some scenarios side by side, each with a number of learners. As many learners are equally lucky.

    The model decides whether an answer is right. Its partial credit, value and difficulty are those of a real
    answer of the same kind.
    """

    def __init__(self, scenarios: Sequence[tuple[Learners, int]], real: Sample, pass_mark: float) -> None:
        self._sizes = np.array([learners for _, learners in scenarios])
        self._starts = np.cumsum(self._sizes) - self._sizes
        lucks, picks = zip(*(_even_luck(learners) for _, learners in scenarios), strict=True)
        chances = np.empty((HORIZON, self._sizes.sum()), dtype=np.float32)
        correct = np.empty(chances.shape, dtype=bool)
        for (scenario, learners), luck, start in zip(scenarios, lucks, self._starts.tolist(), strict=True):
            own = slice(start, start + learners)
            chances[:, own] = drawn = scenario.chances(luck)
            np.less(luck.answers, drawn, out=correct[:, own])
        self.values: Floats | Bools = correct
        self.difficulties = None

        passed = real.scores >= pass_mark - TOLERANCE
        kinds = [np.flatnonzero(~passed), np.flatnonzero(passed)]
        if real.difficulties.any() or not np.array_equal(real.values, passed):
            # Where no real answer was of one kind, it is worth a plain 0 or 1.
            wrong, right = (
                rows if len(rows) else [plain] for rows, plain in zip(kinds, (-2, -1), strict=True)
            )
            places = (np.hstack(picks) * np.where(correct, len(right), len(wrong))).astype(np.int64)
            rows = np.append(wrong, right).take(places + correct * len(wrong))
            self.values = np.append(real.values, [0, 1]).take(rows)
            self.difficulties = np.append(real.difficulties, [0, 0]).take(rows)
        low, high = (real.scores[rows].mean() if len(rows) else plain for plain, rows in enumerate(kinds))
        self._low, self._range = low, high - low

        # Summing chances in place of simulated answers gives the same mean score with less noise.
        self._last = self._total(chances[-1]) / self._sizes
        self._ahead = np.zeros((HORIZON + 1, chances.shape[1]), dtype=np.float32)
        for later in range(1, FOLLOW_UP + 1):
            self._ahead[: HORIZON - later] += chances[later:]

    def _total(self, amounts: NDArray[Any], kind: type = np.float64) -> Floats:
        return np.add.reduceat(amounts, self._starts, axis=-1, dtype=kind).astype(np.float64)

    def moments(self, criterion: Criterion, thresholds: Floats | Sequence[float]) -> Moments:
        return declared_moments(criterion, self.values, thresholds, self.difficulties)

    def outcomes(self, moments: Moments) -> Outcomes:
        learners, width = self._sizes, moments.shape[1]
        reached = self._total(moments < HORIZON, np.int16)
        answers = self._total(moments, np.int32) + reached
        followed = self._total((HORIZON - 1 - moments).clip(0, FOLLOW_UP), np.int16)
        right = self._total(self._ahead.take(moments.astype(np.int64) * width + np.arange(width)))
        score = self._low + self._range * right / np.where(followed > 0, followed, np.nan)
        return Outcomes(
            reached=reached / learners,
            effort=(answers - HORIZON * (learners - reached)) / np.where(reached > 0, reached, np.nan),
            score=score,
            questions=answers / learners,
            accuracy=np.where(followed > 0, score, self._low + self._range * self._last),
        )


Expected = list[tuple[Outcomes, Outcomes]]  # for each learner model: as fitted, and in its variants


class Forecast:
    """For one group's learner models, of which the first is the likelier."""

    def __init__(self, populations: Sequence[Population], real: Sample, target: float) -> None:
        self.model = populations[0].learners.name
        self._populations, self._real, self._target = populations, real, target
        is_small = len(real.sequences) < SMALL_CLASS
        self._learners, self._likeliest = (
            (SMALL_LEARNERS, SMALL_LIKELIEST) if is_small else (LEARNERS, LEARNERS)
        )
        self._found: dict[object, tuple[list[float], Outcomes]] = {}
        # How many times as noisy it is as the largest simulation
        self.noise = (LEARNERS / self._learners) ** 0.5

    def _simulated(self, scenarios: Sequence[tuple[Learners, int]]) -> SimulatedClass:
        return SimulatedClass(scenarios, self._real, self._populations[0].pass_mark)

    @cached_property
    def likeliest(self) -> SimulatedClass:
        """The likelier model as fitted, on which the best rule is chosen."""
        return self._simulated([(self._populations[0].learners, self._likeliest)])

    @cached_property
    def true_moments(self) -> Ints:
        """Of the learners of `likeliest`."""
        return self._populations[0].learners.true_moments(_even_luck(self._likeliest)[0], self._target)

    @cached_property
    def _everyone(self) -> SimulatedClass:
        scenarios = []
        for population in self._populations:
            scenarios.append((population.learners, self._learners))
            scenarios += [(variant, self._learners // VARIANTS_SHARE) for variant in population.variants]
        return self._simulated(scenarios)

    def _outcomes(self, criterion: Criterion, thresholds: list[float]) -> Outcomes:
        """The advice mostly asks for rules that are points of the curve, so what was found is kept."""
        key = (type(criterion), repr(criterion.params))
        if key not in self._found or not set(thresholds) <= set(self._found[key][0]):
            self._found[key] = (
                thresholds,
                self._everyone.outcomes(self._everyone.moments(criterion, thresholds)),
            )
        known, found = self._found[key]
        return found[[known.index(threshold) for threshold in thresholds], :]

    def expect(self, criterion: Criterion, thresholds: Floats | Sequence[float]) -> Expected:
        found, expected, first = self._outcomes(criterion, [float(each) for each in thresholds]), [], 0
        for population in self._populations:
            stop = first + 1 + len(population.variants)
            expected.append((found[:, first : first + 1], found[:, first + 1 : stop]))
            first = stop
        return expected


def standard_error(by_variant: Floats) -> Floats:
    """How uncertain the fit leaves a figure, from its values in the variants along the last axis."""
    slopes = (by_variant[..., ::2] - by_variant[..., 1::2]) / (2 * REACH)
    return np.asarray(np.sqrt((slopes**2).sum(axis=-1)))
