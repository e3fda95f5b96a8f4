"""Where each learner stands, and the recorded facts that answers alone would not give."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from mastery_app.models.audit import Action
from mastery_app.models.catalog import Component, Learner
from mastery_app.models.fields import InstantField


class Progress(models.Model):
    """A stored `core.row.ProgressRow`. A replay replaces these rows, so nothing may point at one."""

    class Source(models.TextChoices):
        EARNED = "earned", _("Earned under the current rule")
        KEPT = "kept", _("Earned under an earlier rule")
        GRANTED = "granted", _("Granted by an instructor")

    learner = models.ForeignKey(Learner, models.CASCADE, related_name="progress", db_index=False)
    component = models.ForeignKey(Component, models.CASCADE, related_name="progress", db_index=False)
    attempts = models.IntegerField(_("attempts"))
    state = models.BinaryField()
    estimate = models.FloatField(_("estimate"))
    peak = models.FloatField()
    mastered = models.BooleanField(_("mastered"))
    mastered_at = InstantField(_("mastered at"), null=True)
    source = models.CharField(max_length=10, choices=Source, blank=True)
    last_at = InstantField(_("last answer"), null=True)
    horizon = InstantField(null=True)
    restarted_at = InstantField(null=True)

    class Meta:
        verbose_name = _("progress")
        verbose_name_plural = _("progress")
        constraints = [models.UniqueConstraint(fields=["learner", "component"], name="mastery_progress")]
        indexes = [models.Index(fields=["component", "mastered", "learner"], name="mastery_progress_class")]


class Override(models.Model):
    """Holds until its action is undone. Overrides take effect in the order of their ids."""

    class Kind(models.TextChoices):
        KEPT = "kept", _("Mastery kept from an earlier rule")
        GRANTED = "granted", _("Mastery granted")
        REVOKED = "revoked", _("Mastery revoked")  # only an answer after `at` can earn it again
        RESTARTED = "restarted", _("Restarted")  # answers up to `at` no longer count

    learner = models.ForeignKey(Learner, models.CASCADE, related_name="overrides")
    component = models.ForeignKey(Component, models.CASCADE, related_name="overrides")
    kind = models.CharField(max_length=10, choices=Kind)
    at = InstantField(null=True)  # for kept mastery, when it was earned
    action = models.ForeignKey(Action, models.CASCADE, related_name="overrides")
