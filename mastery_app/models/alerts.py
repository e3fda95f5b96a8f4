"""Who was stuck when a report was computed."""

from django.db import models

from mastery_app.models.catalog import Component, Learner
from mastery_app.models.reports import StepResult


class Alert(models.Model):
    """Kept so that `learner_stuck` goes out only once. Who is stuck now is in `Progress`."""

    result = models.ForeignKey(StepResult, models.CASCADE, related_name="alerts", db_index=False)
    learner = models.ForeignKey(Learner, models.CASCADE, related_name="alerts", db_index=False)
    component = models.ForeignKey(Component, models.CASCADE, related_name="alerts", db_index=False)
    # Microseconds, and never null, because databases disagree on where nulls sort.
    recency = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["result", "recency", "id"], name="mastery_alert_recent"),
            models.Index(fields=["learner", "result"], name="mastery_alert_learner"),
            models.Index(fields=["component", "result", "recency"], name="mastery_alert_component"),
        ]
