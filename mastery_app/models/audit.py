"""Who changed what, when and why."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Action(models.Model):
    class Kind(models.TextChoices):
        RULE = "rule", _("Rule changed")
        TAG = "tag", _("Items tagged")
        GRANT = "grant", _("Mastery granted")
        REVOKE = "revoke", _("Mastery revoked")
        RESTART = "restart", _("Component restarted")
        VOID = "void", _("Item voided")

    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    course = models.ForeignKey("Course", models.CASCADE, null=True, related_name="actions")
    learner = models.ForeignKey("Learner", models.CASCADE, null=True, related_name="actions")
    component = models.ForeignKey("Component", models.CASCADE, null=True, related_name="actions")
    item = models.ForeignKey("Item", models.CASCADE, null=True, related_name="actions")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField(_("reason"), blank=True)
    details = models.JSONField(default=dict)  # never names a learner, so that erasing one is a cascade
    created_at = models.DateTimeField(_("time"), default=timezone.now)
    undone_at = models.DateTimeField(_("undone"), null=True)
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")

    def __str__(self) -> str:
        return self.get_kind_display()
