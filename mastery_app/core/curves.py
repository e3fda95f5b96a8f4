"""One component's effort-score curve: as observed, corrected for those who stopped, and with 95% bands."""

from functools import cache
from math import isnan
from typing import Any

import numpy as np

from mastery_app.core.advice import ENOUGH_SEEN
from mastery_app.core.arrays import Floats
from mastery_app.core.criteria import Criterion
from mastery_app.core.effort_score import effort_score, thresholds_of
from mastery_app.core.forecast import Forecast, standard_error
from mastery_app.core.rule import MasteryRule
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Trace

RESAMPLES = 400
# Learners are split into this many lots and the lots are resampled, so a large class costs no more.
LOTS = 256
FEWEST_FOR_A_BAND = 5
Z_95 = 1.96
# The standard error, as a share of the figure, that comes from simulating a limited class, at its largest.
SIMULATION_NOISE = {"effort": 0.005, "score": 0.001}
LIMITS = {"effort": (1, np.inf), "score": (0, 1)}


def curve(answers: Sample, rule: MasteryRule, forecast: Forecast | None, price: float) -> dict[str, Any]:
    """`answers` is one shuffled group."""
    thresholds = thresholds_of(rule)
    columns = _observed(answers, rule.criterion, thresholds) | _corrected(
        forecast, rule.criterion, thresholds, price
    )
    points = [
        {name: None if isnan(cell) else cell for name, cell in zip(columns, cells, strict=True)}
        for cells in zip(*(column.round(9).tolist() for column in columns.values()), strict=True)
    ]
    for point, threshold in zip(points, thresholds.tolist(), strict=True):
        point |= {"threshold": threshold, "thin": (point["scored"] or 0) < ENOUGH_SEEN}
    return {
        "criterion": rule.criterion.name,
        "params": dict(rule.criterion.params),
        "threshold": rule.threshold,
        "learners": len(answers.sequences),
        "answers": len(answers.scores),
        "model": forecast.model if forecast else None,
        "thin_from": next((point["threshold"] for point in points if point["thin"]), None),
        "points": points,
    }


@cache
def _resample_weights() -> Floats:
    """The Bayesian bootstrap: unlike drawing with replacement, it never leaves a point without learners.

    The resamples come in stacks, because one large product would wake BLAS's threads and leave them spinning.
    """
    return np.random.default_rng(0).exponential(size=(RESAMPLES // 20, 20, LOTS))


def _observed(answers: Sample, criterion: Criterion, thresholds: Floats) -> dict[str, Any]:
    trace = Trace(criterion, answers.sequences, answers.values, answers.difficulties)
    weights = _resample_weights()[:, :, : len(answers.sequences) or 1]
    dealt = np.arange(len(answers.sequences)) % LOTS
    lots = effort_score(trace, answers.scores, thresholds, dealt, weights.shape[2])
    columns: dict[str, Any] = {"reached": lots.reached.sum(axis=0), "scored": lots.scored.sum(axis=0)}
    for name, means, counts, learners in (
        ("effort", lots.effort, lots.reached, columns["reached"]),
        ("score", lots.score, lots.followed, columns["scored"]),
    ):
        totals, defined = np.where(counts > 0, means, 0) * counts, np.where(learners > 0, 1, np.nan)
        columns[name] = totals.sum(axis=0) / (counts.sum(axis=0) * defined)
        resampled = (weights @ totals) / (weights @ counts.astype(np.float64) * defined)
        resampled = np.sort(resampled.reshape(RESAMPLES, -1), axis=0)
        band = resampled[[RESAMPLES // 40, -1 - RESAMPLES // 40]]
        columns[f"{name}_low"], columns[f"{name}_high"] = np.where(
            learners >= FEWEST_FOR_A_BAND, band, np.nan
        )
    return columns


def _corrected(
    forecast: Forecast | None, criterion: Criterion, thresholds: Floats, price: float
) -> dict[str, Floats]:
    """The line follows the likelier model. The band covers every model that the answers leave open."""
    expected, noise = (forecast.expect(criterion, thresholds), forecast.noise) if forecast else ([], 1)
    unknown = np.full(len(thresholds), np.nan)
    columns = {
        "reached_corrected": expected[0][0].reached[:, 0] if expected else unknown,
        "utility": expected[0][0].utility(price)[:, 0] if expected else unknown,
    }
    for name, limits in LIMITS.items():
        lines = [getattr(likeliest, name)[:, 0] for likeliest, _ in expected] or [unknown]
        errors = [standard_error(getattr(variants, name)) for _, variants in expected] or [unknown]
        margins = Z_95 * np.hypot(errors, SIMULATION_NOISE[name] * noise * np.array(lines))
        columns[f"{name}_corrected"] = lines[0]
        columns[f"{name}_corrected_low"] = np.subtract(lines, margins).min(axis=0).clip(*limits)
        columns[f"{name}_corrected_high"] = np.add(lines, margins).max(axis=0).clip(*limits)
    return columns
