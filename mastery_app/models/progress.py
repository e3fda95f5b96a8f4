"""Where each learner stands: a cache of the fold over answers and changes."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from mastery_app.models.catalog import Component, Learner
from mastery_app.models.fields import InstantField


class Progress(models.Model):
    """A stored `core.progress.ProgressRow`. A fold replaces these rows, so nothing may point at one."""

    learner = models.ForeignKey(Learner, models.CASCADE, related_name="progress", db_index=False)
    # Checking it would cost a tenth of a fold on PostgreSQL. A component is deleted under its course's locks.
    component = models.ForeignKey(
        Component, models.CASCADE, related_name="progress", db_index=False, db_constraint=False
    )
    attempts = models.IntegerField(_("attempts"))
    state = models.BinaryField()
    estimate = models.FloatField(_("estimate"))
    peak = models.FloatField()
    mastered = models.BooleanField(_("mastered"))
    mastered_at = InstantField(_("mastered at"), null=True)
    source = models.CharField(max_length=10, blank=True)  # a `core.mastery.Source`
    missed = models.SmallIntegerField(default=0)
    since_mastery = models.SmallIntegerField(default=0)
    concern = models.CharField(max_length=10, blank=True, default="")  # a `core.concerns.Concern`
    stuck_since = InstantField(null=True)
    last_at = InstantField(_("last answer"), null=True)
    horizon = InstantField(null=True)
    restarted_at = InstantField(null=True)
    retried = models.BinaryField(default=b"")

    class Meta:
        verbose_name = _("progress")
        verbose_name_plural = _("progress")
        constraints = [models.UniqueConstraint(fields=["learner", "component"], name="mastery_progress")]
        indexes = [
            models.Index(
                fields=["component", "mastered", "concern", "learner"], name="mastery_progress_class"
            )
        ]
