"""Forms that have been carried out."""

from django.db import models
from django.utils import timezone

from mastery_app.models.changes import Action
from mastery_app.models.jobs import Job


class Submission(models.Model):
    """Lets a form that arrives twice act once, and be answered alike. It is kept for a day."""

    digest = models.CharField(max_length=64, unique=True)
    has_token = models.BooleanField(default=True)
    url = models.TextField(blank=True)
    message = models.TextField(blank=True)
    action = models.ForeignKey(Action, models.CASCADE, null=True, related_name="submissions")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
