"""Fit every model to each group of answers, and judge it on learners that it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from mastery_app.core.arrays import Floats, Ints, ranges, shares
from mastery_app.core.fitting import bkt, elo, logistic, pfa
from mastery_app.core.fitting.optimise import BOUND, Optimum
from mastery_app.core.fitting.prefixes import Prefixes
from mastery_app.core.fitting.quality import quality
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import ANSWERS_AT_ONCE
from mastery_app.core.simulation import HORIZON, BktLearners, Learners, LogisticLearners

# A fit needs this many learners with this many answers each.
FEWEST_LEARNERS = 10
FEWEST_ANSWERS = 3
# Later answers of one learner add little, and would let a single learner set the time that a fit takes.
LONGEST = 500
# More answers to one component would cost memory and hardly move a fit.
MOST_ANSWERS = 250_000
# A host that generates its questions has as many items as answers. The rest count as average.
MOST_ITEMS = 2000
HELD_OUT_EVERY = 5
REACH = 2.0
# A learner model is ruled out if it would be the likelier in a smaller share of resamples than this.
LEAST_SUPPORT = 0.005

Model = dict[str, Any]


@dataclass(frozen=True)
class Population:
    """A learner model of a group.

    `variants` are pairs that lie `REACH` standard errors to either side of it, along each axis of the fit's
    uncertainty.
    """

    learners: Learners
    variants: list[Learners]
    pass_mark: float


@dataclass(frozen=True)
class Fit:
    learners_needed: int
    models: list[Model]
    populations: list[Population]  # the likelier first, then the other unless it is ruled out


def fit_models(
    sample: Sample, item_keys: Sequence[str], guesses: Floats | None = None, forgetting: bool = False
) -> list[Fit]:
    """One result per group. `sample` must be shuffled; `guesses` are the groups' guess floors for Elo."""
    guesses = np.zeros(sample.group_count) if guesses is None else guesses
    fits = _unfitted(sample)
    for groups, share in _to_fit(sample, fits):
        fitter = _Fitter(share)
        kinds = [
            *fitter.knowledge_tracing(forgetting),
            fitter.performance_factors(),
            fitter.elo(item_keys, guesses[groups]),
            fitter.logistic(),
        ]
        for group, populations, *models in zip(groups, fitter.populations(), *kinds, strict=True):
            fits[group] = Fit(0, models, populations)
    return fits


def fit_populations(sample: Sample) -> list[Fit]:
    """Likewise, with no `models`."""
    fits = _unfitted(sample)
    for groups, share in _to_fit(sample, fits):
        for group, populations in zip(groups, _LearnerModels(share).populations(), strict=True):
            fits[group] = Fit(0, [], populations)
    return fits


def _unfitted(sample: Sample) -> list[Fit]:
    enough = np.bincount(sample.groups[sample.sequences.lengths >= FEWEST_ANSWERS], None, sample.group_count)
    return [Fit(FEWEST_LEARNERS - count, [], []) for count in enough.tolist()]


def _to_fit(sample: Sample, unfitted: Sequence[Fit]) -> Iterator[tuple[Ints, Sample]]:
    """The groups that have learners enough, some at a time, with their answers."""
    groups = np.flatnonzero([fit.learners_needed <= 0 for fit in unfitted])
    for places in shares(sample.answers[groups], ANSWERS_AT_ONCE):
        yield groups[places], sample.only(groups[places]).cut(LONGEST).at_most(MOST_ANSWERS)


class _LearnerModels:
    """Sudden and gradual learning, fitted to all learners."""

    def __init__(self, sample: Sample) -> None:
        self.pass_marks = sample.pass_marks()
        self.whole = sample.right_or_wrong(self.pass_marks)
        self.early = self.whole.cut(HORIZON)
        self.tree, self.nodes = Prefixes.of(self.whole)
        self.sudden, self.gradual = self._fit()

    def _fit(self) -> tuple[Optimum, Optimum]:
        return bkt.fit(self.tree, self.whole.group_count), logistic.fit(self.early)

    def populations(self) -> Iterator[list[Population]]:
        """Both learner models are fitted to, and compared on, the answers that a simulation covers."""
        sudden = bkt.refit(self.tree.keep(self.tree.depths < HORIZON), self.sudden.points)
        for group, support in enumerate(self._support_for(sudden)):
            steps = bkt.rounded(_around(sudden, group)).tolist()
            slopes = logistic.rounded(_around(self.gradual, group)).tolist()
            rivals: list[tuple[float, list[Learners]]] = [
                (support, [BktLearners(**dict(zip(bkt.NAMES, row, strict=False))) for row in steps]),
                (
                    1 - support,
                    [LogisticLearners(**dict(zip(logistic.NAMES, row, strict=True))) for row in slopes],
                ),
            ]
            yield [
                Population(scenarios[0], scenarios[1:], float(self.pass_marks[group]))
                for share, scenarios in sorted(rivals, key=lambda rival: -rival[0])
                if share >= LEAST_SUPPORT
            ]

    def _support_for(self, sudden: Optimum) -> list[float]:
        """Vuong's test: BKT's lead in log-likelihood against how much that varies among learners."""
        early = self.early
        chances = bkt.predict(self.tree, bkt.rounded(sudden.points))[
            self.nodes[self.whole.sequences.position < HORIZON]
        ]
        lead = np.add.reduceat(np.log(np.abs(1 - early.scores - chances)), early.sequences.starts)
        lead -= logistic.log_likelihoods(early, logistic.rounded(self.gradual.points))
        total = np.bincount(early.groups, lead)
        variance = np.bincount(early.groups, (lead - (total / early.learners)[early.groups]) ** 2)
        return [NormalDist().cdf(score) for score in total / np.sqrt(variance + 1e-9)]


