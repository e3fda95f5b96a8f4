"""Courses, what is taught in them, and who takes part."""

from typing import Any, ClassVar, Self, TypeVar

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from mastery_app.models.fields import InstantField, KeyField
from mastery_app.models.rules import Rule

Row = TypeVar("Row", bound=models.Model)


class _Published(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(staged=False)


class Stageable(models.Model):
    """What an unfinished import has created is out of sight, unless another writer comes to need it."""

    staged = models.BooleanField(default=False, db_default=False, editable=False)

    objects: ClassVar[models.Manager[Self]] = _Published()
    everything: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


class Named(models.Model):
    key = KeyField(_("key"), help_text=_("How your site refers to it."))
    name = models.CharField(_("name"), max_length=255, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name or self.key


class _Existing(models.Manager["Course"]):
    def get_queryset(self) -> models.QuerySet["Course"]:
        return super().get_queryset().filter(deleted=False)


class Course(Named):
    family = KeyField(
        _("family"),
        blank=True,
        default="",
        db_index=True,
        help_text=_("Courses with the same family, such as sections and terms, share their evidence."),
    )
    auto_update = models.BooleanField(
        _("update the target’s fit automatically"),
        default=False,
        help_text=_("The nightly run applies a fit that has moved enough to matter. Earned mastery is kept."),
    )
    # Raising it locks the course, and tells the nightly job that its set-up has changed.
    version = models.BigIntegerField(default=0, editable=False)
    # An answer dated between these two was given before the last change of a rule or of items.
    opened_at = InstantField(default=timezone.now)
    changed_at = InstantField(default=0)
    archived = models.BooleanField(_("archived"), default=False, db_default=False)
    # It has given up its key, and is being emptied.
    deleted = models.BooleanField(default=False, db_default=False, editable=False)

    objects = _Existing()
    everything = models.Manager["Course"]()

    class Meta:
        verbose_name = _("course")
        verbose_name_plural = _("courses")
        constraints = [models.UniqueConstraint(fields=["key"], name="mastery_course_key")]
        permissions = [("record_answers", _("Can record and retract answers through the REST API"))]

    def siblings(self) -> "models.QuerySet[Course]":
        """The other courses of its family, the newest first."""
        others = Course.objects.filter(family=self.family).exclude(pk=self.pk).order_by("-pk")
        return others if self.family else others.none()


class Component(Named, Stageable):
    course = models.ForeignKey(Course, models.CASCADE, related_name="components", verbose_name=_("course"))
    description = models.TextField(_("description"), blank=True)
    parent = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="children", verbose_name=_("group")
    )
    position = models.IntegerField(_("position"), default=0, db_default=0)
    # An instructor removed or merged it. The row stays, so that this can be undone.
    removed = models.BooleanField(_("removed"), default=False, db_default=False, editable=False)
    # Names the rule in force, whether its own, the course's or the site's; empty for the built-in one.
    rule_digest = models.CharField(max_length=64, blank=True, editable=False)

    class Meta:
        verbose_name = _("component")
        verbose_name_plural = _("components")
        constraints = [models.UniqueConstraint(fields=["course", "key"], name="mastery_component_key")]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding:
            self.rule_digest = Rule.inherited_digest(self.course_id)
        else:
            # An instance loaded before a rule change must not bring the old rule back.
            kwargs["update_fields"] = kwargs.get("update_fields") or [
                "key",
                "name",
                "description",
                "parent",
                "position",
            ]
        super().save(*args, **kwargs)


class Item(Named, Stageable):
    course = models.ForeignKey(Course, models.CASCADE, related_name="items", verbose_name=_("course"))
    components: "models.ManyToManyField[Component, Tag]" = models.ManyToManyField(
        Component, through="Tag", related_name="items", verbose_name=_("components")
    )
    named = models.TextField(blank=True, editable=False)  # all that its answers name, as in `Answer.named`
    pinned = models.BooleanField(
        _("components set by hand"),
        default=False,
        help_text=_("Every answer counts for exactly these components, whichever it named itself."),
    )
    voided = models.BooleanField(_("voided"), default=False)

    class Meta:
        verbose_name = _("item")
        verbose_name_plural = _("items")
        constraints = [models.UniqueConstraint(fields=["course", "key"], name="mastery_item_key")]


class Tag(models.Model):
    """Says that an item trains a component now. Only `catalog.tags` writes these."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="tags", db_index=False)
    component = models.ForeignKey(Component, models.CASCADE, related_name="tags")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "component"], name="mastery_tag")]


class Learner(Stageable):
    """One person in one course: a user of the host, an id from an imported file, or both."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="learners", verbose_name=_("course"))
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="mastery_learners"
    )
    outside_id = KeyField(_("outside id"), null=True, blank=True)
    name = models.CharField(
        _("name"),
        max_length=255,
        blank=True,
        default="",
        db_default="",
        help_text=_("As an imported file gave it."),
    )
    cohort = KeyField(_("cohort"), blank=True, default="")
    enrolled = models.BooleanField(_("enrolled"), default=True)
    # Raising it locks the learner, and tells the nightly job that their answers have changed.
    version = models.BigIntegerField(default=0, editable=False)
    # Their stored progress is out of date on the components that the course's `Refold` rows name.
    behind = models.BooleanField(default=False, db_default=False, editable=False)

    class Meta:
        verbose_name = _("learner")
        verbose_name_plural = _("learners")
        constraints = [
            models.UniqueConstraint(fields=["course", "user"], name="mastery_learner_user"),
            models.UniqueConstraint(fields=["course", "outside_id"], name="mastery_learner_outside_id"),
        ]

    def __str__(self) -> str:
        return str(self.user.get_username() if self.user else self.outside_id)

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:  # an instance loaded before a change must not pass for up to date
            editable = [f.name for f in self._meta.concrete_fields if f.editable and not f.primary_key]
            kwargs["update_fields"] = kwargs.get("update_fields") or editable
        super().save(*args, **kwargs)


class Instructor(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="instructors", verbose_name=_("course"))
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="mastery_instructors")
    may_change_rules = models.BooleanField(_("may change rules"), default=False)

    class Meta:
        verbose_name = _("instructor")
        verbose_name_plural = _("instructors")
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="mastery_instructor")]

    def __str__(self) -> str:
        return str(self.user.get_username())
