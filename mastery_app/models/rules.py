"""Rules and their history. Only `changes` writes these, because a change needs a replay."""

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from mastery_app.core.rulebook import Rulebook


class RuleRevision(models.Model):
    """What a rule became in one change. It is never edited."""

    course = models.ForeignKey("Course", models.CASCADE, null=True, related_name="rule_revisions")
    component = models.ForeignKey("Component", models.CASCADE, null=True, related_name="rule_revisions")
    spec = models.JSONField(null=True)  # None: the rule was removed, so the wider one applies
    digest = models.CharField(max_length=64, blank=True, db_index=True)
    # The digests of the rules that held there, be they its own or wider ones. They are only shown.
    before = models.CharField(max_length=64, blank=True)
    after = models.CharField(max_length=64, blank=True)
    action = models.ForeignKey("Action", models.CASCADE, related_name="rule_revisions")

    class Meta:
        verbose_name = _("rule revision")
        verbose_name_plural = _("rule revisions")


class Rule(models.Model):
    """The current rule of the site, of a course or of a component. The narrowest one applies."""

    scope = models.CharField(max_length=40, unique=True, editable=False)
    course = models.ForeignKey("Course", models.CASCADE, null=True, blank=True, related_name="rules")
    component = models.OneToOneField("Component", models.CASCADE, null=True, blank=True, related_name="rule")
    revision = models.ForeignKey(RuleRevision, models.CASCADE, related_name="+", editable=False)

    class Meta:
        verbose_name = _("rule")
        verbose_name_plural = _("rules")

    def __str__(self) -> str:
        return str(self.component or self.course or gettext("Site default"))

    @staticmethod
    def scope_of(course_id: int | None = None, component_id: int | None = None) -> str:
        # MySQL has no conditional unique constraints, so one column tells the three kinds apart.
        if component_id is not None:
            return f"component:{component_id}"
        return "site" if course_id is None else f"course:{course_id}"

    @classmethod
    def book(cls, among: Q) -> Rulebook:
        """The site's rule, and those that meet the condition."""
        rows = cls.objects.filter(among | Q(course=None)).values_list(
            "course", "component", "revision__digest"
        )
        return Rulebook({(course, component): digest for course, component, digest in rows})

    @classmethod
    def inherited_digest(cls, course_id: int | None) -> str:
        """Of the rule for a component of this course that has none of its own."""
        return cls.book(Q(scope=cls.scope_of(course_id))).holding(course_id)
