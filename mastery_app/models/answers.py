"""The answer log, from which all progress follows."""

from typing import TypeVar

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from mastery_app.models.catalog import Course, Item, Learner
from mastery_app.models.fields import InstantField, KeyField

Row = TypeVar("Row", bound=models.Model)


class Hidden(models.Model):
    """The answers or events with this origin count for nobody: their import is unfinished, or undone."""

    origin = models.CharField(max_length=100, unique=True)
    course = models.ForeignKey(Course, models.CASCADE, related_name="+")
    alive_at = InstantField(null=True)  # the import's last step; none once its answers are to be deleted
    # These three are as in `Import`, whose row may not exist.
    kind = models.CharField(max_length=10)
    format = models.CharField(max_length=40)
    changes = models.JSONField(default=dict)
    made_course = models.BooleanField(default=False)


class Shown(models.Manager[Row]):
    """The rows whose origin is not hidden."""

    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().exclude(origin__in=Hidden.objects.values("origin"))


class Answer(models.Model):
    # The two indexes below begin with these columns; more would only slow writing.
    learner = models.ForeignKey(Learner, models.CASCADE, related_name="answers", db_index=False)
    # Checking it would lock a row that a whole class answers at once, and cost a tenth of an import. Items
    # are deleted only under every learner's lock.
    item = models.ForeignKey(
        Item, models.CASCADE, related_name="answers", db_index=False, db_constraint=False
    )
    key = KeyField(_("key"), null=True)
    score = models.FloatField(_("score"))
    at = InstantField(_("answered at"), null=True)
    graded_at = InstantField(_("graded at"), null=True)
    response_time = models.FloatField(_("response time in seconds"), null=True)
    hints = models.IntegerField(_("hints"), default=0)
    # The components that came with the answer. With none, it counts for all that its item trains.
    named = models.TextField(blank=True, editable=False)
    retracted = models.BooleanField(_("retracted"), default=False)
    origin = models.CharField(_("origin"), max_length=100, blank=True)  # the import or adapter, if any

    objects = Shown["Answer"]()
    everything = models.Manager["Answer"]()

    class Meta:
        verbose_name = _("answer")
        verbose_name_plural = _("answers")
        constraints = [models.UniqueConstraint(fields=["learner", "key"], name="mastery_answer_key")]
        indexes = [models.Index(fields=["item", "learner", "at"], name="mastery_answer_tries")]

    def __str__(self) -> str:
        return self.key or f"#{self.pk}"


class Displaced(models.Model):
    """The key that a hidden answer had, until another answer needed it."""

    answer = models.OneToOneField(Answer, models.CASCADE, primary_key=True, related_name="+")
    key = KeyField()


class Regrade(models.Model):
    """A grade that an answer had before a newer one replaced it."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="regrades")
    score = models.FloatField()
    graded_at = InstantField(null=True)
    replaced_at = models.DateTimeField(default=timezone.now)
    origin = models.CharField(max_length=100, blank=True)  # of the newer grade


class EarlyRetraction(models.Model):
    """A retraction that overtook its answer. Without a learner it holds for everyone in the course."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="+", db_index=False)
    learner = models.ForeignKey(Learner, models.CASCADE, null=True, related_name="early_retractions")
    key = KeyField()

    class Meta:
        indexes = [models.Index(fields=["course", "key"], name="mastery_early_retraction")]


class PendingCall(models.Model):
    """A call that waits for the host's commit or for a lock, or that failed and waits to be tried again.

    It has no constraint, so that adding one inside a host's transaction can never wait for a lock.
    """

    handler = models.CharField(_("handler"), max_length=200, editable=False)
    payload = models.JSONField(editable=False)
    course_key = KeyField(_("course"), blank=True, default="")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+", db_constraint=False
    )
    outside_id = KeyField(_("outside id"), null=True)
    created_at = models.DateTimeField(_("time"), default=timezone.now)
    failures = models.IntegerField(_("failures"), default=0)
    error = models.TextField(_("error"), blank=True)

    is_hurried = False  # a request is waiting for this attempt

    class Meta:
        verbose_name = _("pending call")
        verbose_name_plural = _("pending and failed calls")

    def __str__(self) -> str:
        return f"{self.course_key} #{self.pk}"