class _Fitter(_LearnerModels):
    """Each model is fitted to four learners in five, judged on the fifth, and then refined on them all."""

    def _fit(self) -> tuple[Optimum, Optimum]:
        learners = self.whole.learners
        self.held_out = ranges(np.zeros_like(learners), learners) % HELD_OUT_EVERY == 0
        self.training, self.test = self.whole.take(~self.held_out), self.whole.take(self.held_out, HORIZON)
        self.training_tree = Prefixes.of(self.training)[0]
        self.test_tree, self.test_nodes = Prefixes.of(self.test)
        self.sudden_trial = bkt.fit(self.training_tree, len(learners))
        self.gradual_trial = logistic.fit(self.training.cut(HORIZON))
        return bkt.refit(self.tree, self.sudden_trial.points), logistic.refit(
            self.early, self.gradual_trial.points
        )

    def _models(self, name: str, names: Sequence[str], parameters: Floats, chances: Floats) -> list[Model]:
        return [
            {"model": name, "params": dict(zip(names, row, strict=False)), "held_out": judged}
            for row, judged in zip(parameters.tolist(), quality(self.test, chances), strict=True)
        ]

    def _with_pass_marks(self, models: list[Model], criterion: str) -> list[Model]:
        for model, mark in zip(models, self.pass_marks.tolist(), strict=True):
            model["criterion"] = criterion
            model["params"]["pass_mark"] = mark
        return models

    def knowledge_tracing(self, forgetting: bool) -> Iterator[list[Model]]:
        variants = {"bkt": (self.sudden_trial, self.sudden)}
        if forgetting:
            trial = bkt.refit(self.training_tree, bkt.with_forgetting(self.sudden_trial.points))
            variants["bkt_forgetting"] = (trial, bkt.refit(self.tree, trial.points))
        for name, (trial, final) in variants.items():
            chances = bkt.predict(self.test_tree, bkt.rounded(trial.points))[self.test_nodes]
            yield self._with_pass_marks(
                self._models(name, bkt.NAMES, bkt.rounded(final.points), chances), "bkt"
            )

    def performance_factors(self) -> list[Model]:
        trial = pfa.fit(self.training).points
        final = pfa.rounded(pfa.refit(self.whole, trial).points)
        return self._with_pass_marks(
            self._models("pfa", pfa.NAMES, final, pfa.predict(self.test, pfa.rounded(trial))), "pfa"
        )

    def elo(self, item_keys: Sequence[str], guesses: Floats) -> list[Model]:
        owners, items, pairs = self.whole.group_items
        held_out = np.repeat(self.held_out, self.whole.sequences.lengths)
        trial = elo.fit(self.training, pairs[~held_out], owners, guesses)
        chances = elo.predict(self.test, pairs[held_out & (self.whole.sequences.position < HORIZON)], trial)
        final = elo.fit(self.whole, pairs, owners, guesses, trial)
        parameters = np.column_stack([final.start.round(5), final.step, final.guess])
        models = self._models("elo", ("start", "step", "guess"), parameters, chances)
        commonest_first = np.lexsort([-np.bincount(pairs), owners])
        ends = np.cumsum(np.bincount(owners))
        for model, rows in zip(models, np.split(commonest_first, ends[:-1]), strict=True):
            kept = np.sort(rows[:MOST_ITEMS])
            keys = [item_keys[item] for item in items[kept].tolist()]
            levels = final.difficulties[kept].round(3).tolist()
            model |= {"criterion": "elo", "difficulties": dict(zip(keys, levels, strict=True))}
        return models

    def logistic(self) -> list[Model]:
        chances = logistic.predict(self.test_tree, logistic.rounded(self.gradual_trial.points))[
            self.test_nodes
        ]
        models = self._models("logistic", logistic.NAMES, logistic.rounded(self.gradual.points), chances)
        return [model | {"criterion": None} for model in models]


def _around(optimum: Optimum, group: int) -> Floats:
    """The optimum, and then a pair of points for each axis."""
    axes = np.linalg.inv(np.linalg.cholesky(optimum.information[group]))
    offsets = [np.zeros(len(axes)), *(side * REACH * axis for axis in axes for side in (1, -1))]
    return np.clip(optimum.points[group] + offsets, -BOUND, BOUND)
