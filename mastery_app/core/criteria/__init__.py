"""Mastery criteria: each is one step over arrays of learners."""

from mastery_app.core.criteria.averages import (
    ConsecutiveCorrect,
    ExponentialMovingAverage,
    MovingAverage,
    WeightedAverage,
)
from mastery_app.core.criteria.base import PAPER_THRESHOLDS, PASS_MARK, Criterion
from mastery_app.core.criteria.learner_models import Elo, KnowledgeTracing, PerformanceFactors
from mastery_app.core.parameters import Choice, Number

BUILT_IN: tuple[type[Criterion], ...] = (
    ExponentialMovingAverage,
    ConsecutiveCorrect,
    MovingAverage,
    WeightedAverage,
    KnowledgeTracing,
    PerformanceFactors,
    Elo,
)

__all__ = [
    "BUILT_IN",
    "PAPER_THRESHOLDS",
    "PASS_MARK",
    "Choice",
    "ConsecutiveCorrect",
    "Criterion",
    "Elo",
    "ExponentialMovingAverage",
    "KnowledgeTracing",
    "MovingAverage",
    "Number",
    "PerformanceFactors",
    "WeightedAverage",
]
