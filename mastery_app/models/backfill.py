"""What adapters must remember."""

from django.db import models
from django.utils import timezone

from mastery_app.models.answers import Answer
from mastery_app.models.fields import InstantField, KeyField


class Withdrawal(models.Model):
    """Marks an answer as retracted only because the host no longer has it."""

    answer = models.OneToOneField(Answer, models.CASCADE, primary_key=True, related_name="withdrawal")


class Backfill(models.Model):
    """A backfill that has not finished, and how far it has come."""

    adapter = KeyField(unique=True, max_length=100)
    last_row = models.JSONField(null=True)
    rows = models.BigIntegerField(default=0)
    failures = models.BigIntegerField(default=0)
    noted_at = InstantField(default=timezone.now)


class AnswerIds(models.Model):
    """Some of the answers that counted when a backfill began, or that it has since found in the host."""

    backfill = models.ForeignKey(Backfill, models.CASCADE, related_name="answer_ids")
    found = models.BooleanField()
    ids = models.BinaryField()  # 64-bit integers


class Lookout(models.Model):
    """How far the night has searched an adapter's rows for answers that never reached us."""

    adapter = KeyField(unique=True, max_length=100)
    checked_at = InstantField()
    last_row = models.BigIntegerField(null=True)  # if the rows are numbered


class Erasure(models.Model):
    """Keeps what was erased from coming back. It holds a digest in place of a name."""

    digest = models.CharField(max_length=64, unique=True)
    at = InstantField()
