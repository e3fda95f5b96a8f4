"""The history of changes: who changed what, when and why, and what that did."""

from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from mastery_app.core.training import named_ids
from mastery_app.models.fields import InstantField


class Action(models.Model):
    """One change, in force or undone. Without a course, it is about the site or about several."""

    class Kind(models.TextChoices):
        RULE = "rule", _("Rule changed")
        TAG = "tag", _("Questions tagged")
        MERGE = "merge", _("Topics merged")
        REMOVE = "remove", _("Topics removed")
        GRANT = "grant", _("Mastery granted")
        REVOKE = "revoke", _("Mastery revoked")
        RESTART = "restart", _("Topic restarted")
        VOID = "void", _("Question voided")
        GRADING = "grading", _("Grading changed")
        IMPORT = "import", _("File imported")
        UPGRADE = "upgrade", _("Mastery kept by an upgrade")

    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    course = models.ForeignKey("Course", models.CASCADE, null=True, related_name="actions")
    learner = models.ForeignKey("Learner", models.CASCADE, null=True, related_name="actions")
    component = models.ForeignKey("Component", models.CASCADE, null=True, related_name="actions")
    item = models.ForeignKey("Item", models.CASCADE, null=True, related_name="actions")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField(_("reason"), blank=True)
    details = models.JSONField(default=dict)  # never names a learner, so that erasing one is a cascade
    created_at = models.DateTimeField(_("time"), default=timezone.now)
    # Its place in the history, which no clock that is set back can disturb, and in the answer log.
    at = InstantField(default=0)
    last_answer = models.BigIntegerField(default=0)
    keeps = models.BooleanField(_("keeps earned mastery"), default=True)
    undone_at = models.DateTimeField(_("undone"), null=True)
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    undo_reason = models.TextField(blank=True)
    # The same two places for its undoing, if those who met its rules by answering keep their mastery.
    ended_at = InstantField(null=True)
    ended_answer = models.BigIntegerField(null=True)

    class Meta:
        verbose_name = _("change")
        verbose_name_plural = _("history")
        indexes = [models.Index(fields=["course", "kind"], name="mastery_action_kind")]

    def __str__(self) -> str:
        return self.get_kind_display()


class Tagging(models.Model):
    """A change gave an item this component. A pinned item with no component has one row without."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="taggings")
    item = models.ForeignKey("Item", models.CASCADE, related_name="taggings")
    # The row outlasts its component, or deleting one would rewrite the past of the item's others.
    component = models.ForeignKey("Component", models.SET_NULL, null=True, related_name="taggings")
    pins = models.BooleanField(default=True)


class Restarted(models.Model):
    """One of the learners whom the restart of a class or a cohort found in it."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="restarted")
    learner = models.ForeignKey("Learner", models.CASCADE, related_name="restarts")


class RecordedMastery(models.Model):
    """What no fold could work out: mastery under a rule that may stop running, or from an earlier release."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="recorded")
    undoing = models.BooleanField(default=False)
    learner = models.ForeignKey("Learner", models.CASCADE, related_name="recorded_mastery")
    component = models.ForeignKey("Component", models.CASCADE, related_name="+")
    mastered = models.BooleanField(default=True)
    at = InstantField(null=True)


class Impact(models.Model):
    """What a change, or its undoing, did to a course's enrolled learners. No fold reads it."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="impacts")
    undoing = models.BooleanField(default=False)
    course = models.ForeignKey("Course", models.CASCADE, related_name="impacts")
    gained = models.IntegerField(default=0)
    lost = models.IntegerField(default=0)
    kept = models.IntegerField(default=0)


class LearnerImpact(models.Model):
    """The components that one learner gained and lost then, as in `Answer.named`."""

    impact = models.ForeignKey(Impact, models.CASCADE, related_name="learners", db_index=False)
    learner = models.ForeignKey("Learner", models.CASCADE, related_name="impacts")
    gained = models.TextField(blank=True)
    lost = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["impact", "learner"], name="mastery_impact_learners")]

    def readable(self) -> dict[str, Any]:
        """For a learner who asks for their data."""
        action, components = self.impact.action, self.impact.course.components.order_by("pk")
        keys = {
            side: list(components.filter(pk__in=named_ids(getattr(self, side))).values_list("key", flat=True))
            for side in ("gained", "lost")
        }
        return {
            "change": action.kind,
            "at": action.undone_at if self.impact.undoing else action.created_at,
            **keys,
        }


class Tally(models.Model):
    """Some learners' part of an impact's counts, until everybody has been folded."""

    impact = models.ForeignKey(Impact, models.CASCADE, related_name="+")
    gained = models.IntegerField()
    lost = models.IntegerField()
    kept = models.IntegerField()


class Refold(models.Model):
    """Components that are yet to be folded again for the course's learners who are `behind`."""

    course = models.ForeignKey("Course", models.CASCADE, related_name="+")
    components = models.TextField()  # as in `Answer.named`
    earlier_rules = models.JSONField(default=dict)  # by component, for the signals
    notify = models.BooleanField(default=True)
    impact = models.ForeignKey(Impact, models.SET_NULL, null=True, related_name="+")
