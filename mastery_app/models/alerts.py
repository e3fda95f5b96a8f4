"""Learners who need help."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from mastery_app.models.catalog import Component, Learner
from mastery_app.models.reports import StepResult


class Alert(models.Model):
    """A learner whom a nightly run found stuck. Mastery or a restart since then outdates it."""

    class Reason(models.TextChoices):
        WHEEL_SPINNING = "wheel_spinning", _("No three correct in a row in the latest ten answers")
        PLATEAU = "plateau", _("More of the same questions is unlikely to change anything")

    result = models.ForeignKey(StepResult, models.CASCADE, related_name="alerts", db_index=False)
    learner = models.ForeignKey(Learner, models.CASCADE, related_name="alerts", db_index=False)
    component = models.ForeignKey(Component, models.CASCADE, related_name="alerts", db_index=False)
    reason = models.CharField(max_length=20, choices=Reason)
    attempts = models.IntegerField()
    correct = models.IntegerField()
    # Microseconds, and never null, because databases disagree on where nulls sort.
    recency = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["result", "recency", "id"], name="mastery_alert_recent"),
            models.Index(fields=["learner", "result"], name="mastery_alert_learner"),
            models.Index(fields=["component", "result", "recency"], name="mastery_alert_component"),
        ]
