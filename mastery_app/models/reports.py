"""Nightly runs and what they publish."""

from datetime import datetime, timedelta

from django.db import models
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from mastery_app.models.catalog import Course

# For an app of ours that keeps figures beyond their report. It carries `course` and `since`, and is sent
# inside the transaction of the change.
figures_disowned = Signal()


class StepResult(models.Model):
    """What one step made of one state of a course. Later reports share it while nothing changes."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="+")
    step = models.CharField(max_length=200)  # the step's name
    fingerprint = models.CharField(max_length=64, blank=True)  # empty: holds for one night only
    complete = models.BooleanField(default=False)


class Part(models.Model):
    """A share of a step that any worker can do."""

    result = models.ForeignKey(StepResult, models.CASCADE, related_name="parts")
    argument = models.JSONField(null=True)
    done = models.BooleanField(default=False)


class Section(models.Model):
    """Figures for a page or a table. It names no learner: what does has a table with a key to `Learner`."""

    result = models.ForeignKey(StepResult, models.CASCADE, related_name="sections", db_index=False)
    name = models.CharField(max_length=60)
    key = models.CharField(max_length=60, blank=True)  # such as a component's id
    data = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["result", "name", "key"], name="mastery_section")]


class Report(models.Model):
    """One nightly run over one course. Readers see it only once it is published."""

    class Status(models.TextChoices):
        RUNNING = "running", _("Running")
        PUBLISHED = "published", _("Published")
        FAILED = "failed", _("Failed")

    course = models.ForeignKey(Course, models.CASCADE, related_name="reports", verbose_name=_("course"))
    # The lease: set while running, and unique, so that a course has one run at a time.
    running_for = models.OneToOneField(Course, models.CASCADE, null=True, related_name="+", editable=False)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.RUNNING)
    started_at = models.DateTimeField(_("started"), default=timezone.now)
    finished_at = models.DateTimeField(_("finished"), null=True)
    error = models.TextField(_("error"), blank=True)
    outdated = models.BooleanField(_("outdated"), default=False, editable=False)
    results = models.ManyToManyField(StepResult, related_name="reports", editable=False)

    STALE_AFTER = timedelta(hours=36)

    class Meta:
        verbose_name = _("nightly run")
        verbose_name_plural = _("nightly runs")

    def __str__(self) -> str:
        return f"{self.course} #{self.pk}"

    @classmethod
    def outdate(cls, course: Course, *, since: datetime | None = None) -> None:
        """Data that the course's reports rest on has been removed. Hold the course's lock.

        Give `since` where the data should never have been there, as for an undone import: it is when the
        data came. The course scores kept from then on are deleted.
        """
        cls.objects.filter(course=course, outdated=False).exclude(status=cls.Status.FAILED).update(
            outdated=True
        )
        if since is not None:
            figures_disowned.send(cls, course=course, since=since)

    @property
    def seconds(self) -> float:
        """How long it took, or has taken so far."""
        return max(((self.finished_at or timezone.now()) - self.started_at).total_seconds(), 0)

    @property
    def is_stale(self) -> bool:
        return timezone.now() - self.started_at > self.STALE_AFTER
