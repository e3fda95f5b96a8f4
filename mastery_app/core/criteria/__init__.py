"""Mastery criteria: each is one step over arrays of learners."""

from mastery_app.core.criteria import canvas
from mastery_app.core.criteria.averages import (
    ConsecutiveCorrect,
    CorrectOfLatest,
    ExponentialMovingAverage,
    MovingAverage,
    WeightedAverage,
)
from mastery_app.core.criteria.base import PAPER_THRESHOLDS, PASS_MARK, Criterion
from mastery_app.core.criteria.calibrated import Calibrated
from mastery_app.core.criteria.learner_models import Elo, KnowledgeTracing, PerformanceFactors
from mastery_app.core.parameters import Choice, Number

BUILT_IN: tuple[type[Criterion], ...] = (
    ExponentialMovingAverage,
    ConsecutiveCorrect,
    CorrectOfLatest,
    MovingAverage,
    WeightedAverage,
    KnowledgeTracing,
    PerformanceFactors,
    Elo,
    Calibrated,
    *dict.fromkeys(canvas.METHODS.values()),
)

__all__ = [
    "BUILT_IN",
    "PAPER_THRESHOLDS",
    "PASS_MARK",
    "Calibrated",
    "Choice",
    "ConsecutiveCorrect",
    "CorrectOfLatest",
    "Criterion",
    "Elo",
    "ExponentialMovingAverage",
    "KnowledgeTracing",
    "MovingAverage",
    "Number",
    "PerformanceFactors",
    "WeightedAverage",
]
