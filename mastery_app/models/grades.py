"""What counts towards a course's grade, and what the host has been told of it."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from mastery_app.models.catalog import Component, Course
from mastery_app.models.fields import InstantField, KeyField


class Weight(models.Model):
    """A component without one does not count. Only `changes.weights` writes these."""

    component = models.OneToOneField(Component, models.CASCADE, primary_key=True, related_name="weight")
    course = models.ForeignKey(Course, models.CASCADE, related_name="weights")
    value = models.FloatField(_("weight"))


class GradeNotice(models.Model):
    """One step of telling the host a person's grade, or without a person everybody's.

    It names the person as the host does, so it outlasts a learner whose import is undone. It has no
    constraint, so that adding one inside a host's transaction can never wait for a lock.
    """

    class State(models.TextChoices):
        DUE = "due"  # the grade may have changed
        AGAIN = "again"  # to be sent even if it has not
        SENDING = "sending"  # by a process that may since have died
        FAILED = "failed"
        SENT = "sent"

    course = models.ForeignKey(Course, models.CASCADE, related_name="+", db_constraint=False, db_index=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+", db_constraint=False
    )
    outside_id = KeyField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.DUE)
    fraction = models.FloatField(null=True)
    hidden = models.BooleanField(default=False)
    batch = models.BigIntegerField(null=True)  # by which a sender knows its own rows
    at = InstantField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["course", "user"], name="mastery_notice_user"),
            models.Index(fields=["course", "outside_id"], name="mastery_notice_outside_id"),
        ]
