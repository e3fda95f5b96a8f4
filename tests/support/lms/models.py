"""Models of a make-believe host, for testing adapters."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class Attempt(models.Model):
    """One row per answer, graded in place."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True)
    course = models.CharField(max_length=50, default="alg")
    question = models.CharField(max_length=50)
    points = models.FloatField(null=True)
    out_of = models.FloatField(default=1)
    at = models.DateTimeField(default=timezone.now)

    topic = "fractions"


class PracticeAttempt(Attempt):
    class Meta:
        proxy = True


class Grade(models.Model):
    """A new row for each grade and regrade of an attempt."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="grades")
    correctness = models.FloatField(null=True)
    at = models.DateTimeField(default=timezone.now)


class GroupWork(models.Model):
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="group_work")
    exercise = models.CharField(max_length=50)
    score = models.FloatField(null=True)


class Sitting(models.Model):
    """All the answers of a quiz in one row, which is deleted when the quiz ends."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    results = models.JSONField(default=dict)


class Appeal(models.Model):
    """Points at a row of ours, and wants to outlive it."""

    answer = models.ForeignKey("mastery_app.Answer", models.SET_NULL, null=True, related_name="+")
