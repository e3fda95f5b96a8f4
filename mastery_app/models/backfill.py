"""What adapters must remember."""

from django.db import models

from mastery_app.models.answers import Answer


class Withdrawal(models.Model):
    """Marks an answer as retracted only because the host no longer has it."""

    answer = models.OneToOneField(Answer, models.CASCADE, primary_key=True, related_name="withdrawal")
