"""Long work that a page hands to a worker."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from mastery_app.models.catalog import Course
from mastery_app.models.fields import InstantField


class Job(models.Model):
    class Status(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")

    title = models.CharField(_("job"), max_length=255)
    handler = models.CharField(max_length=200, editable=False)
    payload = models.JSONField(default=dict, editable=False)
    course = models.ForeignKey(Course, models.CASCADE, null=True, related_name="jobs")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.WAITING)
    share_done = models.FloatField(default=0)
    message = models.TextField(_("outcome"), blank=True)
    created_at = models.DateTimeField(_("submitted"), default=timezone.now)
    finished_at = models.DateTimeField(_("finished"), null=True)

    class Meta:
        verbose_name = _("background job")
        verbose_name_plural = _("background jobs")

    def __str__(self) -> str:
        return self.title


class Lease(models.Model):
    """Work that a process has begun. It renews the lease while it lives, and deletes it at the end."""

    name = models.CharField(max_length=100, unique=True)
    attempts = models.IntegerField(default=1)
    renewed_at = InstantField()
