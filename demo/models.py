"""The LMS's own tables. They know nothing of django-mastery."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class Topic(models.Model):
    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=100)
    lesson = models.TextField()

    class Meta:
        ordering = ["pk"]
        permissions = [("teach", "Can see the link to the class reports")]

    def __str__(self) -> str:
        return self.title


class Question(models.Model):
    topic = models.ForeignKey(Topic, models.CASCADE, related_name="questions")
    text = models.CharField(max_length=200)
    choices = models.JSONField()
    answer = models.CharField(max_length=20)

    def __str__(self) -> str:
        return self.text


class Attempt(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="attempts")
    question = models.ForeignKey(Question, models.CASCADE, related_name="attempts")
    given = models.CharField(max_length=20)
    correct = models.BooleanField()
    shown_at = models.DateTimeField()
    answered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        # A form that is sent twice is one attempt.
        constraints = [models.UniqueConstraint(fields=["user", "question", "shown_at"], name="demo_attempt")]

    def __str__(self) -> str:
        return f"{self.question} {self.given}"
