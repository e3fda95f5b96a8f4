"""How a course is scored, and what the nightly job keeps for it."""

from math import isnan
from typing import Any

from django.db import models

from mastery_app.models import Course, Learner, StepResult
from mastery_app.models.fields import InstantField


class ScoreChoices(models.Model):
    """The instructor's choices. Without a row, every quantity and unit counts alike."""

    course = models.OneToOneField(Course, models.CASCADE, related_name="score_choices")
    weights = models.JSONField(default=dict)  # by quantity; 1 where none is given
    balance = models.FloatField(null=True)  # the paper's dial, or `core.metric.RESULTS_ALONE`
    skipped_units = models.JSONField(default=list)  # keys


class NightlyScore(models.Model):
    """Kept after its report has been pruned, for trends and for comparing runs of a course."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="nightly_scores", db_index=False)
    day = models.DateField()
    learners = models.IntegerField()
    score = models.FloatField()
    low = models.FloatField()
    high = models.FloatField()
    efficacy = models.FloatField()
    consistency = models.FloatField()
    basis = models.JSONField()  # what went into it: only scores with the same basis compare

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "day"], name="course_metrics_score_day")]


class LearnerMeasurements(models.Model):
    """One learner's rows of each table in `core.measurements.Measurements`, as bytes.

    The report's `LAYOUT` section names their columns.
    """

    LAYOUT = "metrics-layout"

    result = models.ForeignKey(StepResult, models.CASCADE, related_name="+")
    learner = models.ForeignKey(Learner, models.CASCADE, related_name="measurements")
    learners = models.BinaryField()
    units = models.BinaryField()
    reading = models.BinaryField()
    visits = models.BinaryField()
    recommended = models.BinaryField()

    def readable(self) -> dict[str, list[dict[str, Any]]]:
        """The same rows with their columns' names, for a learner who asks for their data."""
        import numpy as np

        layout: Any = self.result.sections.get(name=self.LAYOUT).data
        tables = {}
        for name, columns in layout.items():
            rows = np.frombuffer(getattr(self, name), dtype=[tuple(column) for column in columns]).tolist()
            tables[name] = [
                {column: cell for (column, _type), cell in zip(columns, row, strict=True) if not isnan(cell)}
                for row in rows
            ]
        return tables


class FoldedEvents(models.Model):
    """What remains of a learner's events up to `until`, once retention has deleted them."""

    learner = models.OneToOneField(Learner, models.CASCADE, related_name="folded_events")
    until = InstantField()
    stays = models.JSONField()  # rows of `core.timeline.STAY`: totals for each visit and slide
    carried = models.JSONField()  # rows of `core.timeline.EVENT`: what the open tabs were showing
