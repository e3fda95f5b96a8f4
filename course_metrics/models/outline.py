"""A course's units, slides and quizzes, and the logic that leads learners through them.

Events point at units and slides, so those are never deleted: without a position they are out of the outline.
"""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from mastery_app.models import Course, Item
from mastery_app.models.fields import KeyField

_SHARE = [MinValueValidator(0), MaxValueValidator(1)]


class Placed(models.Model):
    key = KeyField(_("key"), help_text=_("How your site refers to it."))
    title = models.CharField(_("title"), max_length=255, blank=True)
    position = models.PositiveIntegerField(
        _("position"), null=True, blank=True, help_text=_("Leave it empty to take this out of the outline.")
    )

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.title or self.key


class Unit(Placed):
    course = models.ForeignKey(Course, models.CASCADE, related_name="units", verbose_name=_("course"))
    placement_grade = models.FloatField(
        _("placement grade"),
        null=True,
        blank=True,
        validators=_SHARE,
        help_text=_("From this grade (0 to 1) on the diagnostic quiz, a learner starts at this unit."),
    )
    # Listed by an import of clicks. Later imports add to an outline that has no other units.
    derived = models.BooleanField(default=False, editable=False)

    class Meta:
        verbose_name = _("unit")
        verbose_name_plural = _("units")
        constraints = [models.UniqueConstraint(fields=["course", "key"], name="course_metrics_unit_key")]


class Slide(Placed):
    """One that events named before any outline did has no unit yet."""

    class Kind(models.TextChoices):
        TEXT = "text", _("Text")
        VIDEO = "video", _("Video")

    SHORTEST, LONGEST = 0.1, 86_400.0
    LONGEST_URL = 1000

    course = models.ForeignKey(Course, models.CASCADE, related_name="slides", verbose_name=_("course"))
    unit = models.ForeignKey(
        Unit, models.CASCADE, null=True, blank=True, related_name="slides", verbose_name=_("unit")
    )
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.TEXT)
    expected_seconds = models.FloatField(
        _("expected seconds"),
        null=True,
        blank=True,
        validators=[MinValueValidator(SHORTEST), MaxValueValidator(LONGEST)],
        help_text=_("How long it should take. Empty means 60."),
    )
    url = models.CharField(_("address"), max_length=LONGEST_URL, blank=True, default="", db_default="")

    class Meta:
        verbose_name = _("slide")
        verbose_name_plural = _("slides")
        constraints = [models.UniqueConstraint(fields=["course", "key"], name="course_metrics_slide_key")]


class QuizItem(models.Model):
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="quiz_items", verbose_name=_("unit"))
    item = models.OneToOneField(Item, models.CASCADE, related_name="quiz_item", verbose_name=_("item"))

    class Meta:
        verbose_name = _("quiz item")
        verbose_name_plural = _("quiz items")

    def __str__(self) -> str:
        return str(self.item)


class AdaptivePath(models.Model):
    """How the course chooses each learner's next unit."""

    class Basis(models.TextChoices):
        GRADE = "grade", _("The grade on the unit's quiz")
        MASTERY = "mastery", _("The share of the unit's components that are mastered")

    course = models.OneToOneField(
        Course, models.CASCADE, related_name="adaptive_path", verbose_name=_("course")
    )
    diagnostic = models.ForeignKey(
        Unit,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("diagnostic unit"),
        help_text=_("Its quiz decides where each learner starts."),
    )
    basis = models.CharField(_("advance by"), max_length=10, choices=Basis, default=Basis.GRADE)
    pass_mark = models.FloatField(
        _("pass mark"),
        default=0.6,
        validators=_SHARE,
        help_text=_("From 0 to 1. Below it, a learner repeats."),
    )
    max_repeats = models.PositiveSmallIntegerField(
        _("most repeats"),
        null=True,
        blank=True,
        help_text=_("After this many repeats of a unit, a learner goes on regardless. Empty means no limit."),
    )

    class Meta:
        verbose_name = _("adaptive path")
        verbose_name_plural = _("adaptive paths")

    def __str__(self) -> str:
        return str(self.course)


class Holiday(models.Model):
    """Whole days, in the site's time zone, that count towards nobody's absence."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="holidays", db_index=False)
    first_day = models.DateField()
    last_day = models.DateField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["course", "first_day", "last_day"], name="course_metrics_holiday_key"
            )
        ]
