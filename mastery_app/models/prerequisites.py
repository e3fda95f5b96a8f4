"""Which components build on which."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from mastery_app.models.catalog import Component


class Prerequisite(models.Model):
    """`catalog.prerequisites` keeps these within one course and free of cycles."""

    component = models.ForeignKey(Component, models.CASCADE, related_name="prerequisites", db_index=False)
    required = models.ForeignKey(
        Component, models.CASCADE, related_name="required_by", verbose_name=_("builds on")
    )

    class Meta:
        verbose_name = _("prerequisite")
        verbose_name_plural = _("prerequisites")
        constraints = [models.UniqueConstraint(fields=["component", "required"], name="mastery_prerequisite")]

    def __str__(self) -> str:
        return str(self.required)
