"""The experiments of Pelánek and Řihák (2017) on simulated learners. Each gives a list of rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mastery_app.core.criteria import (
    ConsecutiveCorrect,
    ExponentialMovingAverage,
    KnowledgeTracing,
    MovingAverage,
)
from mastery_app.core.decisions import (
    EARLY_WEIGHT,
    PAPER_ALPHAS,
    Moments,
    Tuning,
    declared_moments,
    grid_search,
    wmad,
)
from mastery_app.core.effort_score import effort_score
from mastery_app.core.errors import InvalidInputError
from mastery_app.core.i18n import gettext
from mastery_app.core.sequences import Trace
from mastery_app.core.simulation import SCENARIOS, BktLearners, Cohort, Learners, simulate

Row = dict[str, Any]

FIXED_THRESHOLD = 0.95
WEIGHTS = (1, 2, 3, 5, 7, 10)
# N and the BKT threshold in the paper's Table 2. Where two nearly tie, our search may pick the other.
PUBLISHED_THRESHOLDS = {
    "B1": (2, 0.92),
    "B2": (4, 0.97),
    "B3": (2, 0.95),
    "B4": (1, 0.9),
    "B5": (4, 0.97),
    "B6": (8, 0.97),
}
AVERAGES = tuple(ExponentialMovingAverage(alpha=alpha) for alpha in PAPER_ALPHAS)


@dataclass(frozen=True)
class Setup:
    """Without `scenarios`, each experiment takes those that the paper used for it."""

    scenarios: Mapping[str, Learners] = field(default_factory=dict)
    weight: float = EARLY_WEIGHT
    tuning_learners: int = 10_000
    test_learners: int = 50_000
    seed: int = 0

    def chosen(self, prefix: str = "") -> Mapping[str, Learners]:
        return self.scenarios or {name: SCENARIOS[name] for name in SCENARIOS if name.startswith(prefix)}

    def cohorts(self, prefix: str = "") -> Iterator[tuple[str, Learners, Cohort, Cohort]]:
        """Each scenario with one cohort to tune on and another to report on."""
        for name, scenario in self.chosen(prefix).items():
            rng = np.random.default_rng(self.seed)
            tuning = simulate(scenario, self.tuning_learners, seed=rng)
            yield name, scenario, tuning, simulate(scenario, self.test_learners, seed=rng)

    def error(self, tuned: Tuning, cohort: Cohort) -> float:
        return float(wmad(cohort.true_moments, tuned.moments(cohort), self.weight))


def table2(setup: Setup) -> Iterator[Row]:
    """N in a row against BKT with the true parameters."""
    for name, scenario, tuning, test in setup.cohorts("B"):
        if not isinstance(scenario, BktLearners):
            raise InvalidInputError({name: gettext("This experiment needs a BKT scenario.")})
        ncc = grid_search(tuning, [ConsecutiveCorrect()], setup.weight)[0]
        bkt = grid_search(tuning, [KnowledgeTracing(**scenario.params)], setup.weight)[0]
        moments = np.stack([ncc.moments(test), bkt.moments(test)])
        errors = wmad(test.true_moments, moments, setup.weight).tolist()
        published = None
        if scenario is SCENARIOS.get(name):
            pairs = zip((ncc.criterion, bkt.criterion), PUBLISHED_THRESHOLDS[name], strict=True)
            published = np.concatenate([declared_moments(each, test.correct.T, [at]) for each, at in pairs])
        yield {
            "scenario": name,
            "n": ncc.threshold,
            "threshold_bkt": bkt.threshold,
            "wmad_ncc": errors[0],
            "wmad_bkt": errors[1],
            "correlation": _rank_correlation(moments),
            "correlation_at_paper_thresholds": None if published is None else _rank_correlation(published),
        }


def _rank_correlation(moments: Moments) -> float | None:
    """Spearman's coefficient of two rows. Moments are small numbers, so counting ranks them."""
    if not np.ptp(moments, axis=1).all():
        return None
    ranks = [(np.cumsum(counts := np.bincount(row)) - counts / 2)[row] for row in moments]
    return float(np.corrcoef(ranks)[0, 1])


