from course_metrics.models.events import Clickstream, Event, Recommendation
from course_metrics.models.external import ExternalQuantity, ExternalValue
from course_metrics.models.outline import AdaptivePath, Holiday, QuizItem, Slide, Unit
from course_metrics.models.results import FoldedEvents, LearnerMeasurements, NightlyScore, ScoreChoices

__all__ = [
    "AdaptivePath",
    "Clickstream",
    "Event",
    "ExternalQuantity",
    "ExternalValue",
    "FoldedEvents",
    "Holiday",
    "LearnerMeasurements",
    "NightlyScore",
    "QuizItem",
    "Recommendation",
    "ScoreChoices",
    "Slide",
    "Unit",
]
