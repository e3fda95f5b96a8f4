"""What learners did and were advised to do.

No key here is a database constraint. On MySQL, checking one would lock the learner, and so hold up answers.
"""

from django.db import models
from django.utils.translation import gettext_lazy as _

from course_metrics.core.event_types import EventType
from course_metrics.models.outline import Slide, Unit
from mastery_app.models import Learner
from mastery_app.models.answers import Shown
from mastery_app.models.fields import InstantField


class Clickstream(models.Model):
    """One row for each learner who has events, recommendations or external values."""

    learner = models.OneToOneField(
        Learner, models.CASCADE, primary_key=True, related_name="clickstream", db_constraint=False
    )
    # Raising it locks those rows of the learner's, and tells the nightly job that they have changed.
    version = models.BigIntegerField(default=0)
    # For the endpoint's rate limit: the minute (since 1970) of its last request, and that minute's load.
    minute = models.BigIntegerField(default=0)
    load = models.IntegerField(default=0)
    # Microseconds that were last added to a browser's times.
    clock_error = models.BigIntegerField(null=True)
    # Whether nothing has been written since a login or logout, so that another can change no figure.
    at_rest = models.BooleanField(default=False)
    # When our own logic last found that they had finished the course, and its last unit then.
    finished_at = InstantField(null=True)
    finished_with = models.ForeignKey(
        Unit, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )


class Event(models.Model):
    """Added, and never changed."""

    learner = models.ForeignKey(
        Learner, models.CASCADE, related_name="events", db_index=False, db_constraint=False
    )
    key = models.BigIntegerField()  # a digest of the sender's id, which keeps the index small
    at = InstantField(_("time"))
    type = models.SmallIntegerField(
        _("type"), choices=[(kind.value, kind.name.lower()) for kind in EventType]
    )
    tab = models.BigIntegerField(default=0)  # a digest of the tab's id; 0 for none
    slide = models.ForeignKey(
        Slide, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    unit = models.ForeignKey(
        Unit, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    position = models.FloatField(null=True)  # seconds into a video; for a seek, where it came from
    seek_to = models.FloatField(null=True)
    origin = models.CharField(_("origin"), max_length=100, blank=True)  # the import, if any

    objects = Shown["Event"]()
    everything = models.Manager["Event"]()

    class Meta:
        verbose_name = _("event")
        verbose_name_plural = _("events")
        constraints = [models.UniqueConstraint(fields=["learner", "key"], name="course_metrics_event_key")]


class Recommendation(models.Model):
    learner = models.ForeignKey(
        Learner, models.CASCADE, related_name="recommendations", db_index=False, db_constraint=False
    )
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="+", db_constraint=False)
    # Where our own logic made it: the unit that the learner had just finished.
    after = models.ForeignKey(
        Unit, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    at = InstantField(_("time"))

    class Meta:
        verbose_name = _("recommendation")
        verbose_name_plural = _("recommendations")
        constraints = [
            models.UniqueConstraint(fields=["learner", "at", "unit"], name="course_metrics_advice_key")
        ]
