"""What a course remembers of its past."""

from django.db import models

from mastery_app.models.catalog import Course
from mastery_app.models.fields import KeyField


class FormerKey(models.Model):
    """An erasure is known only by a digest, which holds the key that the course had at the time."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="former_keys")
    key = KeyField()
