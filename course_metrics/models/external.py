"""Quantities that the host measures, such as points or forum posts."""

from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from mastery_app.models import Course, Learner
from mastery_app.models.fields import InstantField, KeyField


class ExternalQuantity(models.Model):
    class Category(models.TextChoices):
        BEHAVIOURAL = "behavioural", _("Behavioural")
        PERFORMANCE = "performance", _("Performance")
        NAVIGATION = "navigation", _("Navigation")

    SMALLEST_MAXIMUM = 1e-6

    course = models.ForeignKey(
        Course, models.CASCADE, related_name="external_quantities", verbose_name=_("course")
    )
    key = KeyField(_("key"), help_text=_("How your site refers to it."))
    label = models.CharField(_("label"), max_length=255, blank=True)
    category = models.CharField(_("category"), max_length=20, choices=Category, default=Category.PERFORMANCE)
    maximum = models.FloatField(
        _("maximum"),
        null=True,
        blank=True,
        validators=[MinValueValidator(SMALLEST_MAXIMUM)],
        help_text=_("The value that counts as full marks. Empty means the largest that anyone has."),
    )

    class Meta:
        verbose_name = _("external quantity")
        verbose_name_plural = _("external quantities")
        constraints = [models.UniqueConstraint(fields=["course", "key"], name="course_metrics_quantity_key")]

    def __str__(self) -> str:
        return self.label or self.key


class ExternalValue(models.Model):
    learner = models.ForeignKey(
        Learner, models.CASCADE, related_name="external_values", db_index=False, db_constraint=False
    )
    quantity = models.ForeignKey(ExternalQuantity, models.CASCADE, related_name="+", db_constraint=False)
    value = models.FloatField(_("value"))
    at = InstantField(_("time"))  # the newest value wins, whatever order they arrive in

    class Meta:
        constraints = [models.UniqueConstraint(fields=["learner", "quantity"], name="course_metrics_value")]
