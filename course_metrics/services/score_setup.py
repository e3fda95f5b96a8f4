"""What a course is measured by: its outline, its quantities and the instructor's choices."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Count
from django.utils.module_loading import import_string

from course_metrics import conf
from course_metrics.core import quantities as core_quantities
from course_metrics.core.absence import Absence
from course_metrics.core.analysis import Choices
from course_metrics.core.outline import EXPECTED_SECONDS, Outline
from course_metrics.core.quantities import External, Quantity
from course_metrics.core.tables import Row
from course_metrics.models import AdaptivePath, ExternalQuantity, QuizItem, ScoreChoices, Slide
from course_metrics.services import outlines
from mastery_app.conf import ACTIVE_DAYS
from mastery_app.models import Course
from mastery_app.models.fields import to_microseconds


@dataclass(frozen=True)
class Setup:
    """Plain data, taken once for a run and stored with it, so that all its parts and pages agree."""

    units: list[Row]
    slides: list[Row]
    external: list[Row]
    weights: dict[str, float]
    balance: float | None
    holidays: list[list[int]] = field(default_factory=list)  # as `Absence` takes them

    @classmethod
    def of(cls, course: Course) -> "Setup":
        chosen = ScoreChoices.objects.filter(course=course).first() or ScoreChoices()
        diagnostic = AdaptivePath.objects.filter(course=course).values_list("diagnostic", flat=True).first()
        quizzes = QuizItem.objects.filter(unit__course=course, item__voided=False)
        questions = dict(quizzes.order_by().values_list("unit").annotate(Count("pk")))
        units = [
            {
                "id": unit.pk,
                "key": unit.key,
                "title": unit.title or unit.key,
                "skipped": unit.key in chosen.skipped_units,
                "placement": unit.pk == diagnostic,
                "questions": questions.get(unit.pk, 0),
            }
            for unit in outlines.listed_units(course)
        ]
        position = {unit["id"]: number for number, unit in enumerate(units)}
        slides: list[Row] = [
            {"id": pk, "key": key, "title": title, "unit": position[unit], "seconds": seconds}
            | ({"url": url} if url else {})
            for pk, key, title, unit, seconds, url in Slide.objects.filter(
                course=course, position__isnull=False
            )
            .order_by("position", "pk")
            .values_list("pk", "key", "title", "unit_id", "expected_seconds", "url")
            if unit in position
        ]
        external: Any = ExternalQuantity.objects.filter(course=course).order_by("pk")
        return cls(
            units,
            sorted(slides, key=lambda slide: slide["unit"]),
            list(external.values("id", "key", "label", "category", "maximum")),
            chosen.weights,
            chosen.balance,
            [
                [_midnight(first), _midnight(last + timedelta(days=1))]
                for first, last in course.holidays.order_by("pk").values_list("first_day", "last_day")
            ],
        )

    @cached_property
    def outline(self) -> Outline:
        return Outline(
            np.array([unit["id"] for unit in self.units], dtype=np.int64),
            np.array([slide["id"] for slide in self.slides], dtype=np.int64),
            np.array([slide["unit"] for slide in self.slides], dtype=np.int64),
            np.array([slide["seconds"] or EXPECTED_SECONDS for slide in self.slides], dtype=np.float64),
            # A run that an older version planned does not say.
            np.array([unit.get("questions", 0) for unit in self.units], dtype=np.int64),
        )

    @cached_property
    def quantities(self) -> list[Quantity]:
        """A plug-in with the name of a built-in quantity takes its place."""
        kinds = (*core_quantities.BUILT_IN, *map(import_string, conf.QUANTITIES()))
        by_name = {kind.name: kind() for kind in kinds}
        return [*by_name.values(), *(External(**declared) for declared in self.external)]

    @cached_property
    def choices(self) -> Choices:
        return Choices(
            weights=self.weights,
            balance=self.balance,
            skipped_units={number for number, unit in enumerate(self.units) if unit["skipped"]},
            placement_units={number for number, unit in enumerate(self.units) if unit["placement"]},
            absence=Absence(ACTIVE_DAYS(), self.holidays),
            h=import_string(conf.CONCENTRATION()),
        )


def _midnight(day: date) -> int:
    return to_microseconds(datetime.combine(day, time.min))


def choose(
    course: Course, weights: dict[str, float], balance: float | None, skipped_units: list[str]
) -> None:
    chosen = {"weights": weights, "balance": balance, "skipped_units": skipped_units}
    ScoreChoices.objects.update_or_create(course=course, defaults=chosen)