def table3(setup: Setup) -> Iterator[Row]:
    """N in a row against the running average, with its threshold fixed at 0.95 and with it tuned."""
    for name, _, tuning, test in setup.cohorts():
        ncc = grid_search(tuning, [ConsecutiveCorrect()], setup.weight)[0]
        tunings = grid_search(tuning, AVERAGES, setup.weight)
        fixed = next(tuned for tuned in tunings if tuned.threshold == FIXED_THRESHOLD)
        yield {
            "scenario": name,
            "n": ncc.threshold,
            "alpha95": fixed.criterion.params["alpha"],
            "alpha": tunings[0].criterion.params["alpha"],
            "threshold": tunings[0].threshold,
            "wmad_ncc": setup.error(ncc, test),
            "wmad_ema95": setup.error(fixed, test),
            "wmad_ema": setup.error(tunings[0], test),
        }


def figure1(setup: Setup) -> Iterator[Row]:
    """One learner's answers, true chance and estimates."""
    for name, scenario in setup.chosen("B2").items():
        cohort = simulate(scenario, 100, seed=setup.seed, answers=25)
        # As in the paper, show a learner who masters the topic at about the eighth answer.
        learner = np.abs(cohort.true_moments - 7).argmin()
        sequences, scores = cohort.observed()
        criteria = {
            "moving_average": MovingAverage(window=5),
            "ema": ExponentialMovingAverage(alpha=0.8),
            "bkt": KnowledgeTracing(**(scenario.params if isinstance(scenario, BktLearners) else {})),
        }
        own = sequences.owner == learner
        columns = {
            "attempt": sequences.position[own] + 1,
            "correct": scores[own].astype(int),
            "true_chance": cohort.chances[learner],
        } | {key: Trace(criterion, sequences, scores).estimates[own] for key, criterion in criteria.items()}
        for cells in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield {"scenario": name, **dict(zip(columns, cells, strict=True))}


def figure3(setup: Setup) -> Iterator[Row]:
    """The effort-score graph of N in a row."""
    criterion = ConsecutiveCorrect()
    for name, scenario in setup.chosen("L").items():
        sequences, scores = simulate(scenario, setup.tuning_learners, seed=setup.seed).observed()
        curve = effort_score(Trace(criterion, sequences, scores), scores, criterion.threshold_grid())
        columns = (curve.reached[0].tolist(), curve.effort[0].tolist(), curve.score[0].tolist())
        for run, reached, effort, score in zip(criterion.threshold_grid(), *columns, strict=True):
            yield {
                "scenario": name,
                "n": run,
                "reached": reached,
                "effort": None if np.isnan(effort) else effort,
                "score": None if np.isnan(score) else score,
            }


def sensitivity(setup: Setup) -> Iterator[Row]:
    """The best α at the threshold 0.95, as the weight of an early decision varies."""
    averages = [ExponentialMovingAverage(alpha=step / 100) for step in range(5, 96)]
    for name, scenario in setup.chosen().items():
        cohort = simulate(scenario, setup.tuning_learners, seed=setup.seed)
        values = cohort.correct.T.astype(np.float64)
        moments = np.concatenate([declared_moments(each, values, [FIXED_THRESHOLD]) for each in averages])
        for weight in sorted({*WEIGHTS, setup.weight}):
            errors = wmad(cohort.true_moments, moments, weight)
            alpha = averages[errors.argmin()].params["alpha"]
            yield {"scenario": name, "weight": weight, "alpha": alpha, "wmad": float(errors.min())}


EXPERIMENTS: dict[str, Callable[[Setup], Iterator[Row]]] = {
    experiment.__name__: experiment for experiment in (table2, table3, figure1, figure3, sensitivity)
}
