"""What a rule change did to learners, so that reverting it can put them back."""

from django.db import models

from mastery_app.models.audit import Action
from mastery_app.models.catalog import Component, Learner
from mastery_app.models.fields import InstantField


class Windfall(models.Model):
    """Mastery that came from a rule change itself, with no new answer."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="windfalls")
    learner = models.ForeignKey(Learner, models.CASCADE, related_name="windfalls")
    component = models.ForeignKey(Component, models.CASCADE, related_name="+")


class ShelvedOverride(models.Model):
    """The `Override` by which an earlier change kept mastery, set aside by a change that keeps none."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="shelved_overrides")
    learner = models.ForeignKey(Learner, models.CASCADE, related_name="shelved_overrides")
    component = models.ForeignKey(Component, models.CASCADE, related_name="+")
    at = InstantField(null=True)
    kept_by = models.ForeignKey(Action, models.CASCADE, related_name="+")
    override_id = models.BigIntegerField()  # overrides take effect in the order of their ids
